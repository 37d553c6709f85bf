"""Estimators of quantities."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from skprob._data.targets import Target
from skprob._estimator.base import Auto
from skprob._estimator.docstrings import with_shared_docs
from skprob._estimator.regressor import NetworkRegressor
from skprob._model.exposure import review_exposure
from skprob._model.family_parameter import AUTO, families_for, with_option
from skprob._model.faults import (
    narrow_families,
    warn_if_correlation_is_missed,
    warn_if_mean_is_wild,
)
from skprob._model.fitting import Fitter
from skprob._model.history import History
from skprob._model.model import Model
from skprob._model.selection import select_families
from skprob._network.workers import Workers
from skprob._typing import Array
from skprob.families import Family, LeastSquaresFamily, NormalFamily


@with_shared_docs
class GaussianNLLRegressor(NetworkRegressor):
    """Least squares, with error bars: a normal whose mean depends on X and whose scale does not.

    Parameters
    ----------
    scale : float or list of float, optional
        The noise level of y, or of each of its columns, if it is known. By default it is measured
        from the held-out residuals, and widened if those are few, or from the training ones if no
        rows are held out. With a censored y it is learned by likelihood.
    ...and the shared ones

    Attributes
    ----------
    scale_ : float or ndarray of shape (outputs,)
        The noise level, in y's units.
    ...and the shared ones

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(2000, 3))
    >>> y = X[:, 0] * X[:, 1] + rng.normal(0, 0.5, 2000)
    >>> round(GaussianNLLRegressor(random_state=0).fit(X, y).scale_, 1)
    0.5
    """

    scale: float | Sequence[float] | None

    def __init__(
        self,
        scale: float | Sequence[float] | None = None,
        *,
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
    def scale_(self) -> float | Array:
        """The noise level, in y's units."""
        model = self._fitted()
        if isinstance(model.heads.families[0], NormalFamily):  # It was learned from a censored y.
            (normal,) = model.marginals(model.schema.read(model.schema.blank_row()))
            return float(normal.params["scale"][0])
        scales = [family.scale_ for family in model.heads.families]
        return np.array(scales) if len(scales) > 1 else scales[0]

    def _families(self, target: Target) -> list[Family]:
        scales, n_columns = np.array(self.scale, ndmin=1).tolist(), len(target.columns)
        if len(scales) not in (1, n_columns):
            raise ValueError(
                f"scale has {len(scales)} values, but y has {n_columns} columns. Give one for "
                "each column, or one for all."
            )
        return [LeastSquaresFamily(scales[j % len(scales)]) for j in range(n_columns)]


@with_shared_docs
class HeteroscedasticRegressor(NetworkRegressor):
    """A normal distribution whose mean and scale both depend on X.

    Parameters
    ----------
    point : {"mean", "median", "mode"} or float, default="mean"
        What `predict` returns. A level such as 0.9 gives that quantile, also through wrappers
        that know only `predict`.
    ...and the shared ones

    Attributes
    ----------
    ...and the shared ones

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(0, 3, size=(5000, 1))
    >>> y = rng.normal(10 * X[:, 0], X[:, 0])
    >>> dist = HeteroscedasticRegressor(random_state=0).fit(X, y).predict_dist([[1], [2]])
    >>> dist.mean().round(), dist.std().round()
    (array([10., 20.]), array([1., 2.]))
    """

    def __init__(
        self,
        point: str | float = "mean",
        *,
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
        return [NormalFamily() for _ in target.columns]


@with_shared_docs
class DistributionRegressor(NetworkRegressor):
    """Any family of distributions, with every parameter depending on X.

    Parameters
    ----------
    family : str, Family, list, dict or "auto", default="normal"
        A name such as "gamma" or an object from `skprob.families`, for every column of y; a list
        with one for each column; or a dict by column name. "auto" tries the families that suit y
        and keeps the best on held-out rows. Options can be set and searched as
        ``family__n_components`` or, in a dict or list, ``family__<column>__<option>``.
    point : {"mean", "median", "mode"} or float, default="mean"
        What `predict` returns. A level such as 0.9 gives that quantile, also through wrappers
        that know only `predict`. Labels give their mode or, if ordered, any point but the mean.
    exposure : str or int, optional
        A column of X, by name or position, that multiplies the mean of a count or a positive
        amount, and is not used as a feature. A name also matches a unique ``__name`` suffix, as
        ``ColumnTransformer`` leaves it. It must arrive unscaled, and must not also be the weight.
        `fit` warns if y's total, zeros or spread follow it otherwise than the family assumes.
    trials : str or int, optional
        For "binomial" and "beta_binomial": the column of X, found as `exposure` is, that holds
        the number of trials of which y counts the successes. It is not used as a feature.
    ...and the shared ones

    Attributes
    ----------
    family_scores_ : DataFrame
        After ``family="auto"``, a row for each family tried, best first, with the mean held-out
        −log P(the cell of a grid that holds y). ``trial_nll`` is from a short trial of one member,
        and ``nll`` from a whole fit, or NaN for a family that fell behind before it had one. It is
        infinite for a family that was ruled out, for a mean far worse than a constant or for mass
        where y never is. ``crps`` is the whole fit's too, and helps to decide among families whose
        ``nll`` is close; for a censored y it is NaN.
    ...and the shared ones

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(0, 3, size=(5000, 1))
    >>> y = rng.poisson(2 * X[:, 0])
    >>> model = DistributionRegressor("poisson", random_state=0).fit(X, y)
    >>> model.predict_dist([[1]]).pmf(0).round(1)
    array([0.1])
    """

    family: Any
    exposure: str | int | None
    trials: str | int | None

    def __init__(
        self,
        family: Any = "normal",
        point: str | float = "mean",
        exposure: str | int | None = None,
        *,
        trials: str | int | None = None,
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

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``family__<option>`` also works on a name, and changes only a copy."""
        options = {key: params.pop(key) for key in list(params) if key.startswith("family__")}
        super().set_params(**params)
        for key, value in options.items():
            self.family = with_option(self.family, key.removeprefix("family__"), value)
        return self

    def _families(self, target: Target) -> list[Any]:
        return families_for(self.family, target)

    def _fit(self, fitter: Fitter, workers: Workers) -> tuple[Model, History]:
        families = self._families(fitter.train.target)
        if fitter.earlier or AUTO not in families:
            return super()._fit(fitter, workers)
        needs_mean = self.point == "mean"
        model, history, self.family_scores_ = select_families(fitter, families, needs_mean, workers)
        return model, history

    def _review(self, fitter: Fitter, model: Model) -> None:
        train = fitter.train
        if self.point == "mean":
            warn_if_mean_is_wild(model, train)
        warn_if_correlation_is_missed(model, train)
        super()._review(fitter, model)
        self._caveats = [*narrow_families(model, train), *review_exposure(fitter, model)]
