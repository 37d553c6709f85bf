"""A family's encoding as a table, so that compiled code can put a node at any value of y.

The table runs over t = asinh((u − centre) / spread), where u is y, log y or logit y as the support
has no end, one or two. Tails that fall as a power of y fall exponentially in t. Counts keep u = y.
"""

import math

import numpy as np
from scipy.special import expit

from skprob._jit import in_place
from skprob._typing import Array, Sides
from skprob.families.base import Family

REACH = 30.0  # of |t| in quadrature. The table goes a little further.
_PER_UNIT = 128
_T = np.arange(-31 * _PER_UNIT, 31 * _PER_UNIT + 1) / _PER_UNIT
# Floats resolve y this far, in u, from the centre and toward an end that is not zero. Beyond, the
# logarithms that an encoding is made of are straight lines.
_FAR, _NEAR_AN_END = 100.0, 20.0


class Chart:
    """Positions for a family's values: t, or for counts their distance from the least."""

    def __init__(self, family: Family, typical: Array) -> None:
        self.family, support = family, family.support
        self.counts = support.integer
        if self.counts:
            self.ends = -np.inf, np.inf
            self.centre, self.spread = support.lower if support.lower > -np.inf else 0.0, 1.0
        else:
            self.ends = support.lower, support.upper
            u = self._unbounded(typical[(typical > support.lower) & (typical < support.upper)])
            low, self.centre, high = np.quantile(u if len(u) else [0.0], [0.1, 0.5, 0.9])
            self.spread = high - low or np.abs(u - self.centre).max(initial=0) or 1.0

    def _unbounded(self, y: Array) -> Array:
        lower, upper = self.ends
        if np.isinf(self.ends).all():
            return y
        with np.errstate(divide="ignore", invalid="ignore"):
            above = np.log(y - lower) if lower > -np.inf else np.zeros(y.shape)
            return above - (np.log(upper - y) if upper < np.inf else 0.0)

    def _bounded(self, u: Array) -> tuple[Array, Array]:
        """y, and log dy/du."""
        lower, upper = self.ends
        if np.isinf(self.ends).all():
            return u, np.zeros(len(u))
        if np.isfinite(self.ends).all():
            return lower + (upper - lower) * expit(u), np.log(
                (upper - lower) * expit(u) * expit(-u)
            )
        return (lower + np.exp(u), u) if lower > -np.inf else (upper - np.exp(-u), -u)

    def _resolved(self) -> tuple[float, float]:
        """The range of u in which to ask the family."""
        lower, upper = self.ends
        if np.isinf(self.ends).all():
            return -np.inf, np.inf
        first = -_NEAR_AN_END if 0 < abs(lower) < np.inf else self.centre - _FAR
        return first, _NEAR_AN_END if 0 < abs(upper) < np.inf else self.centre + _FAR

    def positions(self, start: Array, stop: Array) -> tuple[Array, Array]:
        """Of the first and last value in (start, stop]; an open end stays infinite."""
        if self.counts:
            return np.floor(start) + 1 - self.centre, stop - self.centre
        ends = np.array([start, stop])
        t = np.clip(np.arcsinh((self._unbounded(ends) - self.centre) / self.spread), -REACH, REACH)
        first, last = np.where(np.isinf(ends), ends, t)
        return first, last

    def entries(self, y: Array) -> Array:
        """For each value: its encoded columns, and what to add to −loss to get its log_prob."""
        return np.column_stack([self.family.encode(y), -self.family.log_jacobian(y)])

    def table(self) -> Array:
        """`entries` along t, with a density made one of t."""
        u = self.centre + self.spread * np.sinh(_T)
        if self.counts:
            return self.entries(np.maximum(u, self.family.support.lower + 0.5))

        def at(u: Array) -> Array:
            y, log_slope = self._bounded(u)
            entries = self.entries(y)
            entries[:, -1] += log_slope
            return entries

        near = np.clip(u, *self._resolved())
        table = at(near)
        if (beyond := u != near).any():
            excess = (u - near)[beyond]
            rise = table[beyond] - at(near[beyond] - np.sign(excess))
            table[beyond] += rise * np.abs(excess)[:, None]
        table[:, -1] += np.log(self.spread * np.cosh(_T))
        return table

    def whole_columns(self) -> Array:
        """Which entries are whole numbers at every count, and so must be rounded."""
        entries = self.entries(self._bounded(self.centre + np.arange(64.0) * self.counts)[0])
        return self.counts & (entries == np.round(entries)).all(axis=0)

    def shifts(self, sides: Sides, n_rows: int) -> Array:
        """What each row's side values add to the encoded columns."""
        y = self._bounded(np.full(n_rows, self.centre))[0]
        return self.family._encoded(y, sides) - self.family.encode(self.family._per_unit(y, sides))


@in_place
def look_up(table: Array, t: float, entry: Array) -> None:
    """The cubic through the four entries around t, of a flattened table."""
    place = (t + 31.0) * _PER_UNIT
    cell = math.floor(place)
    f, width = place - cell, len(entry)
    outer, inner = f * (f - 1.0) / 6.0, (f + 1.0) * (f - 2.0) / 2.0
    for k in range(width):
        at = cell * width + k
        middle = table[at]
        entry[k] = (
            middle
            + outer * (2.0 - f) * (table[at - width] - middle)
            - inner * f * (table[at + width] - middle)
            + outer * (f + 1.0) * (table[at + 2 * width] - middle)
        )
