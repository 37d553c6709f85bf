"""Learn the knots of a `Recalibrated` from where held-out values fell in their distributions.

A value's place is its normal score, Φ⁻¹(cdf(y)). A value on a point mass, or a censored one, is
spread over the levels that it covers, so nothing is random.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtr, ndtri

from skprob._data.rows import effective_rows
from skprob._typing import Array
from skprob.distributions._score_map import ScoreMap

# The tail shares that may get a knot, the most wanted first: the ends of the usual intervals.
_TAILS = (0.25, 0.1, 0.025, 0.005, 0.01, 0.001, 0.375, 0.175, 1e-4)
_ROWS_BETWEEN_KNOTS = 20
_GUARANTEED_FROM = 0.75  # the upper end of the 50% interval
_ACROSS_MASSES = np.linspace(-5, 5, 201)
_ROUNDS = 10
_LEAST_MASS = 1e-9
_LEAST_SLOPE = 1e-6


class _Tally(NamedTuple):
    """Ascending scores, and how many of the n rows lie under each, and up to it."""

    scores: Array
    under: Array
    up_to: Array
    n: float

    @classmethod
    def of(cls, low: Array, high: Array, weights: Array, belief: ScoreMap) -> "_Tally":
        """Count the rows, spreading each from `low` to `high` as the map `belief` would."""

        def level(z: Array) -> Array:
            return ndtr(belief.forward(z))

        n = effective_rows(weights)
        weights, mass = weights * n / weights.sum(), level(high) - level(low)
        spread = mass > _LEAST_MASS
        points = np.where(np.isfinite(high), high, low)[~spread]
        grid = _ACROSS_MASSES if spread.any() else np.empty(0)
        scores = np.unique(np.concatenate([points, low[spread], high[spread], grid]))

        def totals(at: Array, amounts: Array) -> Array:
            return np.bincount(np.searchsorted(scores, at), amounts, len(scores))

        jumps, rate = totals(points, weights[~spread]), weights[spread] / mass[spread]
        density = np.cumsum(totals(low[spread], rate) - totals(high[spread], rate))
        rises = np.append(0, np.maximum(density[:-1], 0) * np.diff(level(scores)))
        up_to, finite = np.cumsum(jumps + rises), np.isfinite(scores)
        under = np.append(0, up_to[:-1]) + rises
        return cls(scores[finite], under[finite], up_to[finite], n)

    def mirrored(self) -> "_Tally":
        n = self.n
        return _Tally(-self.scores[::-1], n - self.up_to[::-1], n - self.under[::-1], n)

    def quantile(self, level: Array, n_new: int) -> Array:
        """The score with this share under it, of these rows and `n_new` more: i/(n + 1) for one."""
        # Tied rows share one score, from the rank of the first of them to that of the last.
        half = np.minimum(self.up_to - self.under, 1) / 2
        ranks = np.column_stack([self.under + half, self.up_to - half]).ravel() + n_new / 2
        return np.interp(level * (self.n + n_new), ranks, self.scores.repeat(2))


def learn_knots(low: Array, high: Array, weights: Array, *, guaranteed: bool) -> Array:
    """The knots under which these places are uniform or, if `guaranteed`, err towards width.

    How a row is spread depends on the map, so the two are found in turn, as in Turnbull's
    estimator. The guarantee needs rows that are spread without regard to each other.

    Only the last round leaves room in the tails for a new row. Beyond the censored rows nothing
    would pull that room back in, so it would grow with each round.
    """
    knots = np.array([[-1.0, -1.0], [1.0, 1.0]])
    for n_new in [1] if guaranteed or (low == high).all() else [0] * (_ROUNDS - 1) + [1]:
        tally = _Tally.of(low, high, weights, ScoreMap(*knots.T))
        upper, lower = (_upper_half(each, n_new, guaranteed) for each in (tally, tally.mirrored()))
        knots = np.vstack([-lower[:0:-1], upper])
    return knots


def _upper_half(tally: _Tally, n_new: int, guaranteed: bool) -> Array:
    """The knots from the median up."""
    new = ndtri(1 - _tail_shares(tally.n))
    old = _rising(tally.quantile(ndtr(new), n_new), _LEAST_SLOPE * np.diff(new))
    # The slope for beyond the last row leaves that row out, since it may be wild.
    inner = max(len(new) - 2, 1)
    slope = (old[inner] - old[0]) / new[inner] if len(new) > 1 else 1.0
    if guaranteed:
        old, new = _conformal(tally, old, new)
    beyond = old[-1] + 2 * slope
    return np.column_stack([[*old, beyond, max(beyond + slope, 0)], [*new, *(new[-1] + [2, 3])]])


def _tail_shares(n: float) -> Array:
    """From ½ down to the last row's 1/(n + 1), with enough rows between for a steady density."""
    last = 1 / (n + 1)
    room = min(_ROWS_BETWEEN_KNOTS, 0.7 * np.sqrt(n)) * last
    kept = {0.5, last, max(0.05, last)}
    for share in _TAILS:
        if share > last and all(abs(share - at) >= min(room, 2 * share, 2 * at) for at in kept):
            kept.add(share)
    return np.array(sorted(kept, reverse=True))


def _conformal(tally: _Tally, old: Array, new: Array) -> tuple[Array, Array]:
    """Knots whose quantile at each level q is at least the ⌈q(n + 1)⌉-th score.

    So the i-th score may have a level of (i − 1)/(n + 1) at most. The curve is the least concave
    one over those bounds between each two of the given knots, at which it is thus tight. Rows that
    are spread over a mass count in part, as in conformal risk control.
    """
    levels = tally.under / (tally.n + 1)
    start = levels[levels <= _GUARANTEED_FROM].max(initial=0)
    binding = (levels >= start) & (levels > 0.5 + _LEAST_MASS) & (tally.under < tally.n - 1e-3)
    binding &= np.diff(levels, append=1) > _LEAST_MASS
    if not binding.any():
        return old, new
    x, y = ndtri(levels[binding]), tally.scores[binding]
    anchors = np.unique([0, *np.searchsorted(x, new).clip(max=len(x) - 1)])
    corners = [0]
    for first, last in pairwise(anchors):
        run, rise = np.diff(x[first : last + 1]), np.diff(y[first : last + 1])
        corners += list(
            first + isotonic_regression(rise / run, weights=run, increasing=False).blocks[1:]
        )
    x, y = np.append(0, x[corners]), np.append(old[0], y[corners])
    # Half the slope of the smooth curve, at least, keeps spikes out of the density.
    least = np.maximum(np.diff(np.interp(x, new, old)) / 2, _LEAST_SLOPE * np.diff(x))
    return _rising(y, least), x


def _rising(values: Array, steps: Array) -> Array:
    """The least values, at or above these, that rise by at least these steps."""
    floor = np.append(0, np.cumsum(steps))
    return np.maximum.accumulate(values - floor) + floor
