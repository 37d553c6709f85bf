"""Densities and masses over numbers."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from skprob._typing import Array
from skprob.distributions import Histogram, MultivariateNormal, ZeroInflated
from skprob.distributions._reweighted import unweighted
from skprob.plot import _style
from skprob.plot._feature import whole_numbers

_POINTS = 400
_MOST_BARS = 60
_COVERAGE = 0.9
_HEADROOM = 1.15  # for the legend
_LEVELS = np.linspace(0.002, 0.998, 167)


def draw_numbers(ax: Axes, dist: Any, name: Hashable, note: str | None, kwargs: Any) -> None:
    """A curve for each row; a lone row also shows its central interval."""
    low, high = _span(dist)
    counts = hasattr(dist, "pmf")
    if counts:
        low = np.floor(low)
        grid = np.unique(np.linspace(low, max(np.ceil(high), low + 3), _POINTS).round())
    else:
        grid = np.linspace(low, high, _POINTS)
    few = counts and len(grid) <= _MOST_BARS
    inflated = isinstance(unweighted(dist), ZeroInflated)
    lone = len(dist) == 1 and not ax.has_data()
    top, ceilings = ax.get_ylim()[1] if ax.has_data() else 0, []

    for row, label in zip(dist, _row_labels(dist, note, kwargs), strict=True):
        look = _style.look(_style.next_number(ax), marked=True) | {"markersize": 4}
        style = _style.styled(look, kwargs) | {"label": label}
        # A row's own quantiles resolve a peak that is narrow beside the other rows.
        own = grid if few else row.quantile(_LEVELS)[0]
        x = np.union1d(grid, own[(own >= low) & (own <= high)])
        mass = row.point_mass(x)
        if few and lone:
            _draw_bars(ax, row, x, mass, style)
            ceilings.append(mass.max())
            continue
        # Extra zeros would dwarf counts that are spread over many values.
        apart = (x == 0) & (inflated and not few) if counts else mass > 0
        if apart.any():
            _draw_masses(ax, x[apart], mass[apart], style)
        height = mass if counts else row.pdf(x)
        drawn = np.isfinite(height) & ~apart
        x, height = x[drawn], height[drawn]
        unmarked: dict[str, Any] = {"markevery": []} if apart.any() else {"marker": ""}
        ax.plot(x, height, **(style if few else style | unmarked))
        ax.fill_between(x, height, color=style["color"], alpha=0.12 if lone else 0.06, linewidth=0)
        if lone:
            shade = {"color": style["color"], "alpha": 0.3, "linewidth": 0}
            ax.fill_between(x, height, where=_inside(row, x), label=_interval(row, label), **shade)
        ceilings.append(height.max() if counts else _ceiling(row, x, height))
        if isinstance(dist, Histogram) and high > low:  # The little between heaps must look it.
            ceilings.append(1 / (high - low))

    ax.set(xlabel=_style.plain(name), ylabel="Probability" if counts else "Density")
    ax.set_ylim(0, max(top, _HEADROOM * max(ceilings)) or 1)
    if counts:
        ax.xaxis.set_major_locator(whole_numbers())
    elif ax.get_xscale() == "linear":
        ax.locator_params(axis="x", nbins=7)
    if dist._period:
        _style.one_turn(ax.xaxis, dist._period)
    _style.legend(ax, title=note)


def _span(dist: Any) -> tuple[float, float]:
    """The values worth showing: nearly all the mass, but not the far end of a heavy tail."""
    if dist._period:
        return 0.0, dist._period
    if isinstance(dist, ZeroInflated):
        return 0.0, _span(dist.base)[1]
    far_low, low, high, far_high = dist.quantile([0.001, 0.05, 0.95, 0.999]).T
    reach = np.where(high > low, 0.6 * (high - low), np.inf)
    low, high = np.maximum(far_low, low - reach).min(), np.minimum(far_high, high + reach).max()
    lower, upper = dist.support()
    near = 0.15 * (high - low)
    low = lower.min() if low - lower.min() <= near else low
    return low, upper.max() if upper.max() - high <= near else high


def _ceiling(row: Any, x: Array, height: Array) -> float:
    """The height to make room for, which is not that of a pole at an end of the support."""
    if not len(x):
        return 0.0
    if row._period or 0 < height.argmax() < len(x) - 1:
        return height.max()
    level = row.cdf(x)
    level = (level - level[0]) / max(level[-1] - level[0], np.finfo(float).tiny)
    return min(height.max(), 2 * np.interp([0.25, 0.75], level, height).max())


def _row_labels(dist: Any, note: str | None, kwargs: Any) -> list[str | None]:
    prefix = "Row " if dist.index.name is None and dist.index.dtype.kind in "iu" else ""
    if dist.index.name is not None and dist.index.dtype.kind in "iuf":
        prefix = f"{_style.brief(dist.index.name)} "
    labels = [prefix + _style.brief(label) for label in dist.index]
    if (given := kwargs.get("label")) is not None:
        labels = [f"{_style.plain(given)}, {label}" for label in labels]
    if len(dist) == 1 and note is None:
        return [None if given is None else _style.entry(_style.plain(given))]
    return list(map(_style.entry, labels))


def _inside(row: Any, x: Array) -> Array:
    lower, upper = row.interval(_COVERAGE)
    return (x >= lower) & (x <= upper) if lower <= upper else (x >= lower) | (x <= upper)


def _interval(row: Any, label: str | None) -> str:
    (lower,), (upper,) = row.interval(_COVERAGE)
    width = abs(upper - lower)
    decimals = max(0, 2 - int(np.floor(np.log10(width)))) if 0 < width < np.inf else 0
    spec = "z,.0f" if hasattr(row, "pmf") else f"z,.{decimals}f" if 1e-4 < width < 1e12 else "z.4g"
    whose = f"{label}, " if label else ""
    return f"{whose}{_style.percent(_COVERAGE)} interval: {lower:{spec}} to {upper:{spec}}"


def _draw_bars(ax: Axes, row: Any, x: Array, mass: Array, style: Any) -> None:
    inside, colour = _inside(row, x), style["color"]
    ax.bar(x[inside], mass[inside], color=colour, alpha=0.85, label=_interval(row, style["label"]))
    ax.bar(x[~inside], mass[~inside], color=colour, alpha=0.3)


def _draw_masses(ax: Axes, x: Array, mass: Array, style: Any) -> None:
    masses = _mass_axes(ax)
    masses.vlines(x, 0, mass, color=style["color"], linewidth=1, zorder=3)
    dots = style | {"linestyle": "none", "markersize": 7, "label": None}
    masses.plot(x, mass, clip_on=False, **dots)


def _mass_axes(ax: Axes) -> Any:
    """A scale on the right for point masses, which cannot share one with a density."""
    for twin in ax.get_shared_x_axes().get_siblings(ax):
        if twin.get_label() == "masses" and twin.get_subplotspec() == ax.get_subplotspec():
            return twin
    masses = ax.twinx()
    masses.set_label("masses")
    masses.spines[["top", "left", "bottom"]].set_visible(False)
    masses.grid(visible=False)
    masses.set(ylim=(0, 1), ylabel="Probability of an exact value (dots)")
    return masses


def draw_ellipses(
    ax: Axes, dist: MultivariateNormal, pair: Any, names: Any, note: str | None, kwargs: Any
) -> None:
    """For each row, the smallest region that holds 90% of two outputs, and within it 50%."""
    angle = np.linspace(0, 2 * np.pi, 200)
    circle = np.array([np.cos(angle), np.sin(angle)])
    labels = _row_labels(dist, note, kwargs)
    for loc, tril, label in zip(dist.loc[:, pair], dist.scale_tril[:, pair], labels, strict=True):
        style = _style.styled(_style.look(_style.next_number(ax)), kwargs) | {"label": label}
        root = np.transpose(np.linalg.qr(tril.T, mode="r"))
        outer, inner = (
            loc[:, None] + np.sqrt(-2 * np.log1p(-share)) * root @ circle for share in (0.9, 0.5)
        )
        ax.plot(*outer, **style)
        ax.fill(*inner, color=style["color"], alpha=0.25, linewidth=0)
        ax.plot(*loc, marker="+", color=style["color"])
    ax.set(xlabel=_style.plain(names[0]), ylabel=_style.plain(names[1]))
    ax.set_title("Outlines hold 90%, shaded cores 50%", loc="left", fontsize="medium")
    _style.legend(ax, title=note)
