"""Hold a correction's means to the total of the rows that it was learned from."""

from typing import Any

import numpy as np
from scipy.special import softmax
from scipy.stats import truncnorm

from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions import Recalibrated
from skprob.distributions._checks import quietly
from skprob.distributions._score_map import ScoreMap

_DRAWS = 2000
_FAR = 8.0
_SCORES = np.arange(-_FAR, _FAR)[:, None]
_GOLDEN = (np.sqrt(5) - 1) / 2
_MATERIAL = 0.05  # of the mean of |y|


@quietly
def balanced(
    knots: Array, dists: list[Any], y: Array, weights: Array, label: str, *, quiet: bool
) -> Array:
    """The knots, less those beyond the last rows if they spoil the total; warn if it stays wrong.

    Those knots are a guess, and can give a heavy tail many times its mean. Coverage does not rest
    on them. The rows of the `dists`, end to end, match `y` and `weights`.
    """
    shares = weights / weights.sum()
    actual, material = shares @ y, _MATERIAL * (shares @ np.abs(y))
    chance = 2 * np.linalg.norm(shares * _deviations(y))

    def misses(means: Array) -> bool:
        sampling = 3 * np.linalg.norm(_deviations(means)) / _DRAWS
        return bool(abs(means.mean() - actual) > max(material, np.hypot(chance, sampling)))

    means = _sampled_means(knots, dists, shares)
    if misses(means):
        # The knots must still reach both sides of zero.
        short = knots[2 if knots[2, 0] < 0 else 0 : -2 if knots[-3, 0] > 0 else None]
        others = _sampled_means(short, dists, shares)
        if abs(others.mean() - actual) + material < abs(means.mean() - actual):
            knots, means = short, others
    if misses(means) and not quiet:
        warn(
            f"The recalibrated distributions have a mean of about {means.mean():.3g} on the "
            f"held-out rows, but {label} has {actual:.3g}, so predict and its totals will be "
            "wrong. The correction matches quantiles, and a few extreme rows set its tails. Look "
            "for wild values in y, calibrate on more rows or choose a family that suits y better. "
            "Or use it only for intervals and medians, with point='median' on the estimator."
        )
    return knots


def drawn(knots: Array, dist: Any, places: Array) -> Array:
    """A value for each row between its two scores, as the knots would spread them. Not random."""
    low, high = ScoreMap(*knots.T).forward(places).clip(-_FAR, _FAR)
    levels = np.arange(1, len(low) + 1) * _GOLDEN % 1
    scores = np.where(low < high, truncnorm.ppf(levels, low, high), high)
    return Recalibrated(dist, knots)._from_score(scores)


def _sampled_means(knots: Array, dists: list[Any], shares: Array) -> Array:
    """Rough means of rows drawn by their shares. Each has its own grid, so the errors cancel."""
    draws = np.arange(_DRAWS)
    rows = np.searchsorted(np.cumsum(shares), (draws + 0.5) / _DRAWS)
    scores, values = _SCORES + draws * _GOLDEN % 1, np.empty((len(_SCORES), _DRAWS))
    for dist in dists:
        if (own := (rows >= 0) & (rows < len(dist))).any():
            values[:, own] = Recalibrated(dist._take(rows[own]), knots)._from_score(scores[:, own])
        rows -= len(dist)
    return np.asarray((softmax(-(scores**2) / 2, axis=0) * values).sum(axis=0))


def _deviations(values: Array) -> Array:
    """Distances from the median, with the extremes drawn in so that a wild one excuses nothing."""
    ordered, outer = np.sort(values), min(1 + len(values) // 500, (len(values) - 1) // 4)
    return np.asarray(np.clip(values, ordered[outer], ordered[-1 - outer]) - np.median(values))
