"""What the classifiers share: class weights, probabilities and the score."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags

from skprob._data.rows import effective_rows, index_of, warn_if_misaligned
from skprob._data.targets import Target, without_gaps
from skprob._estimator.base import Auto, NetworkEstimator
from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions._outputs import stack_outputs


class NetworkClassifier(ClassifierMixin, NetworkEstimator):
    """An estimator of labels."""

    class_weight: Any

    def __init__(
        self,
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

    @property
    def classes_(self) -> Array | list[Array]:
        """The labels; a list of them for each column; or an indicator matrix's positions."""
        labels = [family.classes_ for family in self._fitted().heads.families]
        return np.arange(len(labels)) if self._is_multilabel() else self._arranged(labels)

    def partial_fit(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, classes: Any = None
    ) -> Self:
        """Take every member once through these rows, holding none out.

        The first chunk fixes the scales, bins and known levels, so make it large and shuffled.
        If it may lack a label, list them all in `classes`, with a list for each column of labels.
        """
        if self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' needs all of y at once. For partial_fit, pass a dict of "
                "weights, as from sklearn.utils.class_weight.compute_class_weight."
            )
        return self._partial_fit(X, y, sample_weight, classes)

    def predict(self, X: Any) -> Array:
        """The likeliest class in each row, of shape (n,) or (n, outputs)."""
        return stack_outputs(labels) if len(labels := self._labels(X)) > 1 else labels[0]

    def predict_proba(self, X: Any) -> Array | list[Array]:
        """The probabilities (n, classes), in the order of ``classes_``.

        For an indicator matrix they are (n, labels), and for columns of labels a list of arrays.
        """
        return self._arranged([np.exp(part) for part in self._log_probs(X)])

    def predict_log_proba(self, X: Any) -> Array | list[Array]:
        """The log of `predict_proba`, exact even where a probability rounds to zero."""
        return self._arranged(self._log_probs(X))

    def decision_function(self, X: Any) -> Array | list[Array]:
        """The pooled logit of the second class if there are two, else the log-probabilities."""
        parts = [p[:, 1] - p[:, 0] if p.shape[1] == 2 else p for p in self._log_probs(X)]
        return np.column_stack(parts) if self._is_multilabel() else self._arranged(parts)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy: of whole rows for an indicator matrix, and averaged over columns of labels.

        It judges only the likeliest class. `skprob.metrics.neg_nll_scorer` judges probabilities.
        """
        warn_if_misaligned(index_of(X), y=y, sample_weight=sample_weight)
        predicted = self._labels(X)
        columns, weights = self._truth(y, sample_weight, len(predicted[0]))
        parts = without_gaps(columns, predicted, weights)
        if self._is_multilabel():
            gaps = pd.isna(truth := np.column_stack(columns))
            right = (gaps | (truth == np.column_stack(predicted))).all(axis=1)
            return float(np.average(right, weights=weights * ~gaps.all(axis=1)))
        return float(np.mean([accuracy(*part) for part in parts]))

    def _is_multilabel(self) -> bool:
        """Whether y was an indicator matrix."""
        families = self._model.heads.families
        return len(families) > 1 and all(family.classes_.tolist() == [0, 1] for family in families)

    def _arranged(self, parts: list[Array]) -> Array | list[Array]:
        """Each output's array, as scikit-learn's classifiers return them."""
        if self._is_multilabel():
            return np.column_stack([table[:, 1] for table in parts])
        return parts if len(parts) > 1 else parts[0]

    def _log_probs(self, X: Any) -> list[Array]:
        return self._fitted().log_probs(self._checked(X), self.n_jobs)

    def _labels(self, X: Any) -> list[Array]:
        pairs = zip(self._log_probs(X), self._model.heads.families, strict=True)
        return [family.classes_[table.argmax(axis=1)] for table, family in pairs]

    def _check_weighting(self, target: Target, classes: Any) -> None:
        """As in scikit-learn, a key may name no label only if every label has a weight."""
        rules, earlier = self.class_weight, vars(self).get("_model")
        if not isinstance(rules, Mapping | list):
            return
        if earlier:  # A chunk may lack a label.
            listed = [family.classes_ for family in earlier.heads.families]
        else:
            listed = [] if classes is None else [classes] if len(target.columns) == 1 else classes
        labels = [
            [label for part in parts for label in pd.Series(part).dropna().unique().tolist()]
            for parts in zip_longest(target.columns, listed, fillvalue=())
        ]
        if not isinstance(rules, list):
            rules, labels = [rules], [list(chain(*labels))]
        for rule, own in zip(rules, map(dict.fromkeys, labels), strict=False):
            if not isinstance(rule, Mapping) or own.keys() <= rule.keys():
                continue
            # A label of weight zero was left out of the earlier model's classes.
            if strays := [key for key in rule if key not in own and (rule[key] or not earlier)]:
                raise ValueError(
                    f"class_weight names {strays}, but y's labels are {list(own)[:20]}. Use the "
                    "labels themselves as keys, or if y lacks a class, give every label a weight."
                )

    def _weights(self, target: Target, sample_weight: Array) -> Array:
        if self.class_weight is None:
            return sample_weight
        n_columns, rules = len(target.columns), self.class_weight
        rules = rules if isinstance(rules, list) else [rules] * n_columns
        if len(rules) != n_columns:
            raise ValueError(f"class_weight needs a dict for each of y's {n_columns} columns.")
        pairs = zip(rules, target.columns, strict=True)
        each = [_class_factors(rule, y, sample_weight) for rule, y in pairs]
        factors = np.prod(each, axis=0)
        if not (np.isfinite(factors) & (factors >= 0)).all() or not (factors @ sample_weight):
            raise ValueError(
                f"class_weight={self.class_weight!r} must hold finite weights from 0 up, and "
                "leave some rows a weight above zero."
            )
        left = effective_rows(factors * sample_weight)
        if 4 * left < min(effective_rows(own * sample_weight) for own in each):
            warn(
                f"A row's class weights multiply over y's {n_columns} columns, so its "
                f"{len(factors):,} rows count as {left:.3g}, and every label is learned worse. "
                "Leave class_weight out and move each label's threshold, or fit one model a label."
            )
        return factors * sample_weight

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def accuracy(y: Array, predicted: Array, weights: Array) -> float:
    """scikit-learn's, also for the ordered labels that it refuses: fractions and intervals."""
    if {pd.api.types.infer_dtype(each) for each in (y, predicted)} & {"floating", "interval"}:
        codes, _ = pd.factorize(np.append(y, predicted))
        y, predicted = codes.reshape(2, *y.shape)
    return accuracy_score(y, predicted, sample_weight=weights)


def _class_factors(rule: Any, y: Array, sample_weight: Array) -> Array:
    """The weight of each row's class."""
    codes, labels = pd.factorize(y)
    if rule == "balanced":
        totals = np.bincount(codes[codes >= 0], sample_weight[codes >= 0])
        factors = totals.sum() / max(len(labels), 1) / np.where(totals > 0, totals, np.inf)
    else:
        factors = np.array([rule.get(label, 1) for label in labels.tolist()], dtype=np.float64)
    return np.append(factors, 1.0)[codes]  # A gap has no class.
