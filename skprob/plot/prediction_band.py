"""Predicted intervals drawn over the data."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from skprob._observations import as_numbers
from skprob._typing import Array
from skprob._wrappers import predict_dist
from skprob.distributions import ContinuousDistribution, Distribution, UnivariateDistribution
from skprob.distributions._reweighted import unweighted
from skprob.plot import _feature, _inputs, _style, _wild
from skprob.plot._pooling import FEW_VALUES, quantiles_along

_CROWD = 100
_GOLDEN = (np.sqrt(5) - 1) / 2


@dataclass(kw_only=True, eq=False, repr=False)
class PredictionBandDisplay:
    """The predicted median and central intervals of y along a feature, over the observed values.

    Where other features also move y, rows that lie together are pooled, and the band holds the
    quantiles of the mixture of their predictions. Either way, about 90% of the points at each place
    should lie in the 90% band. Levels are drawn as boxes, and rows in which the feature is missing
    in a panel at the side. A point or a stretch of band so far out that it would flatten the rest
    is a triangle on the edge. Rows that lie as far along the feature are counted in its label.

    Make one with `from_estimator` or `from_predictions`.

    Parameters
    ----------
    quantiles : DataFrame
        A row for each place, with the feature as its index, and a column for each level: 0.5 in the
        middle, and the ends of each interval on either side. Directions run on past a whole turn.
    observed : Series, optional
        The points to draw, with the feature as their index.
    n_observed : int, optional
        The number of points of which `observed` is a sample.
    target : str, default="y"
        The name on the vertical axis.
    period : float, optional
        One full turn, if y is a direction.
    boxes : bool, default=False
        Draw a box at each place, as for levels, and not a band that joins the places.

    Attributes
    ----------
    bands_ : list of PolyCollection
        One for each interval, the widest first.
    line_ : Line2D
        The median.
    scatter_ : PathCollection or None
        The observed values.
    ax_, figure_ : Axes, Figure

    Examples
    --------
    >>> from skprob.distributions import Normal
    >>> from skprob.plot import PredictionBandDisplay
    >>> dist = Normal(loc=[1, 2], scale=[0.1, 0.5])
    >>> display = PredictionBandDisplay.from_predictions([1.1, 2.4], dist, x=[10, 20], coverage=0.9)
    >>> display.quantiles.to_numpy().round(2)
    array([[0.84, 1.  , 1.16],
           [1.18, 2.  , 2.82]])
    """

    quantiles: pd.DataFrame
    observed: pd.Series | None = None
    n_observed: int | None = None
    target: str = "y"
    period: float | None = None
    boxes: bool = False

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any = None,
        *,
        feature: Hashable = None,
        output: Hashable = None,
        coverage: ArrayLike = (0.5, 0.9),
        n_bins: int | Literal["auto"] | None = "auto",
        subsample: int | None = 1500,
        random_state: Any = 0,
        ax: Axes | None = None,
        band_kw: dict[str, Any] | None = None,
        line_kw: dict[str, Any] | None = None,
        scatter_kw: dict[str, Any] | None = None,
    ) -> Self:
        """Draw a fitted regressor's predictions for these rows.

        Parameters
        ----------
        estimator : fitted regressor
            Anything that `skprob.predict_dist` accepts.
        X : DataFrame, array-like or sparse matrix of shape (n, n_features)
            The rows to predict.
        y : array-like of shape (n,) or (n, k), optional
            Their observed values.
        feature : str or int, optional
            The column for the horizontal axis, by name or else by position. By default it is the
            only column, or if there are several the prediction itself.
        output, coverage, n_bins, subsample, random_state, ax, band_kw, line_kw, scatter_kw
            As for `from_predictions`.
        """
        dist, table, x = predict_dist(estimator, X), _feature.as_table(X, estimator), None
        if feature is not None or table.shape[1] == 1:
            position = 0 if feature is None else _feature.position_of(table, feature)
            x = _feature.column_of(table, position)
        return cls.from_predictions(
            y, dist, x=x, output=output, coverage=coverage, n_bins=n_bins, subsample=subsample,
            random_state=random_state, ax=ax, band_kw=band_kw, line_kw=line_kw,
            scatter_kw=scatter_kw,
        )  # fmt: skip

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        dist: Distribution,
        *,
        x: Any = None,
        output: Hashable = None,
        coverage: ArrayLike = (0.5, 0.9),
        n_bins: int | Literal["auto"] | None = "auto",
        subsample: int | None = 1500,
        random_state: Any = 0,
        ax: Axes | None = None,
        band_kw: dict[str, Any] | None = None,
        line_kw: dict[str, Any] | None = None,
        scatter_kw: dict[str, Any] | None = None,
    ) -> Self:
        """Draw predicted distributions, such as those of `skprob.cross_val_predict_dist`.

        Parameters
        ----------
        y_true : array-like of shape (n,) or (n, k), or None
            The observed values. Rows with a gap, such as future ones, get a band and no point.
        dist : Distribution
            The predictions.
        x : array-like of shape (n,), optional
            Numbers, dates or levels for the horizontal axis, matched by position. By default it is
            the predicted median (for counts and inflated zeros the mean), or for up to 15 rows
            their labels.
        output : str or int, optional
            Which of several outputs to draw, by name or else by position.
        coverage : float or list of float, default=(0.5, 0.9)
            The probability that each band holds.
        n_bins : int, "auto" or None, default="auto"
            The most bins in which to pool the rows, or None to draw each row's own interval.
            ``"auto"`` pools unless the band is smooth without, or x is up to 1,000 distinct dates.
        subsample : int or None, default=1500
            The most points to draw.
        random_state : int, Generator, RandomState or None, default=0
            Picks those points.
        ax, band_kw, line_kw, scatter_kw
            As for `plot`.
        """
        _inputs.check_count("n_bins", n_bins, ("auto", None))
        levels, marginal = _levels(coverage), _inputs.one_output(dist, output)
        if not isinstance(marginal, UnivariateDistribution):
            raise ValueError(
                f"A {type(marginal).__name__} is not over numbers, so there is no band to draw. "
                "Use dist.plot(), ParameterDependenceDisplay or DistributionCalibrationDisplay."
            )
        target = _inputs.target_name(dist, output, y_true)
        y = None
        if y_true is not None:
            seen = _inputs.observed(y_true, dist, output)
            y, marginal = as_numbers(seen.table)[:, 0], seen.dist
            if seen.bounds is not None:
                raise ValueError(
                    "y_true is censored, so its points would mislead. Pass None for the band "
                    "alone; to check the model, use SurvivalCurveDisplay or nll."
                )
        values, rows = _without_strays(_horizontal(x, marginal, target))
        quantiles = quantiles_along(values, marginal[rows], levels, n_bins)

        observed = n_observed = None
        if y is not None:
            observed = pd.Series(y[rows], index=values, name=target)[np.isfinite(y[rows])]
            n_observed = len(observed)
            observed = observed.iloc[_inputs.some_rows(n_observed, subsample, random_state)]
        display = cls(
            quantiles=quantiles,
            observed=observed,
            n_observed=n_observed,
            target=target,
            period=marginal._period,
            boxes=_stand_apart(values, quantiles.index),
        )
        return display.plot(ax, band_kw=band_kw, line_kw=line_kw, scatter_kw=scatter_kw)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        band_kw: dict[str, Any] | None = None,
        line_kw: dict[str, Any] | None = None,
        scatter_kw: dict[str, Any] | None = None,
    ) -> Self:
        """Draw the picture.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; a new figure by default.
        band_kw, line_kw, scatter_kw : dict, optional
            Keywords for matplotlib's ``fill_between``, ``plot`` and ``scatter``.
        """
        (ax,) = _style.panels(ax, 1)
        look, x = _style.look(_style.next_number(ax)), _feature.coordinates(self.quantiles.index)
        quantiles, gaps = self.quantiles.to_numpy(np.float64), np.isnan(x)
        observed = pd.Series(dtype=float) if self.observed is None else self.observed
        at, y = _feature.coordinates(observed.index), observed.to_numpy(np.float64)
        y = y % self.period if self.period else y
        view = _wild.EVERYTHING if self.period else _wild.worth_showing(y, quantiles)

        def draw(ax: Axes, x: Array, quantiles: Array, at: Array, y: Array, width: float) -> None:
            self.scatter_ = None
            if self.observed is not None:
                # An even scatter across a box, which leaves a lone point in its middle.
                rank = pd.Series(at).groupby(at).cumcount().to_numpy()
                at = at + 0.8 * width * ((0.5 + rank * _GOLDEN) % 1 - 0.5)
                with _wild.room_for(ax, view, at, y):
                    self.scatter_ = ax.scatter(at, y, **self._point_style(scatter_kw))
            x, quantiles = _boxes(x, quantiles, width) if width else (x, quantiles)
            with _wild.room_for(ax, view, x, quantiles, "Band"):
                self._draw_bands(ax, x, quantiles, look, band_kw, line_kw)

        if gaps.any():
            lost = np.isnan(at)
            side = _feature.gap_panel(ax)
            draw(side, np.zeros(1), quantiles[gaps], np.zeros(lost.sum()), y[lost], 0.7)
            at, y = at[~lost], y[~lost]
        width = self._box_width(np.unique(x[~gaps]))
        draw(ax, x[~gaps], quantiles[~gaps], at, y, width)
        if len(places := np.unique(x[~gaps])) == 1:
            ax.set_xlim(places[0] - 4 * width, places[0] + 4 * width)

        _feature.label_axis(ax, self.quantiles.index)
        ax.set_ylabel(_style.plain(self.target))
        if self.period:
            _style.one_turn(ax.yaxis, self.period)
        elif ax.get_yscale() == "linear":
            ax.margins(y=0.1)
            if (quantiles % 1 == 0).all():
                ax.yaxis.set_major_locator(_feature.whole_numbers())
        _style.legend(ax, ncols=2, columnspacing=1.2, handlelength=1.5)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _box_width(self, places: Array) -> float:
        """The width of a box at each place, or zero for a band that joins the places."""
        if _feature.has_levels(self.quantiles.index):
            return 0.7 if len(places) > 1 else 0.3
        if len(places) == 1:
            return 0.5
        return 0.7 * np.diff(places).min() if self.boxes and len(places) else 0.0

    def _point_style(self, given: dict[str, Any] | None) -> Any:
        count = len(self.observed)  # type: ignore[arg-type]
        of = f" ({count:,} of {self.n_observed:,})" if (self.n_observed or 0) > count else ""
        size, alpha = (
            np.interp(np.log10(count + 1), [1, 3.3], ends) for ends in [(30, 6), (0.9, 0.3)]
        )
        # A crowd goes under the median, which it would hide, and a few points go over it.
        style = {"label": f"Observed{of}", "alpha": alpha, "linewidths": 0, "s": size}
        style["zorder"] = 2 if count > _CROWD else 4
        coloured = {"c", "color", "facecolor", "facecolors"} & set(given or {})
        return style | ({} if coloured else {"color": _style.ink()}) | (given or {})

    def _draw_bands(
        self, ax: Axes, x: Array, quantiles: Array, look: dict[str, Any], band_kw: Any, line_kw: Any
    ) -> None:
        x, quantiles = _style.every_turn(x, quantiles, self.period)
        levels, middle = self.quantiles.columns, quantiles.shape[1] // 2
        halo = withStroke(linewidth=3.6, foreground=_style.paper(), alpha=0.8)
        line = look | {"label": "Median", "zorder": 3, "path_effects": [halo]}
        (self.line_,) = ax.plot(x, quantiles[:, middle], **_style.styled(line, line_kw))
        self.bands_ = []
        for k, alpha in enumerate(np.linspace(0.18, 0.36, middle) * min(1, 3 / middle)):
            label = f"{_style.percent(levels[-1 - k] - levels[k])} interval"
            band = {"color": self.line_.get_color(), "alpha": alpha, "linewidth": 0, "label": label}
            style = _style.styled(band, band_kw, Collection)
            self.bands_.append(ax.fill_between(x, quantiles[:, k], quantiles[:, -1 - k], **style))


def _levels(coverage: Any) -> Array:
    """The median and the ends of each interval, in order."""
    shares = np.unique(coverage)
    if shares.dtype.kind != "f" or not shares.size or not ((shares > 0) & (shares < 1)).all():
        raise ValueError(
            f"coverage must be one or more numbers between 0 and 1, such as 0.9; got {coverage!r}."
        )
    return np.concatenate([0.5 - shares[::-1] / 2, [0.5], 0.5 + shares / 2]).round(12)


def _horizontal(x: Any, dist: UnivariateDistribution, target: str) -> _feature.Feature:
    rows = np.arange(len(dist))
    if x is not None:
        if np.shape(x) != rows.shape:
            raise ValueError(
                f"x must hold a value for each of {len(dist)} rows; got {np.shape(x)}."
            )
        return _feature.read_feature(_feature.as_series(x))
    if len(dist) <= FEW_VALUES:
        labels = dist.index.to_flat_index() if dist.index.is_unique else pd.Index(rows)
        name = "Row" if dist.index.name is None else str(dist.index.name)
        levels = pd.Categorical.from_codes(
            rows, labels.fillna("missing") if labels.hasnans else labels
        )
        return _feature.Feature(pd.CategoricalIndex(levels, name=name), rows)
    centre = "median" if isinstance(unweighted(dist), ContinuousDistribution) else "mean"
    values = getattr(dist, centre)()
    if period := dist._period:
        values = _on_one_arc(values, period)
    return _feature.read_feature(pd.Series(values, name=f"Predicted {centre} of {target}"))


def _without_strays(feature: _feature.Feature) -> _feature.Feature:
    """Leave out the few rows that would squeeze the rest into a corner, and say so on the axis."""
    values, at = feature.values, _feature.coordinates(feature.values)
    low, high = _wild.EVERYTHING if _feature.has_levels(values) else _wild.connected(at)
    if not (stray := (at < low) | (at > high)).any():
        return feature
    far = values[stray][np.abs(at - np.nanmedian(at))[stray].argmax()]
    far = f"{far:.6g}" if isinstance(far, float) else _style.brief(far)
    name = f"{values.name} ({stray.sum():,} off the scale, to {far})"
    return _feature.Feature(values[~stray].rename(name), feature.rows[~stray])


def _on_one_arc(directions: Array, period: float) -> Array:
    """Cut the circle at its widest empty stretch, so that 350° lies beside 10°, as −10°."""
    around = np.sort(directions)
    gaps = np.diff(around, append=around[0] + period)
    if gaps.max() < period / 4:
        return directions
    return directions - period * (directions > around[gaps.argmax()])


def _stand_apart(values: pd.Index, places: pd.Index) -> bool:
    """Whether the feature has a few well spaced values, and one row of quantiles for each."""
    distinct = np.unique(_feature.coordinates(values.dropna()))
    steps = np.diff(distinct)
    few = 1 < len(distinct) == places.notna().sum() <= FEW_VALUES
    return bool(few and steps.sum() < 30 * steps.min())


def _boxes(x: Array, quantiles: Array, width: float) -> tuple[Array, Array]:
    """A short flat stretch of band at each place, with a break after it."""
    sides = np.array([-width / 2, width / 2, np.nan])
    return (x[:, None] + sides).ravel(), quantiles.repeat(len(sides), axis=0)
