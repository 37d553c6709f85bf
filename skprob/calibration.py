"""Intervals that cover as often as they say, by what held-out rows show."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skprob._data.frames import collected
from skprob._data.rows import index_of, read_weights, warn_if_misaligned
from skprob._data.targets import Target
from skprob._estimator.regressor import DistributionRegressorMixin, NetworkRegressor, marginals_of
from skprob._estimator.state import restore, state_of
from skprob._recalibration.outputs import learn_corrections
from skprob._sklearn import count_rows, split_rows
from skprob._typing import Array
from skprob._warn import warn
from skprob._wrappers import fit_keywords, layers, predict_dist, predict_splits, splits_of
from skprob.distributions import Distribution, Interval, Joint, Recalibrated
from skprob.regression import HeteroscedasticRegressor

__all__ = ["CalibratedRegressorCV"]

_SORTED = 0.95  # the rank correlation of y with its sorted self
_FEWEST_SORTED = 20


class CalibratedRegressorCV(DistributionRegressorMixin, MetaEstimatorMixin, BaseEstimator):
    """Correct a regressor's distributions by where held-out values of y fall in them.

    It is the regressors' twin of scikit-learn's ``CalibratedClassifierCV``. Each split of `cv`
    fits a clone and records cdf(y) in its test rows. The estimator is then fitted on all the rows,
    and its cdf passes through the increasing map that makes those records uniform. So intervals
    cover new rows that differ from the training rows as the test rows differed from theirs.

    Given a ``FrozenEstimator``, nothing is fitted and all the rows calibrate it, so they must be
    new to it. If they have equal weights and are exchangeable with later rows, every interval of
    50% or more covers at least that share on average, as in split conformal prediction. That
    takes (1 + c)/(1 − c) rows for the coverage c: 19 for 90%, and 199 for 99%.

    Parameters
    ----------
    estimator : regressor, optional
        Anything that `skprob.predict_dist` accepts once fitted. The default is
        ``HeteroscedasticRegressor(random_state=0)``. Its ``point`` decides what `predict` gives.
    cv : int, splitter or iterable of (train, test) positions, optional
        Five unshuffled folds by default, or folds of whole groups if `fit` is given ``groups``.
        The splits may leave rows out, as ``TimeSeriesSplit`` does, or test them more than once.
    n_jobs : int, optional
        The number of splits fitted at once.

    Attributes
    ----------
    estimator_ : regressor
        The estimator fitted on all the rows, or the one that was frozen.
    n_features_in_, feature_names_in_, feature_importances_
        Those of `estimator_`.

    Notes
    -----
    One map serves all the rows, so coverage holds on average and not in each kind of row. The map
    moves the mean as well as the spread, and `fit` warns if the predicted means then miss the
    held-out rows' total, or that of the rows with the lowest or the highest predictions. Each of
    several outputs has a map of its own and is then independent of the others; labels and
    directions stay as they are.

    Examples
    --------
    A normal family for noise that is skewed:

    >>> import numpy as np
    >>> from skprob import GaussianNLLRegressor
    >>> from skprob.calibration import CalibratedRegressorCV
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(2000, 1))
    >>> y = X[:, 0] + rng.exponential(size=2000)
    >>> linear = GaussianNLLRegressor(hidden_layer_sizes=(), n_bins=0, solver="lbfgs")
    >>> model = CalibratedRegressorCV(linear).fit(X, y)
    >>> model.predict_quantiles([[0]], [0.1, 0.5, 0.75]).round(1)
    array([[0.1, 0.7, 1.4]])
    """

    __metadata_request__fit = {"sample_weight": True, "groups": True}  # noqa: RUF012
    __metadata_request__score = {"sample_weight": True}  # noqa: RUF012

    def __init__(self, estimator: Any = None, *, cv: Any = None, n_jobs: int | None = None) -> None:
        self.estimator = estimator
        self.cv = cv
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Learn the correction out of fold, and fit the estimator on all the rows.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix of shape (n, features)
            The table, as the estimator takes it.
        y : array-like of shape (n,) or (n, outputs)
            The target, in its own units.
        sample_weight : array-like of shape (n,), optional
            Each row's share in the correction, and in the estimator's fit.
        groups : array-like of shape (n,), optional
            Rows with one label are held out together, here and in the estimator's own folds.
        **params
            More arguments for the estimator's ``fit``. With metadata routing on, all go where
            they are requested; with it off, weights and groups go to a pipeline's last step.
        """
        estimator = self._base()
        if is_classifier(estimator):
            raise ValueError(
                f"{type(estimator).__name__} is a classifier. Calibrate it with scikit-learn's "
                "CalibratedClassifierCV."
            )
        X, groups = indexable(collected(X), groups)
        target = Target.read(y, count_rows(X))
        weights = read_weights(sample_weight, count_rows(X))
        if frozen := isinstance(estimator, FrozenEstimator):
            if self.cv is not None or params:
                warn("A FrozenEstimator is not fitted again, so cv and fit's keywords are unused.")
            warn_if_misaligned(index_of(X), y=y, sample_weight=sample_weight)
            fitted = estimator.estimator
            held_out = [(np.arange(len(weights)), predict_dist(fitted, X))]
        else:
            (y,), cv = indexable(collected(y)), self._splitter(target, groups)
            for_split, for_fit = self._route(params, sample_weight=sample_weight, groups=groups)
            splits = splits_of(cv, X, y, for_split)
            fitted = clone(estimator).fit(X, y, **for_fit)
            dists = predict_splits(estimator, X, y, splits, for_fit, self.n_jobs)
            held_out = [(test, dist) for (_, test), dist in zip(splits, dists, strict=True)]
            some_rows, _ = split_rows(fitted, X, None, splits[0][1], splits[0][0])
            _warn_if_unlike(predict_dist(fitted, some_rows), dists)

        layout = _layout(held_out[0][1])
        *_, inner = layers(fitted)
        by_mean = not isinstance(inner, NetworkRegressor) or inner.point == "mean"
        corrections = learn_corrections(
            held_out, target.like(*layout), weights, guaranteed=frozen, predicts_mean=by_mean
        )
        self.estimator_, self._corrections, self._layout = fitted, corrections, layout
        return self

    def predict_dist(self, X: Any) -> Distribution:
        """A `Recalibrated` distribution for each row of X, or for several outputs a `Joint`."""
        check_is_fitted(self)
        dist = predict_dist(self.estimator_, X)
        parts = [
            part if correction is None else Recalibrated(part, correction["knots"])
            for part, correction in zip(marginals_of(dist), self._corrections, strict=True)
        ]
        return Joint(parts, dist.names, name=dist.name) if hasattr(dist, "names") else parts[0]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Interval:
        """The equal-tailed interval ``(lower, upper)``; it warns if too few rows vouch for it."""
        interval = super().predict_interval(X, coverage)
        rows = min(each["rows"] for each in self._corrections if each)
        if (rows - 1) / (rows + 1) + 1e-9 < coverage < 1:
            warn(
                f"An interval of {100 * coverage:g}% takes {(1 + coverage) / (1 - coverage):,.0f} "
                f"held-out rows to calibrate, and there were {rows:,.0f}, so its ends are a guess. "
                "Calibrate on more rows, or ask for less coverage."
            )
        return interval

    @available_if(lambda self: hasattr(self._base(), "predict_uncertainty"))
    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """The estimator's own split of each row's uncertainty, before the correction."""
        check_is_fitted(self)
        return self.estimator_.predict_uncertainty(X)

    @property
    def n_features_in_(self) -> int:
        """The number of columns of X."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        """The names of X's columns, if it had any."""
        return self.estimator_.feature_names_in_

    @property
    def feature_importances_(self) -> Array:
        """Those of `estimator_`, unless a step of a pipeline stands between X and the model."""
        *wrappers, inner = layers(self.estimator_)
        if any(isinstance(each, Pipeline) and len(each) > 1 for each in wrappers):
            raise AttributeError(
                "The model's feature_importances_ are of the columns that the pipeline hands it. "
                "For those of X, use skprob.inspection.parameter_importance."
            )
        return inner.feature_importances_

    def get_metadata_routing(self) -> MetadataRouter:
        """Where the arguments of `fit` go: to this object, the estimator and the splitter."""
        to_fit = MethodMapping().add(caller="fit", callee="fit")
        to_split = MethodMapping().add(caller="fit", callee="split")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        router.add(estimator=self._base(), method_mapping=to_fit)
        return router.add(splitter=self.cv, method_mapping=to_split)

    def _base(self) -> Any:
        default = HeteroscedasticRegressor(random_state=0)
        return default if self.estimator is None else self.estimator

    def _splitter(self, target: Target, groups: Any) -> Any:
        cv = check_cv(self.cv)
        if not (self.cv is None or isinstance(self.cv, int | np.integer)):
            return cv
        if groups is None:
            _warn_if_sorted(target)
            return cv
        n_groups = len(pd.unique(np.ravel(groups)))
        return GroupKFold(self.cv or max(min(cv.get_n_splits(), n_groups), 2))

    def _route(self, params: dict[str, Any], **own: Any) -> tuple[Any, Any]:
        """The keywords for the splitter's `split` and for the estimator's `fit`."""
        given = {name: value for name, value in own.items() if value is not None}
        if not get_config()["enable_metadata_routing"]:
            return {"groups": own["groups"]}, fit_keywords(self._base(), given) | params
        routed = process_routing(self, "fit", **given, **params)
        return {"groups": own["groups"], **routed.splitter.split}, routed.estimator.fit

    def _point_of(self, marginal: Any) -> Array:
        *_, inner = layers(self.estimator_)
        shares = isinstance(inner, DistributionRegressorMixin)
        return inner._point_of(marginal) if shares else marginal.mean()

    def _truth(self, y: Any, sample_weight: Any, n_rows: int) -> tuple[list[Array], Array]:
        target = Target.read(y, n_rows).like(*self._layout)
        return target.columns, read_weights(sample_weight, n_rows)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self._base())
        tags.input_tags = inner.input_tags
        tags.target_tags.multi_output = inner.target_tags.multi_output
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = state_of(self)
        if isinstance(self.estimator, FrozenEstimator):  # Its class lives at a private path.
            state |= {"estimator": self.estimator.estimator, "skprob_frozen": True}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        restore(self, state)
        if self.__dict__.pop("skprob_frozen", False):
            self.estimator = FrozenEstimator(self.estimator)


