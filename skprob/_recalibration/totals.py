"""Hold a correction's means to the totals of the rows that it was learned from."""

from itertools import product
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
_BANDS = {"half": 0.5, "fifth": 0.2}  # of the rows, at each end of the estimator's means
_FEWEST_DRAWN = 30  # different rows in a band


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
    elif not quiet:
        _warn_if_a_band_misses(means, dists, y, shares, label)
    return knots


def drawn(knots: Array, dist: Any, places: Array) -> Array:
    """A value for each row between its two scores, as the knots would spread them. Not random."""
    low, high = ScoreMap(*knots.T).forward(places).clip(-_FAR, _FAR)
    levels = np.arange(1, len(low) + 1) * _GOLDEN % 1
    scores = np.where(low < high, truncnorm.ppf(levels, low, high), high)
    return Recalibrated(dist, knots)._from_score(scores)


def _warn_if_a_band_misses(
    sampled: Array, dists: list[Any], y: Array, shares: Array, label: str
) -> None:
    """One map can raise the small means and lower the large ones, and so keep their total.

    A band's mean is the estimator's, plus the shift in those of its rows that were `sampled`.
    """
    own, drawn_rows = np.concatenate([dist.mean() for dist in dists]), _drawn_rows(shares)
    ranked = np.sort(own[drawn_rows])
    noise = np.nan_to_num(np.concatenate([dist.var() for dist in dists]), posinf=0) ** 0.5
    for (part, share), (end, sign) in product(_BANDS.items(), [("lowest", 1), ("highest", -1)]):
        band = sign * own <= sign * ranked[sign * round(share * _DRAWS)]
        if len(np.unique(drawn_rows[band[drawn_rows]])) < _FEWEST_DRAWN:
            continue
        within, shifts = shares[band] / shares[band].sum(), sampled - own[drawn_rows]
        actual, before, shifts = within @ y[band], within @ own[band], shifts[band[drawn_rows]]
        after, material = before + shifts.mean(), _MATERIAL * (within @ np.abs(y[band]))
        # A band with hardly any events shows none of their noise.
        error = np.linalg.norm(within * [_deviations(y[band]), noise[band]], axis=1).max()
        chance = 3 * np.hypot(error, shifts.std() / len(shifts) ** 0.5)
        if abs(after - actual) > max(2 * material, chance, abs(before - actual) + material):
            warn(
                f"In the {part} of the held-out rows with the {end} predictions, the correction "
                f"moves the mean from {before:.3g} to about {after:.3g}, but {label} has "
                f"{actual:.3g}, so predict will be wrong there. One map serves all rows, and these "
                "need another. Choose a family that suits y better, such as 'negative_binomial' "
                "for counts that vary more than a Poisson's, or take means from estimator_."
            )
            return


def _drawn_rows(shares: Array) -> Array:
    return np.searchsorted(np.cumsum(shares), (np.arange(_DRAWS) + 0.5) / _DRAWS)


def _sampled_means(knots: Array, dists: list[Any], shares: Array) -> Array:
    """Rough means of rows drawn by their shares. Each has its own grid, so the errors cancel."""
    draws, rows = np.arange(_DRAWS), _drawn_rows(shares)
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
