"""Estimators of labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import Tags

from skprob._data.dataset import Dataset
from skprob._data.targets import Target
from skprob._estimator.base import Auto
from skprob._estimator.classifier import NetworkClassifier
from skprob._estimator.docstrings import with_shared_docs
from skprob._model.family_parameter import families_for
from skprob._model.heads import Heads
from skprob._model.observed import Observed
from skprob.families import BernoulliFamily, CategoricalFamily, Family, OrdinalFamily


@with_shared_docs
class BernoulliClassifier(NetworkClassifier):
    """A sigmoid trained by binary cross-entropy, for two labels or an indicator matrix.

    Parameters
    ----------
    class_weight : dict, list of dict or "balanced", optional
        A weight for each label. The probabilities then describe the reweighted population, not
        yours. To act on unequal costs, leave it out and wrap the model in scikit-learn's
        ``FixedThresholdClassifier``.
    ...and the shared ones

    Attributes
    ----------
    classes_ : ndarray
        The two labels, sorted; for an indicator matrix, the positions of its columns.
    ...and the shared ones

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(1000, 2))
    >>> y = np.where(X[:, 0] * X[:, 1] > 0, "same", "opposite")
    >>> BernoulliClassifier(random_state=0).fit(X, y).predict([[1, 1], [1, -1]]).tolist()
    ['same', 'opposite']
    """

    def _families(self, target: Target) -> list[Family]:
        return [BernoulliFamily() for _ in target.columns]

    def _heads(self, train: Dataset, classes: Any = None) -> Heads:
        target, families = train.target, self._families(train.target)
        if len(families) == 1:
            return Heads.fit(families, train, classes)
        columns = [seen.values for seen in Observed.of(families, target, {})]
        for j, y in enumerate(columns):
            if odd := set(np.unique(y).tolist()) - {0, 1}:
                raise ValueError(
                    f"With several columns, y must be an indicator matrix of 0 and 1, but "
                    f"{target.label(j)} holds {min(odd)!r}. Use CategoricalClassifier."
                )
        # A rare label may be absent from these rows.
        return Heads.fit(families, train, [np.array([0, 1], y.dtype) for y in columns])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


@with_shared_docs
class CategoricalClassifier(NetworkClassifier):
    """A softmax trained by cross-entropy, for two or more labels, in one column or several.

    Parameters
    ----------
    class_weight : dict, list of dict or "balanced", optional
        A weight for each label. The probabilities then describe the reweighted population, not
        yours. To act on unequal costs, leave it out and wrap the model in scikit-learn's
        ``FixedThresholdClassifier``.
    ...and the shared ones

    Attributes
    ----------
    classes_ : ndarray, or a list with one for each column of y
        The labels, sorted; for an indicator matrix, the positions of its columns.
    ...and the shared ones

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> CategoricalClassifier(random_state=0).fit(X, y).predict_proba(X[:1]).round()
    array([[1., 0., 0.]])
    """

    def _families(self, target: Target) -> list[Family]:
        return [CategoricalFamily() for _ in target.columns]


@with_shared_docs
class OrdinalClassifier(NetworkClassifier):
    """Cumulative logits, for labels that have an order: ratings, grades, stages.

    The network predicts one score, and thresholds that all rows share cut it into classes. So a
    rare class learns from its neighbours. `predict_dist` gives an `Ordinal`, with a cdf and
    quantiles. To let the thresholds depend on X, pass ``OrdinalFamily(constant=None)`` to
    `DistributionRegressor`.

    Parameters
    ----------
    classes : list, optional
        The labels, from the lowest to the highest. By default the order is that of an ordered
        category, or else of numbers. Text with no order is refused. Voting, stacking, bagging and
        ``cross_val_predict`` may number text alphabetically, so give those ``y.cat.codes``.
    class_weight : dict, list of dict or "balanced", optional
        A weight for each label. The probabilities then describe the reweighted population, not
        yours.
    ...and the shared ones

    Attributes
    ----------
    classes_ : ndarray, or a list with one for each column of y
        The labels of `predict_proba`'s columns. They are sorted, as scikit-learn's metrics
        assume; ``predict_dist(X).classes`` runs from the lowest to the highest.
    ...and the shared ones

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(1000, 1))
    >>> sizes = np.array(["small", "medium", "large"])
    >>> y = sizes[np.digitize(4 * X[:, 0] + rng.logistic(size=1000), [-2, 2])]
    >>> model = OrdinalClassifier(sizes, random_state=0).fit(X, y)
    >>> model.predict_dist([[-1], [0], [1]]).median().tolist()
    ['small', 'medium', 'large']
    """

    classes: Any

    def __init__(
        self,
        classes: Any = None,
        *,
        class_weight: Any = None,
        hidden_layer_sizes: int | Sequence[int] | Auto = "auto",
        activation: str = "hardswish",
        n_bins: int | Auto = "auto",
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        solver: str = "adam",
        n_members: int = 5,
        cv: Any = None,
        early_stopping: bool = True,
        alpha: float | Auto = "auto",
        learning_rate: float = 0.02,
        batch_size: int | Auto = "auto",
        max_iter: int | Auto = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def _families(self, target: Target) -> list[Family]:
        return families_for(OrdinalFamily(self.classes), target)
