"""Whether predicted probabilities match observed frequencies."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike
from scipy.stats import binom

from skprob._observations import Output
from skprob._typing import Array
from skprob._wrappers import predict_dist
from skprob.distributions import Distribution
from skprob.plot import _inputs, _odds, _style

Kind = Literal["auto", "histogram", "curve"]

_COVERAGES = np.linspace(0, 1, 51)
_CHANCE = "95% range if calibrated"


@dataclass(kw_only=True, eq=False, repr=False)
class DistributionCalibrationDisplay:
    """A histogram and a curve that show whether predicted probabilities can be trusted.

    For numbers, the histogram is of the probability integral transform (PIT), cdf(y). It is flat if
    the model is right; a U shows too little spread, a hump too much, and a slope a bias. The curve
    is the share of rows inside each central interval. A row on a point mass, as with counts and
    inflated zeros, or a censored row, is spread evenly over the levels that it covers, so nothing
    is random and a right model lies on the diagonal.

    For labels, the curve is the reliability curve, and the histogram shows where its rows lie.
    If three rows in four lie within 0.1 of one end, as for a rare event, the bins and the axes are
    spaced by log-odds.

    Grey marks the range in which a calibrated model stays, at any one place, 95 times in 100. Use
    rows that the model was not fitted on. Make one with `from_estimator` or `from_predictions`.

    Parameters
    ----------
    histogram : ndarray of shape (n_bins,)
        The share of the rows in each bin.
    curve : DataFrame
        The columns ``predicted`` and ``observed``, and ``rows``, the effective number behind them.
    edges : ndarray of shape (n_bins + 1,), optional
        The edges of bins that are spaced by log-odds. By default the bins are equal, from 0 to 1.
    target : str, default="y"
        The output's name.
    event : str, optional
        For labels, what the probability is of.
    name : str, optional
        The model's name in the legend.

    Attributes
    ----------
    histogram_ : StepPatch or None
    line_ : Line2D or None
    axes_ : ndarray of Axes
        Every panel. Pass them as ``ax`` to draw another model over this one.
    ax_, figure_ : Axes, Figure
        The last panel, and its figure.

    Examples
    --------
    >>> from skprob.distributions import Normal
    >>> from skprob.plot import DistributionCalibrationDisplay
    >>> y = Normal(0, 1).sample(10_000, random_state=0)
    >>> too_sure = DistributionCalibrationDisplay.from_predictions(y, Normal(0, 0.5), n_bins=4)
    >>> too_sure.histogram.round(1)
    array([0.4, 0.1, 0.1, 0.4])
    """

    histogram: Array
    curve: pd.DataFrame
    edges: Array | None = None
    target: str = "y"
    event: str | None = None
    name: str | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        output: Hashable = None,
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
        n_bins: int | Literal["auto"] = "auto",
        kind: Kind = "auto",
        name: str | None = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Check a fitted regressor or classifier on these rows.

        Parameters
        ----------
        estimator : fitted estimator
            Anything that `skprob.predict_dist` accepts.
        X : DataFrame, array-like or sparse matrix of shape (n, n_features)
            Rows that it was not fitted on.
        y : array-like of shape (n,) or (n, k)
            Their observed numbers or labels.
        output, pos_label, sample_weight, n_bins, kind, name, ax, **kwargs
            As for `from_predictions`.
        """
        return cls.from_predictions(
            y, predict_dist(estimator, X), output=output, pos_label=pos_label,
            sample_weight=sample_weight, n_bins=n_bins, kind=kind, name=name, ax=ax, **kwargs,
        )  # fmt: skip

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        dist: Distribution,
        *,
        output: Hashable = None,
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
        n_bins: int | Literal["auto"] = "auto",
        kind: Kind = "auto",
        name: str | None = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Check predicted distributions, such as those of `skprob.cross_val_predict_dist`.

        Parameters
        ----------
        y_true : array-like of shape (n,) or (n, k)
            The observed numbers or labels.
        dist : Distribution
            The predictions.
        output : str or int, optional
            Which of several outputs to check, by name or else by position.
        pos_label : label, optional
            The class whose probability is checked. By default it is the second if there are two,
            and else each row's likeliest, as in `skprob.metrics.calibration_error`.
        sample_weight : array-like of shape (n,), optional
            The rows' weights.
        n_bins : int or "auto", default="auto"
            The number of bins. ``"auto"`` is 10, or for the PIT of 1,000 rows or more, 20.
        kind, name, ax, **kwargs
            As for `plot`.
        """
        _inputs.check_count("n_bins", n_bins, ("auto",))
        rows, event, edges = _inputs.known(y_true, dist, output, sample_weight), None, None
        labels = hasattr(rows.dist, "classes")
        count = (10 if labels or len(rows.known) < 1000 else 20) if n_bins == "auto" else n_bins
        if labels:
            named, event = _class_to_check(rows.dist, pos_label)
            histogram, curve, edges = _reliability(rows, rows.weights, named, count)
        elif pos_label is None:
            histogram, curve = _pit(rows, rows.weights, count)
        else:
            raise ValueError("pos_label picks a class, but y holds numbers. Leave it out.")
        target = _inputs.target_name(dist, output, y_true)
        display = cls(
            histogram=histogram, curve=curve, edges=edges, target=target, event=event, name=name
        )
        return display.plot(ax, kind=kind, **kwargs)

    def plot(
        self, ax: Any = None, *, kind: Kind = "auto", name: str | None = None, **kwargs: Any
    ) -> Self:
        """Draw the picture.

        Parameters
        ----------
        ax : Axes or a pair of them, optional
            Where to draw; a new figure by default.
        kind : {"auto", "histogram", "curve"}, default="auto"
            Which panel to draw. ``"auto"`` is both, or the curve if `ax` is a single Axes.
        name : str, optional
            The model's name in the legend.
        **kwargs
            Keywords for the curve, as for matplotlib's ``plot``. The histogram takes its colour.
        """
        _inputs.check_choice("kind", kind, ("auto", "histogram", "curve"))
        both = kind == "auto" and (ax is None or np.size(ax) > 1)
        axes = _style.panels(ax, 2 if both else 1)
        number, name = _style.next_number(axes[-1]), self.name if name is None else name
        look = _style.look(number, marked=self.event is not None)
        label = None if name is None else _style.entry(_style.plain(name))
        style = _style.styled(look | {"label": label, "markersize": 5}, kwargs)

        self.histogram_: StepPatch | None = None
        self.line_: Line2D | None = None
        if both or kind == "histogram":
            self._draw_histogram(axes[0], style, first=not number)
        if kind != "histogram":
            self._draw_curve(axes[-1], style, first=not number)
        _style.legend(axes[-1])
        self.axes_, self.ax_, self.figure_ = np.array(axes), axes[-1], axes[-1].figure
        return self

    def _draw_histogram(self, ax: Axes, style: dict[str, Any], *, first: bool) -> None:
        count = len(self.histogram)
        edges = np.linspace(0, 1, count + 1) if self.edges is None else self.edges
        heights = np.asarray(self.histogram)
        if self.event is None:
            heights = heights * count
            ax.set(xlabel=f"PIT of {_style.plain(self.target)}", ylabel="Density")
            if first:
                low, high = _by_chance(self.curve["rows"].iloc[0], 1 / count)
                _reference(ax, [0, 1], [1, 1], low * count, high * count)
        else:
            ax.set(xlabel=self._probability_label(), ylabel="Share of rows")
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        if first:
            ax.stairs(heights, edges, fill=True, color=style["color"], alpha=0.2, linewidth=0)
        outline = {key: style[key] for key in ("color", "linestyle", "linewidth", "label")}
        self.histogram_ = ax.stairs(heights, edges, zorder=3, **outline)
        _odds.frame(ax, "x", edges, self._scale(), first=first)

    def _draw_curve(self, ax: Axes, style: dict[str, Any], *, first: bool) -> None:
        predicted, observed, rows = (self.curve[key] for key in ("predicted", "observed", "rows"))
        chance = _by_chance(rows, predicted)
        if first:
            _reference(ax, predicted, predicted, *chance)
        (self.line_,) = ax.plot(predicted, observed, **_style.styled({"zorder": 3}, style))
        if self.event is None:
            ax.set_xlabel(f"Central interval for {_style.plain(self.target)}")
            ax.set_ylabel("Share of rows inside")
            ax.xaxis.set_major_formatter(PercentFormatter(1))
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        else:
            ax.set(xlabel=self._probability_label(), ylabel="Observed frequency")
        drawn = np.concatenate([predicted, observed, np.median(chance, axis=1)])
        _odds.frame(ax, "xy", drawn, self._scale(), first=first)

    def _scale(self) -> _odds.OddsScale | None:
        return None if self.edges is None else _odds.OddsScale.of(self.curve["rows"].sum())

    def _probability_label(self) -> str:
        return _style.plain(f"Predicted P({self.target} = {self.event})")


def _reference(ax: Axes, x: Any, ideal: Any, low: Any, high: Any) -> None:
    """What a calibrated model gives, flat or diagonal, and how far chance takes it from there."""
    ends = [0, 1] if ideal is x else ideal
    ax.plot([0, 1], ends, color=_style.ink(), linewidth=0.8, alpha=0.7, label="Calibrated")
    if len(x) > 1:
        ax.fill_between(x, low, high, color=_style.ink(), alpha=0.12, linewidth=0, label=_CHANCE)
    else:
        ax.vlines(x, low, high, color=_style.ink(), alpha=0.12, linewidth=10, label=_CHANCE)


def _by_chance(rows: Any, probability: Any) -> tuple[Array, Array]:
    """The central 95% of the share of `rows` in which an event of this probability happens."""
    rows = np.round(rows)
    low, high = binom.interval(0.95, rows, np.clip(probability, 1e-12, 1 - 1e-12))
    return low / rows, high / rows


def _pit(rows: Output, weights: Array, n_bins: int) -> tuple[Array, pd.DataFrame]:
    levels = np.concatenate(
        [0.5 + _COVERAGES / 2, 0.5 - _COVERAGES / 2, np.linspace(0, 1, n_bins + 1)]
    )
    below = np.where(levels == 1, 1.0, rows.share_below(levels))
    upper, lower, edges = np.split(below, [len(_COVERAGES), 2 * len(_COVERAGES)])
    curve = {"predicted": _COVERAGES, "observed": upper - lower, "rows": 1 / (weights @ weights)}
    return np.diff(edges), pd.DataFrame(curve)


def _class_to_check(dist: Any, pos_label: Any) -> tuple[Array, str]:
    """The class in each row, and what to call it."""
    classes = dist.classes
    if pos_label is None and len(classes) != 2:
        return dist.mode(), "likeliest class"
    if pos_label is not None and pos_label not in classes.tolist():
        raise ValueError(f"pos_label must be one of {classes.tolist()[:20]}; got {pos_label!r}.")
    position = 1 if pos_label is None else classes.tolist().index(pos_label)
    return classes[np.full(len(dist), position)], str(classes[position])


def _reliability(
    rows: Output, weights: Array, named: Array, n_bins: int
) -> tuple[Array, pd.DataFrame, Array | None]:
    probability = rows.dist.pmf(named)
    happened = rows.happened(named)
    edges, bins = None, np.minimum(probability * n_bins, n_bins - 1).astype(np.intp)
    if _odds.crowd(probability, weights):
        edges = _odds.OddsScale.of(1 / (weights @ weights)).edges(probability, n_bins)
        bins = np.digitize(probability, edges[1:-1])
    share = np.bincount(bins, weights, n_bins)
    within = weights / share[bins]
    predicted, observed, squares = (
        np.bincount(bins, within * values, n_bins)[share > 0]
        for values in (probability, happened, within)
    )
    curve = {"predicted": predicted, "observed": observed, "rows": 1 / squares}
    return share, pd.DataFrame(curve), edges
