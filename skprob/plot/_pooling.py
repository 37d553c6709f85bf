"""Quantiles along a feature: of each row, or of the rows that lie together."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import circmean, rankdata

from skprob._typing import Array
from skprob.distributions import ContinuousDistribution, CountDistribution
from skprob.distributions._reweighted import unweighted
from skprob.plot._feature import coordinates, has_levels
from skprob.plot._inputs import spread

FEW_VALUES = 15
_MOST_ALONE = 1000
_MOST_IN_A_GROUP = 300
_ENOUGH_IN_A_BIN = 30
_HALVINGS = 30
# A band is smooth if its edges zigzag by less than this share of its width from row to row.
_SMOOTH = 0.001
_BLUR = 0.03  # of its width, by which bins may miss a pattern


def quantiles_along(x: pd.Index, dist: Any, levels: Array, n_bins: Any) -> pd.DataFrame:
    """A row of quantiles for each place on the axis, and a last one for the gaps in x."""
    at = coordinates(x)
    order = np.argsort(at, kind="stable")
    known, gaps = np.split(order, [np.isfinite(at).sum()])
    n_values, tables = len(np.unique(at[known])), []

    def add(rows: Any, quantiles: Array) -> None:
        tables.append(pd.DataFrame(quantiles, index=x[rows], columns=levels))

    if n_bins is None and len(known):
        add(known, _own(dist[known], levels))
    elif has_levels(x) or n_values <= (FEW_VALUES if n_bins == "auto" else n_bins):
        if groups := _runs(known, at[known]):
            add([rows[0] for rows in groups], _pooled(dist, groups, levels))
    else:
        alone = np.union1d(spread(np.arange(len(known)), _MOST_ALONE), [0, len(known) - 1])
        own = _own(dist[known[alone]], levels)
        is_series = isinstance(x, pd.DatetimeIndex) and n_values == len(known) <= _MOST_ALONE
        if n_bins == "auto" and (is_series or _is_smooth(own)):
            add(known[alone], own)
        else:
            count = _bins_for(own, len(known)) if n_bins == "auto" else n_bins
            groups = _bins(known, at[known], count)
            add(*_binned(dist, groups, levels, at))
    if len(gaps):
        add(gaps[:1], _pooled(dist, [gaps], levels))
    return pd.concat(tables)


def _bins_for(own: Array, n_rows: int) -> int:
    """More than usual where they would blur a pattern, such as seasons, in the rows' `own` band."""
    count = int(np.clip(round(n_rows**0.42), 3, 40))
    centres, width = np.median(own, axis=1), np.median(own[:, -1] - own[:, 0])
    # The steps between neighbours show the scatter that the other columns cause.
    scatter, places = np.mean(np.diff(centres) ** 2) / 2, np.arange(len(own))
    while 2 * count <= min(n_rows / _ENOUGH_IN_A_BIN, len(own) / 4):
        bins = np.array_split(places, count)
        line = np.interp(places, *np.transpose([(b.mean(), centres[b].mean()) for b in bins]))
        inner = slice(len(bins[0]), -len(bins[-1]))
        if not np.mean((centres - line)[inner] ** 2) > 1.2 * scatter + (_BLUR * width) ** 2:
            break
        count *= 2
    return count


def _runs(rows: Array, keys: Array) -> list[Array]:
    return np.split(rows, np.flatnonzero(np.diff(keys)) + 1) if len(rows) else []


def _bins(rows: Array, at: Array, count: int) -> list[Array]:
    """Cut sorted rows into bins of nearly equal counts, which a long tail cannot stretch far.

    A bin with very few rows would make the band zigzag, so it joins its neighbour.
    """
    place = 3 * (rankdata(at) - 1) / len(at) + (at - at[0]) / (at[-1] - at[0])
    least, cuts = min(_ENOUGH_IN_A_BIN, len(rows) / count / 2), [0]
    for cut in np.flatnonzero(np.diff(np.floor(place / 4 * count))) + 1:
        if min(cut - cuts[-1], len(rows) - cut) >= least:
            cuts.append(int(cut))
    return np.split(rows, cuts[1:])