def _warn_if_sorted(target: Target) -> None:
    for j, column in enumerate(target.columns):
        column = column["lower"] if target.is_censored else column
        if column.dtype.kind not in "iuf" or len(column) < _FEWEST_SORTED:
            continue
        ranks = pd.Series(column).dropna().rank().to_numpy()
        orders = [ranks, np.sort(ranks), np.sort(ranks)[::-1]]
        # Against its own sorted ranks, a sorted column scores 1 however many values are tied.
        if len(np.unique(ranks)) > 1 and np.corrcoef(orders)[0, 1:].max() > _SORTED:
            warn(
                f"The rows are sorted by {target.label(j)}, or nearly, so each unshuffled fold "
                "holds values unlike the others', which distorts the correction. Pass "
                "cv=KFold(shuffle=True), or cv=TimeSeriesSplit() if the order is that of time."
            )


def _warn_if_unlike(final: Distribution, tested: list[Distribution]) -> None:
    """Each split has made its own choice of a family, if that is left to a search."""
    for own, *others in zip(*map(marginals_of, [final, *tested]), strict=True):
        kinds = [type(each).__name__ for each in others if type(each) is not type(own)]
        if len(kinds) > len(others) / 2:
            warn(
                f"The estimator predicts a {type(own).__name__}, but {len(kinds)} of {len(others)} "
                f"splits chose another family, such as {kinds[0]}. Their correction may spoil it. "
                "Choose the family first, and calibrate an estimator that names it."
            )


def _layout(dist: Distribution) -> tuple[list[Any] | None, int]:
    """The outputs' names, unless they are only positions, and their number."""
    names = getattr(dist, "names", [0])
    return None if names == list(range(len(names))) else names, len(names)
