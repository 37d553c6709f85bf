"""Where a histogram of y puts its edges, and how much of y lies between them."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, ndtr, ndtri

from skprob._typing import Array
from skprob.distributions._bins import Bins
from skprob.families._robust import quantiles, winsorised

_MOST_HEAPS = 48
FEW_VALUES = 24
_BINS = 128
_NEAR = 20.0  # scales of a tail, within which an end of the support closes it
_ROUNDS, _MOST_CENSORED = 30, 5_000


def heaps_of(y: Array) -> Array:
    """The much-repeated values, sorted: all of them, if y takes only a few."""
    values, counts = np.unique(y, return_counts=True)
    if len(values) <= min(FEW_VALUES, len(y) / 2):
        return values
    most = np.argsort(-counts, kind="stable")[:_MOST_HEAPS]
    return np.sort(values[most[counts[most] >= max(5, len(y) / 200)]])


def bins_holding(edges: Array, y: Array) -> Array:
    """The point mass at each value, or else the bin around it, as `Histogram` has them."""
    first = np.minimum(np.searchsorted(edges, y), len(edges) - 2)
    is_heap = (edges[first] == y) & (edges[first + 1] == y)
    return np.where(is_heap, first, np.searchsorted(edges[1:-1], y, side="right"))


def located(edges: Array, y: Array) -> tuple[Array, Array]:
    """The bin that holds each value, or the nearest, and the share of it up to the value."""
    holding = bins_holding(edges, y)
    bins = Bins.of(edges[None], holding[:, None])
    with np.errstate(all="ignore"):
        share = np.exp(bins.log_tails(y[:, None])[0, :, 0])
    return holding, np.select([y >= edges[holding + 1], y <= edges[holding]], [1.0, 0.0], share)


def hidden_tail(stand_ins: Array, is_open: Array, weights: Array) -> float:
    """The scale of an exponential that fits y's upper half, where rows that are open go on."""
    if is_open.all() or stand_ins[is_open].max(initial=-np.inf) < stand_ins[~is_open].max():
        return 0.0
    excess = stand_ins - np.median(stand_ins[~is_open])
    return float(weights @ excess.clip(0) / weights[~is_open & (excess >= 0)].sum())


def coarse_edges(y: Array, weights: Array, heaps: Array, unit: float, tail: float) -> Array:
    """Around each heap, at quantiles of the other values, and beyond them all.

    The upper tail has at least the scale `tail`.
    """
    knots, spread_out = heaps, ~np.isin(y, heaps)
    if spread_out.any():
        # The levels crowd towards the ends, where quantiles lie far apart.
        count = int(np.clip(spread_out.sum() ** 0.4, 2, 32))
        levels = np.sin(np.linspace(0, np.pi / 2, count + 1)) ** 2
        knots = np.union1d(heaps, quantiles(y[spread_out], weights[spread_out], levels))
    below, above = _tails(y, knots, unit, tail)
    return np.sort(np.concatenate([below, knots, heaps, above]))


def with_censored(rows: Array, edges: Array, start: Array, stop: Array, weights: Array) -> Array:
    """Each bin's exact `rows`, plus its part of those in (start, stop], by Turnbull's iteration."""
    some, each = slice(None, None, 1 + len(start) // _MOST_CENSORED), np.arange(len(rows))
    low, high = (
        np.clip(np.add(*located(edges, end[some]))[:, None] - each, 0, 1) for end in (start, stop)
    )
    weights, total = weights[some] * weights.sum() / weights[some].sum(), rows
    for _ in range(_ROUNDS):
        parts = (high - low) * total
        total = rows + weights @ (parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300))
    return total


def split(coarse: Array, rows: Array) -> tuple[Array, Array]:
    """Fine bins and their shares, from the `rows` in the coarse ones, which are less noisy."""
    widths = np.diff(coarse)
    is_split = (rows > 0.5) & (widths > 1e-9 * np.abs(coarse[1:])) & np.isfinite(widths)
    for end, beside in (0, 1), (-1, -2):  # A tail takes its scale from the bin beside it.
        is_split[beside] &= np.isfinite(coarse[end])
    most = min(_BINS, round(rows.sum()))
    parts = np.where(is_split, max(most // max(is_split.sum(), 1), 1), 1)
    steps = [
        np.arange(n) / n * width if n > 1 else [0] for n, width in zip(parts, widths, strict=True)
    ]
    edges = np.append(coarse[:-1].repeat(parts) + np.concatenate(steps), coarse[-1])
    return edges, (rows / parts).repeat(parts) / rows.sum()


def smooth_scores(edges: Array, shares: Array, unit: float) -> Array:
    """Each bin's normal score in a y blurred by `unit`, standardised.

    The scores of y itself would wobble with its quantiles, and be hard to predict closely.

    A flat bell gives a bin its share times exp(score² / 2). Beside a large heap, standardising
    would take a rare bin so far out that any widening gave it all of y. So the scores shrink until
    those products add up to no more than for y's own.
    """
    middles = Bins.of(edges[None], np.arange(len(shares))[:, None]).mean()[:, 0]
    scores = ndtri(np.clip(ndtr((middles[:, None] - middles) / unit) @ shares, 1e-9, 1 - 1e-9))
    scores -= shares @ scores
    scores /= max(np.sqrt(shares @ scores**2), 0.1)
    own = ndtri(np.clip(shares.cumsum() - shares / 2, 1e-9, 1 - 1e-9))
    most = logsumexp(own**2 / 2, b=shares)

    def excess(factor: float) -> float:
        return float(logsumexp((factor * scores) ** 2 / 2, b=shares) - most)

    return scores * brentq(excess, 0, 1) if excess(1) > 0 else scores


def _tails(y: Array, knots: Array, unit: float, tail: float) -> tuple[list[float], list[float]]:
    """The edges beyond the knots. A y that is never negative, or is a share, stays so."""
    far_low, low, high, far_high = np.quantile(winsorised(y), [0.005, 0.1, 0.9, 0.995])
    first, last = knots[0], knots[-1]
    # An exponential tail falls twentyfold, from a level of 0.1 to 0.005, over three scales.
    left = max((low - far_low) / 3 or unit / 3, 1e-9 * abs(first))
    right = max((far_high - high) / 3 or unit / 3, 1e-9 * abs(last))
    below, above = [-np.inf, first - left], [last + right, np.inf]
    if tail > right:  # Open rows fill these bins equally, so they lie at its quartiles.
        right, above = tail, [*(last - tail * np.log([0.75, 0.5, 0.25])), np.inf]
    if y.min() >= 0 and first < _NEAR * left:
        below = [0.0] if first > 0 else []
    if y.min() >= 0 and 0 < y.max() <= 1 and 1 - last < _NEAR * right:
        above = [1.0] if last < 1 else []
    return below, above