def _binned(dist: Any, bins: list[Array], levels: Array, at: Array) -> tuple[Array, Array]:
    """The rows in the middle of each bin and at both ends of the axis, and the quantiles there."""
    pooled = _pooled(dist, bins, levels, at)
    first = _at_end(dist, bins[0], 0, pooled[0], levels, at)
    last = _at_end(dist, bins[-1], -1, pooled[-1], levels, at)
    rows = np.array([bins[0][0], *(each[len(each) // 2] for each in bins), bins[-1][-1]])
    _, distinct = np.unique(at[rows], return_index=True)
    return rows[distinct], np.vstack([first, pooled, last])[distinct]


def _at_end(dist: Any, rows: Array, end: int, pooled: Array, levels: Array, at: Array) -> Array:
    """Carry a bin's quantiles from its middle to one end, along the trends of its rows' own."""
    middle = at[rows[len(rows) // 2]]
    if at[rows[end]] == middle:
        return pooled
    kept = np.union1d(spread(rows, _MOST_IN_A_GROUP), rows[[0, -1]])
    own = _own(dist[kept], levels)
    if dist._period:
        own -= dist._period * np.round((own - pooled).mean(axis=1, keepdims=True) / dist._period)
    rise, _ = np.polyfit((at[kept] - middle) / (at[rows[end]] - middle), own, 1)
    carried = np.sort(np.clip(pooled + rise, own.min(axis=0), own.max(axis=0)))
    return carried.round() if hasattr(dist, "pmf") else carried


def _is_smooth(quantiles: Array) -> bool:
    """Whether the edges of a band seldom turn back, or else do so only by a little."""
    steps = np.diff(quantiles, axis=0)
    moves = [edge[edge != 0] for edge in steps.T]
    zigzag = sum(np.minimum(abs(m[1:]), abs(m[:-1]))[m[1:] * m[:-1] < 0].sum() for m in moves)
    return bool(zigzag / steps.size <= _SMOOTH * np.mean(quantiles[:, -1] - quantiles[:, 0]))


def _own(dist: Any, levels: Array) -> Array:
    """Each row's quantiles. Directions are unwrapped, so that they run on past a whole turn."""
    quantiles = dist.quantile(levels)
    if not dist._period:
        return quantiles
    half = dist._period / 2
    offsets = (quantiles - dist.loc[:, None] + half) % dist._period - half
    return np.unwrap(dist.loc, period=dist._period)[:, None] + offsets


def _pooled(dist: Any, groups: list[Array], levels: Array, at: Array | None = None) -> Array:
    """The quantiles of each group's mixture of rows.

    With `at`, the groups are bins, and each row first slides along the trend to its bin's middle.
    Otherwise a steep trend would widen the band by the rise across a bin.
    """
    kept = [spread(rows, _MOST_IN_A_GROUP) for rows in groups]
    sizes = np.array([len(rows) for rows in kept])
    rows, starts = np.concatenate(kept), np.cumsum(sizes) - sizes
    dist, group = dist[rows], np.repeat(np.arange(len(sizes)), sizes)
    if dist._period:
        means = [circmean(each, dist._period) for each in np.split(dist.loc, starts[1:])]
        trend = np.unwrap(means, period=dist._period)
    else:  # Each level has a trend of its own, since the spread may grow too.
        own = dist.quantile(levels)
        trend = np.transpose([np.median(each, axis=0) for each in np.split(own, starts[1:])])

    shift = np.zeros(len(rows))
    if at is not None and len(groups) > 1:
        middles = at[[each[len(each) // 2] for each in groups]]
        shift = np.gradient(trend, middles, axis=-1)[..., group] * (at[rows] - middles[group])
        kind = unweighted(dist)
        if not isinstance(kind, ContinuousDistribution):  # Point masses must stay on their values.
            shift = shift.round() * isinstance(kind, CountDistribution)

    def mixture(cdf: Array) -> Array:
        return np.add.reduceat(cdf, starts, axis=-1) / sizes

    if dist._period:
        low = np.tile(trend - dist._period / 2, (len(levels), 1))

        def wound(y: Array) -> Array:
            y = y[:, group] + shift
            return mixture(dist.cdf(y) + np.floor((y - dist.loc) / dist._period + 0.5))

        return _first(wound, wound(low) + levels[:, None], low, low + dist._period).T

    low, high = (end.reduceat(own.T - shift, starts, axis=1) for end in (np.minimum, np.maximum))
    found = _first(lambda y: mixture(dist.cdf(y[:, group] + shift)), levels[:, None], low, high)
    found, (lower, upper) = np.sort(found, axis=0), dist.support()
    return np.clip(np.floor(found) if hasattr(dist, "pmf") else found, lower.min(), upper.max()).T


def _first(rising: Callable[[Array], Array], goal: Array, low: Array, high: Array) -> Array:
    """The least value between `low` and `high` at which a rising function reaches its goal."""
    high = np.where(rising(low) >= goal, low, high)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        reached = rising(middle) >= goal
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return high
