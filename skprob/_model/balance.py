"""Move the intercept of the mean until the training rows' predicted total is the actual one."""

from typing import Any

import numpy as np
from scipy.optimize import brentq

from skprob._data.dataset import Dataset
from skprob._model.heads import Heads
from skprob._model.observed import Observed
from skprob._typing import Array
from skprob._warn import warn
from skprob.families._robust import winsorised

_DEAREST = 0.1  # nats a row that mending may cost a family that is not made for totals
_ABSURD = 10  # times what all the other rows add up to


def balancing_shift(
    heads: Heads, train: Dataset, rows: Array, raw: Array, quiet: bool = False
) -> Array:
    """What to add to the raw outputs (k,), given the members' for a random sample of `rows`."""
    shift, sample = np.zeros(raw.shape[-1]), train.take(rows)
    parts = zip(heads.observed(train), heads.observed(sample), heads.spans, strict=True)
    for j, ((family, seen), (_, sampled), span) in enumerate(parts):
        movable = family._locating() & (family._total_slack is not None)
        if movable.any() and seen.bounds is None and sampled.rows.any():
            total = _Total(
                family, raw[:, sampled.rows, span], sampled, sample.weights[sampled.rows]
            )
            label = train.target.label(j)
            shift[span] = movable * total.shift_to(seen.values, train.weights[seen.rows], label)
            for message in [] if quiet else total.complaints:
                warn(message)
    return shift


class _Total:
    """One head's predicted mean of y, as its location moves."""

    def __init__(self, family: Any, raw: Array, seen: Observed, weights: Array) -> None:
        self.family, self.raw, self.seen, self.shares = family, raw, seen, weights / weights.sum()
        self.complaints: list[str] = []

    def shift_to(self, y: Array, weights: Array, label: str) -> float:
        shares, means = weights / weights.sum(), self._distribution(0).mean()
        y = self._without_absurd_values(y, shares, label)
        actual, predicted = shares @ y, self.shares @ means
        slack = self.family._total_slack * (shares @ np.abs(y))
        if len(means) < len(y):  # What a sample misses by chance is no fault of the model.
            slack += 3 * np.linalg.norm(self.shares * (means - predicted))
        if abs(predicted - actual) <= slack or not np.ptp(y):
            return 0.0
        aim = np.clip(predicted, actual - slack, actual + slack)
        shift = self._solve(aim, shares @ np.abs(y - actual))
        at_any_cost = not self.family._total_slack and not self.complaints
        if shift and (at_any_cost or self._cost(shift) < _DEAREST):
            return shift
        chance = 2 * np.linalg.norm(shares * (winsorised(y) - np.median(y)))
        if abs(predicted - actual) > max(0.05 * (shares @ np.abs(y)), chance):
            self.complaints.append(
                f"The {self.family.name} fit has a mean of {predicted:.4g} on the training rows, "
                f"but {label} has {actual:.4g}, so totals will be wrong. Mending that would spoil "
                "the distributions. Look for wild values in y, or choose a family that is made "
                "for totals, such as 'gamma', 'tweedie' or 'negative_binomial'."
            )
        return 0.0

    def _solve(self, aim: float, unit: float) -> float:
        def miss(shift: float) -> float:
            mean = self.shares @ self._distribution(shift).mean()
            return float(np.log(mean / aim) if self.family._has_log_mean() else (mean - aim) / unit)

        with np.errstate(all="ignore"):
            at_first = miss(0.0)
            guess = 1e-3 * at_first / np.float64(at_first - miss(1e-3))
            for end in guess * np.array([1.5, 5, 50]) if np.isfinite(guess) else []:
                if -np.inf < at_first * miss(end) < 0:
                    return float(brentq(miss, 0.0, end, xtol=1e-7))
        return 0.0

    def _distribution(self, shift: float) -> Any:
        return self.family._pooled(self.raw + shift * self.family._locating(), self.seen.sides)

    def _cost(self, shift: float) -> float:
        """The rise in NLL, in which what a wild row gains does not count."""
        before, after = (self._distribution(s).log_prob(self.seen.values) for s in (0, shift))
        return float(self.shares @ winsorised(before - after))

    def _without_absurd_values(self, y: Array, shares: Array, label: str) -> Array:
        """y, with a few values drawn in if they outweigh all the rest many times over."""
        usual = np.median(y)
        tame = y.copy()
        if (others := y != usual).any():  # Where events are rare, each of them would look wild.
            tame[others] = winsorised(y[others])
        if shares @ np.abs(y - tame) <= _ABSURD * (shares @ np.abs(tame - usual)):
            return y
        self.complaints.append(
            f"{label} has wild values, such as {y[np.abs(y - tame).argmax()]:.6g}, that outweigh "
            f"its other rows more than {_ABSURD} times over. They were taken for mistakes, so "
            "predicted totals leave them out. Correct or drop those rows or, if they are real, "
            "model them apart."
        )
        return tame
