"""Softening: a column is straight over its bulk, logarithmic along its tails, and then levels off.

A tail's few rows can hold much of y's total, so they must stay apart. Were it straight, they would
flatten the bulk, and a log scale or log mean would run away along it. All values here are in
spreads from the median.
"""

from typing import Any, NamedTuple

import numpy as np

from skprob._typing import Array

BEND = 2.0  # the most that a value can add beyond the tails
_STRAIGHT = 4.0, 32.0  # A row within the first is always in the bulk, and beyond the second never.
_KNEE = 3.0  # how far into a tail its logarithm takes over
# A value so many times as far out as the one before is a code if it repeats, or else a mistake.
_CODE_LEAP, _LEAP = 5.0, 15.0


class Ranges(NamedTuple):
    """The ends of the tails and, between them, of the bulk: for one column, or for each."""

    lowest: Any
    low: Any
    high: Any
    highest: Any

    @classmethod
    def of(cls, ordered: Array, inner: float) -> "Ranges":
        """For sorted values, of which all but a twentieth on each side lie within `inner`."""
        bulk = min(max(3 * inner, _STRAIGHT[0]), _STRAIGHT[1])
        first, after = ordered.searchsorted([-bulk, bulk])
        n_below, n_above = _in_tail(-ordered[first::-1]), _in_tail(ordered[after - 1 :])
        return cls(*ordered[[first - n_below, first, after - 1, after - 1 + n_above]])


def softened(u: Array, ranges: Ranges, bend: float) -> Array:
    """Values (..., columns), with a slope that falls smoothly from the end of the bulk on."""
    inside = np.minimum(np.maximum(u, ranges.low), ranges.high)
    if (outside := inside != u).any():
        far, ends = u[outside], (ranges.lowest, ranges.highest)
        known = far.clip(*(np.broadcast_to(end, u.shape)[outside] for end in ends))
        along = (known - inside[outside]) / _KNEE
        excess = (far - known) / np.hypot(1, along)
        inside[outside] += _KNEE * np.arcsinh(along) + excess / np.sqrt(1 + (excess / bend) ** 2)
    return np.asarray(inside)


def unsoftened(u: Array, ranges: Ranges) -> Array:
    """The inverse of `softened`, held within the tails."""
    inside = u.clip(ranges.low, ranges.high)
    along = _KNEE * np.sinh(np.clip((u - inside) / _KNEE, -50, 50))
    return np.asarray((inside + along).clip(ranges.lowest, ranges.highest))


def _in_tail(distances: Array) -> int:
    """How many of those rising ones, after the bulk's last, come before the first leap."""
    repeats = np.diff(distances[1:], append=np.inf) == 0
    leaps = distances[1:] > np.where(repeats, _CODE_LEAP, _LEAP) * np.maximum(distances[:-1], BEND)
    return int(np.append(leaps, True).argmax())
