"""Predicted survival curves, beside what happened."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike
from scipy.special import ndtri

from skprob._typing import Array
from skprob._wrappers import predict_dist
from skprob.distributions import Distribution
from skprob.distributions._censored import reach, refuse_rows
from skprob.metrics.ordering import predicted_ranks
from skprob.plot import _inputs, _style

_TIMES = 200
_MOST_IN_A_GROUP = 2000  # rows behind a predicted curve
_NAMES = {
    1: ["All rows"],
    2: ["High risk", "Low risk"],
    3: ["High risk", "Middle risk", "Low risk"],
}


@dataclass(kw_only=True, eq=False, repr=False)
class SurvivalCurveDisplay:
    """The predicted survival curve of each risk group, beside its Kaplan–Meier estimate.

    The rows are split into groups of equal weight by their predicted median. A good model draws the
    groups far apart, and each smooth line within the 95% band of its steps. The line is the mean of
    the rows' own curves or, with late entry, follows the mean hazard of the rows then at risk.

    Use rows that the model was not fitted on. Make one with `from_estimator` or `from_predictions`.

    Parameters
    ----------
    predicted : dict of Series
        For each group, by its name, the share that survives, indexed by time.
    observed : dict of DataFrame
        Likewise, with the columns ``survival``, ``lower`` and ``upper``.
    target : str, default="Time"
        The output's name.

    Attributes
    ----------
    lines_, steps_ : list of Line2D
        Each group's predicted curve, and its Kaplan–Meier estimate.
    ax_, figure_ : Axes, Figure

    Examples
    --------
    >>> from skprob import censored
    >>> from skprob.distributions import Exponential
    >>> from skprob.plot import SurvivalCurveDisplay
    >>> y = censored([1, 2, 3, 4], event=[True, False, True, False])
    >>> display = SurvivalCurveDisplay.from_predictions(y, Exponential(0.2), n_groups=1)
    >>> display.observed["All rows"]["survival"].tolist()
    [1.0, 0.75, 0.75, 0.375, 0.375]
    """

    predicted: dict[str, pd.Series]
    observed: dict[str, pd.DataFrame]
    target: str = "Time"

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        n_groups: int = 3,
        output: Hashable = None,
        sample_weight: ArrayLike | None = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Check a fitted regressor on these rows.

        Parameters
        ----------
        estimator : fitted estimator
            Anything that `skprob.predict_dist` accepts.
        X : DataFrame, array-like or sparse matrix of shape (n, n_features)
            Rows that it was not fitted on.
        y, n_groups, output, sample_weight, ax, **kwargs
            As for `from_predictions`.
        """
        return cls.from_predictions(
            y, predict_dist(estimator, X), n_groups=n_groups, output=output,
            sample_weight=sample_weight, ax=ax, **kwargs,
        )  # fmt: skip

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        dist: Distribution,
        *,
        n_groups: int = 3,
        output: Hashable = None,
        sample_weight: ArrayLike | None = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Check predicted distributions, such as those of `skprob.cross_val_predict_dist`.

        Parameters
        ----------
        y_true : array-like of shape (n,) or (n, k)
            The times, which `skprob.censored` may censor on the right and give an entry.
        dist : Distribution
            The predictions.
        n_groups : int, default=3
            The number of risk groups. Rows with equal predictions stay together, so there may be
            fewer.
        output : str or int, optional
            Which of several outputs to check, by name or else by position.
        sample_weight : array-like of shape (n,), optional
            The rows' weights.
        ax, **kwargs
            As for `plot`.
        """
        _inputs.check_count("n_groups", n_groups)
        rows = _inputs.known(y_true, dist, output, sample_weight)
        y, weights = rows.bounds, rows.weights
        refuse_rows(
            (y["lower"] < y["upper"]) & (y["upper"] < np.inf),
            "The Kaplan–Meier estimate takes only right censoring, but y is censored otherwise",
            "Use DistributionCalibrationDisplay.",
        )
        origin = max(y["entry"].min(), min(y["lower"].min(), 0))
        # A row censored at a point mass may lie on it, so it is not known to have outlived it.
        leaves = (y["upper"] == np.inf) & (rows.numeric.point_mass(y["lower"]) > 0)
        y = y.copy()
        y["lower"][leaves] = reach(y[leaves])[0]
        predicted, observed = {}, {}
        for name, group in _risk_groups(predicted_ranks(rows.numeric), weights, n_groups).items():
            observed[name] = _kaplan_meier(y[group], weights[group], origin)
            times = np.linspace(origin, y["lower"][group].max(), _TIMES)
            some = _inputs.spread(group, _MOST_IN_A_GROUP)
            predicted[name] = _expected(rows.dist[some], y[some], weights[some], times)
        target = _inputs.target_name(dist, output, y_true)
        display = cls(
            predicted=predicted, observed=observed, target="Time" if target == "y" else target
        )
        return display.plot(ax, **kwargs)

    def plot(self, ax: Any = None, **kwargs: Any) -> Self:
        """Draw the picture.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; a new figure by default.
        **kwargs
            Keywords for the predicted curves, as for matplotlib's ``plot``.
        """
        (ax,) = _style.panels(ax, 1)
        self.lines_: list[Line2D] = []
        self.steps_: list[Line2D] = []
        for name, curve in self.predicted.items():
            look = _style.look(_style.next_number(ax)) | {"label": _style.plain(name), "zorder": 3}
            style, seen = _style.styled(look, kwargs), self.observed[name]
            colour = {"color": style["color"]}
            self.lines_ += ax.plot(curve.index, curve, **style)
            self.steps_ += ax.step(seen.index, seen["survival"], where="post", lw=0.9, **colour)
            ax.fill_between(
                seen.index, seen["lower"], seen["upper"], step="post", alpha=0.13, lw=0, **colour
            )
        if "Kaplan–Meier, 95% band" not in ax.get_legend_handles_labels()[1]:
            ax.plot([], [], color=_style.ink(), lw=0.9, label="Kaplan–Meier, 95% band")
        ax.set(xlabel=_style.plain(self.target), ylabel="Share surviving", ylim=(-0.02, 1.02))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        _style.legend(ax, title="Predicted")
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _risk_groups(ranks: Array, weights: Array, count: int) -> dict[str, Array]:
    """The rows of each group, by its name, from the shortest predicted times to the longest."""
    shares = np.bincount(ranks, weights)
    number = ((np.cumsum(shares) - shares / 2) * count).astype(np.intp)[ranks]
    groups = [np.flatnonzero(number == each) for each in np.unique(number)]
    between = [f"Group {at}" for at in range(2, len(groups))]
    names = _NAMES.get(len(groups), ["Highest risk", *between, "Lowest risk"])
    return dict(zip(names, groups, strict=True))


def _kaplan_meier(y: Array, weights: Array, origin: float) -> pd.DataFrame:
    """The estimate after each time, with Greenwood's band on the scale of log(−log survival)."""
    times, at = np.unique(y["lower"], return_inverse=True)
    since = np.searchsorted(times, y["entry"], side="right")

    def at_risk(values: Array) -> Array:
        change = np.bincount(at + 1, values, len(times) + 1) - np.bincount(
            since, values, len(times) + 1
        )
        return np.cumsum(change[::-1])[::-1][1:]

    risk, deaths = at_risk(weights), np.bincount(at, weights * (y["upper"] < np.inf))
    with np.errstate(divide="ignore", invalid="ignore"):
        hazard = np.where(deaths > 0, np.minimum(deaths / risk, 1), 0)
        survival = np.cumprod(1 - hazard)
        terms = np.where(deaths > 0, hazard / (1 - hazard) * at_risk(weights**2) / risk**2, 0)
        error = np.nan_to_num(ndtri(0.975) * np.sqrt(np.cumsum(terms)) / np.log(survival))
    ends = {"survival": 0, "lower": -error, "upper": error}
    columns = {name: np.append(1, survival ** np.exp(end)) for name, end in ends.items()}
    return pd.DataFrame(columns, index=pd.Index(np.append(origin, times), name="time"))


def _expected(dist: Any, y: Array, weights: Array, times: Array) -> pd.Series:
    """What the Kaplan–Meier estimate of these rows should be near, if the model is right."""
    if (dist.cdf(y["entry"]) == 0).all():
        survival = dist.sf(times[:, None]) @ weights / weights.sum()
    else:
        watched = np.clip(times[:, None], y["entry"], np.maximum(y["lower"], y["entry"]))
        hazard, exposure = (
            np.diff(each, axis=0) @ weights for each in (-dist.logsf(watched), watched)
        )
        rate = np.divide(hazard, exposure, out=np.zeros(len(hazard)), where=exposure > 0)
        survival = np.exp(-np.append(0, np.cumsum(rate * np.diff(times))))
    return pd.Series(survival, index=pd.Index(times, name="time"), name="survival")
