"""One head's predicted totals over some rows, and the shift of its raw outputs that meets an aim.

A number has one total, and shares have one each. So does each class: the count of its rows.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from skprob._model.observed import Observed
from skprob._typing import Array, Sides
from skprob.families._labels import LabelFamily

_ROUNDS, _CLOSE = 10, 1e-3


def has_totals(family: Any, seen: Observed) -> bool:
    """Not a family that is chosen to ignore extreme values, and not a censored y."""
    is_number = family._total_slack is not None and family._locating().any()
    is_known = seen.bounds is None and seen.rows.any()
    return bool(is_known and (is_number or isinstance(family, LabelFamily)))


def outcomes(family: Any, y: Array) -> Array:
    """What each row adds to each total (rows, totals)."""
    if isinstance(family, LabelFamily):
        return np.asarray(family.encode(y) == np.arange(len(family.classes_)), np.float64)
    return y.reshape(len(y), -1)


class Totals(NamedTuple):
    """Each is an average, with the rows' `shares`."""

    family: Any
    raw: Array  # (members, rows, k)
    sides: Sides
    shares: Array
    counted: Callable[[Any], Array] | None = None  # from a distribution, in place of its means

    @classmethod
    def of(cls, family: Any, seen: Observed, raw: Array, weights: Array) -> "Totals":
        """Over the rows that have no gap in this head."""
        own = weights[seen.rows]
        return cls(family, raw[:, seen.rows], seen.sides, own / own.sum())

    def distribution(self, shift: Array | float = 0.0) -> Any:
        return self.family._pooled(self.raw + shift, self.sides)

    def by_row(self, shift: Array | float = 0.0) -> Array:
        """The expected `outcomes`."""
        dist = self.distribution(shift)
        if self.counted:
            return self.counted(dist)
        is_label = isinstance(self.family, LabelFamily)
        return np.asarray(dist._table() if is_label else dist.mean().reshape(len(dist), -1))

    def shift_to(self, aim: Array) -> Array:
        """What to add to the raw outputs (k,). It is zero if the aim is out of reach."""
        if len(aim) > 1:
            return self._of_parts(aim)
        direction = np.asarray(self.family._raising(self.raw, self.sides, self.shares))
        return self._distance(aim[0], direction) * direction

    def _distance(self, aim: float, direction: Array) -> float:
        def miss(shift: float) -> float:
            (mean,) = self.shares @ self.by_row(shift * direction)
            return float(np.log(mean / aim) if self.family._has_log_mean() else mean - aim)

        with np.errstate(all="ignore"):
            at_first = miss(0.0)
            guess = 1e-3 * at_first / np.float64(at_first - miss(1e-3))
            for end in guess * np.array([1.5, 5, 50]) if np.isfinite(guess) else []:
                if -np.inf < np.sign(at_first) * miss(end) < 0:
                    return float(brentq(miss, 0.0, end, xtol=1e-7))
        return 0.0

    def _of_parts(self, aim: Array) -> Array:
        """Each round shifts as if X told nothing, which falls short as far as the members are sure.

        So a few rounds cannot leap to mend a part of a row, where the classes nearly separate.
        """
        shift = np.zeros(self.raw.shape[-1])
        for _ in range(_ROUNDS):
            pair = np.maximum([aim, self.shares @ self.by_row(shift)], 1e-12)
            shift += (step := np.subtract(*map(self._raw_for, pair)))
            if np.abs(step).max() < _CLOSE:
                break
        return shift

    def _raw_for(self, parts: Array) -> Array:
        """Raw outputs that give these probabilities or mean shares."""
        if isinstance(self.family, LabelFamily):
            return self.family.start(np.arange(len(parts))[:, None], parts)
        return np.append(np.log(parts), 0.0)
