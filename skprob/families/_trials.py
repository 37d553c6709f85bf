"""What the families of successes out of a number of trials share."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Self

import numpy as np

from skprob._jit import jitable
from skprob._typing import Array, Sides
from skprob.distributions import Distribution
from skprob.families.base import Family
from skprob.families.support import COUNT, REAL

LOGIT = (-30.0, 16.0)


@jitable
def log_choose(successes: float, failures: float) -> float:
    """The log of the number of orders in which they can come."""
    if successes == 0 or failures == 0:
        return 0.0
    total = math.lgamma(successes + failures + 1)
    return total - math.lgamma(successes + 1) - math.lgamma(failures + 1)


class TrialsFamily(Family):
    """A family whose kernel reads successes and trials, and whose raw 0 is the logit of a rate."""

    support = COUNT
    scaling = None
    _total_slack = 0.0
    _takes_trials = True
    _inflatable = False

    def __init__(
        self, trials: int | None = None, constant: str | Sequence[str] | None = None
    ) -> None:
        self.trials = trials
        self.constant = constant

    def validate(self, y: Array, label: str = "y") -> Array:
        y = REAL.check(y, label, self.name)
        if len(wrong := y[~COUNT.contains(y)]):
            raise ValueError(
                f"The {self.name} family needs counts of successes, but {label} has {len(wrong)} "
                f"of {y.size} values that are not, such as {wrong[0]:.10g}. If it is a share of "
                "the trials, multiply it by them and round."
            )
        return y

    def fit(self, y: Array, sample_weight: Array) -> Self:
        if not (self.trials is None or (isinstance(self.trials, Integral) and self.trials > 0)):
            raise ValueError(
                f"The family's trials must be a whole number from 1 up; got {self.trials!r}. If it "
                "differs by row, name its column of X, as in DistributionRegressor(trials='n')."
            )
        self.trials_ = self.trials or max(int(y.max()), 1)  # for rows that bring none
        return super().fit(y, sample_weight)

    def encode(self, y: Array) -> Array:
        return np.column_stack([y, np.full(len(y), self.trials_)])

    def distribution(self, raw: Array) -> Distribution:
        return self._out_of(self.trials or self.trials_, raw)

    def _out_of(self, trials: Array | int, raw: Array) -> Distribution:
        """The distributions that raw outputs (n, k) stand for, with so many trials."""
        raise NotImplementedError

    def _most(self, sides: Sides) -> Array | int:
        if (self.trials is None) != ("trials" in sides):
            raise ValueError(
                f"The {self.name} family needs the number of trials, given once. Either name a "
                "column of X, as in DistributionRegressor(trials='n'), or set one number for all "
                f"rows, as in {type(self).__name__}(trials=10)."
            )
        return self.trials or sides["trials"]

    def _encoded(self, y: Array, sides: Sides) -> Array:
        encoded = np.column_stack(np.broadcast_arrays(y, self._most(sides)))
        if len(over := encoded[y > encoded[:, 1]]):
            raise ValueError(
                f"y counts successes, but {len(over)} rows have more of them than trials, such as "
                f"{over[0, 0]:.0f} out of {over[0, 1]:.0f}. Correct those rows."
            )
        return encoded

    def _pooled(self, raw: Array, sides: Sides) -> Distribution:
        return self._out_of(self._most(sides), raw.mean(axis=0))


def success_rate(encoded: Array, sample_weight: Array) -> float:
    """The share of all trials that succeeded, kept from 0 and 1."""
    successes, trials = len(encoded) * np.average(encoded, axis=0, weights=sample_weight)
    return float((successes + 0.5) / (trials + 1))
