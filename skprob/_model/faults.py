"""What training does not see: a runaway mean, a wrong spread, and mass where y never is."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from skprob._data.dataset import Dataset
from skprob._model.later import backtest
from skprob._model.model import Model
from skprob._model.observed import Observed
from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions import Histogram, UnivariateDistribution
from skprob.families import MultivariateNormalFamily

ROWS_CHECKED = 5_000
_FEWEST_ROWS = 30  # With fewer, or fewer events in a chunk, a sound mean can lose by luck.
_WORST_R2 = -0.5  # A median in the mean's place seldom scores under −0.2.
_LEAK = 0.1  # of the total of the nine tenths of rows that are predicted to be smallest
_MOST_MISSED = 0.2  # of the rows, by 90% intervals
_LEFT_OVER = 0.15  # of the correlation between two outputs' errors, once the fit's is taken out
SETTLED = 500  # steps, before which a stream's mean is too rough to judge its family by


def wild_r2(dist: Any, y: Array, weights: Array) -> float | None:
    """The R² of the mean on these rows, if it is far worse than a constant's."""
    if not isinstance(dist, UnivariateDistribution) or dist._period or y.dtype.names:
        return None
    known = ~pd.isna(y)
    y, weights = y[known].astype(np.float64), weights[known]
    if not len(y) or not (span := np.ptp(y)):
        return None
    with np.errstate(all="ignore"):
        error, spread = (
            weights @ ((y - centre) / span) ** 2
            for centre in (dist.mean()[known], np.average(y, weights=weights))
        )
        r2 = float(1 - error / spread)
    return None if r2 > _WORST_R2 else r2


def leak(dist: Any, y: Array, weights: Array) -> float | None:
    """By what share a histogram clearly overstates the total of all but the largest amounts.

    Its bins serve every row. A trace of probability on those of a far larger segment costs next to
    no likelihood, and yet can outweigh the rest of a row's mean.
    """
    if not isinstance(dist, Histogram) or y.dtype.names:
        return None
    y, medians = pd.Series(y).to_numpy(np.float64, na_value=np.nan), dist.median()
    rows = np.flatnonzero((medians > 0) & ~np.isnan(y))
    if len(rows) < _FEWEST_ROWS or np.nanmin(y) < 0:
        return None
    rows = rows[medians[rows] <= np.quantile(medians[rows], 0.9)]
    excess, total = weights[rows] * (dist.mean() - y)[rows], weights[rows] @ y[rows]
    chance = 5 * excess.std() * len(rows) ** 0.5
    return float(excess.sum() / total) if excess.sum() > max(_LEAK * total, chance) else None


def warn_if_mean_is_wild(model: Model, train: Dataset) -> None:
    families, data = model.heads.families, train.thinned(ROWS_CHECKED)
    if families[0].multivariate or len(data) < _FEWEST_ROWS:
        return
    for j, marginal in enumerate(model.marginals(data.table)):
        r2 = wild_r2(marginal, y := data.target.columns[j], data.weights)
        if r2 and not (model.members.stream and np.count_nonzero(y[~pd.isna(y)]) < _FEWEST_ROWS):
            warn(
                f"The mean of the {families[j].name} fit predicts {data.target.label(j)} far worse "
                f"than a constant does: R² is {r2:.3g} on the training rows. In a heavy tail, a "
                "small error in the spread is a large one in the mean. Set point='median', or "
                "choose a family with a lighter tail. If it has none, look for wild values in X."
            )
        elif share := leak(marginal, y, data.weights):
            warn(
                f"The mean of the histogram fit is {share:.0%} too high for the smaller values of "
                f"{data.target.label(j)}, as their rows keep some probability on far larger ones. "
                "Set point='median', choose a family such as 'gamma', or model the largest rows "
                "apart."
            )


def warn_if_correlation_is_missed(model: Model, train: Dataset) -> None:
    """An output's regression on another is out of reach where their noises differ a hundredfold."""
    if not isinstance(model.heads.families[0], MultivariateNormalFamily) or model.members.stream:
        return
    data = train.thinned(ROWS_CHECKED)
    dist: Any = model.marginals(data.table)[0]
    white = dist._whitened(np.column_stack(data.target.columns).astype(np.float64))
    white, shares = np.clip(white, -4, 4), data.weights / data.weights.sum()
    agreement = np.abs(np.triu(white.T * shares @ white, 1))
    if agreement.max() > _LEFT_OVER + 4 * np.linalg.norm(shares):
        a, b = map(data.target.label, np.unravel_index(agreement.argmax(), agreement.shape))
        warn(
            f"The errors of {a} and {b} go together in a way that the fit has missed, so its "
            "covariances are wrong. That happens where X nearly determines one of them. Subtract "
            "a first model's prediction from that one, and fit what is left."
        )


def narrow_families(model: Model, train: Dataset) -> Iterator[str]:
    """A complaint of each family whose spread follows from its mean, if y varies far more."""
    is_rigid = [not (each._has_spread() or each._has_own_spread) for each in model.heads.families]
    stream = model.members.stream
    if not any(is_rigid) or (stream and stream.steps < SETTLED):
        return
    data = train.thinned(ROWS_CHECKED)
    trials = [("the training rows", data, model.marginals(data.table))]
    if model.later:
        trials.append(("the rows at dates that it has not seen", *backtest(model.later, data)))
    parts = [list(model.heads.observed(rows)) for _, rows, _ in trials]
    for j in np.flatnonzero(is_rigid).tolist():
        for (which, rows, marginals), observed in zip(trials, parts, strict=True):
            family, seen = observed[j]
            if missed := _clearly_missed(marginals[j], seen, rows.weights):
                yield (
                    f"The {family.name} fit is too narrow for {data.target.label(j)}: its 90% "
                    f"intervals miss {missed:.0%} of {which}, and it has no spread to widen. "
                    "Choose a family that learns one, such as 'negative_binomial' for counts, "
                    "'beta_binomial' for trials or 'gamma' for amounts."
                )
                break


def _clearly_missed(dist: Any, seen: Observed, weights: Array) -> float:
    """The share of rows outside their 90% intervals, if that is far too many, and else zero."""
    if not (pits := seen.pit_range(dist)):
        return 0.0
    (low, high), shares = pits, weights[seen.rows] / weights[seen.rows].sum()
    missed = float(shares @ ((high < 0.05) | (low > 0.95)))
    most = max(_MOST_MISSED, 0.1 + 1.2 * np.linalg.norm(shares))  # four standard errors
    return missed if missed > most else 0.0


def limits_of(y: Array) -> tuple[float, float]:
    """0 if y is never negative, and then 1 if it heaps there and goes no higher."""
    if y.min() < 0:
        return -np.inf, np.inf
    is_share = y.max() == 1 and np.count_nonzero(y == 1) > 1 and (y != np.round(y)).any()
    return 0.0, 1.0 if is_share else np.inf


def stray_mass(dist: Any, limits: tuple[float, float]) -> float:
    """The most that any row puts beyond the limits."""
    return float(np.max(dist.cdf(limits[0]) - dist.point_mass(limits[0]) + dist.sf(limits[1])))
