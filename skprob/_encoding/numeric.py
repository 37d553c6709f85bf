"""Encoding of numeric columns: robust scaling, gap indicators and piecewise-linear ramps."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skprob._data.table import Table
from skprob._encoding.knots import Knots
from skprob._encoding.softening import BEND, Ranges, softened
from skprob._encoding.voids import depth_in, find_voids
from skprob._typing import Array

FARTHEST = 1e9  # spreads from the median; keeps products finite in float32
_ROUNDING = 1e-13  # of a value, within which a computed column, such as a tax rate, does not vary
_SAME = 0.01  # of the least step between codes, as scaled ones may have been rounded


class _Column(NamedTuple):
    median: float
    spread: float
    lowest: float
    low: float
    high: float
    highest: float
    mean: float
    std: float
    gap_rate: float
    knots: Array
    ramp_means: Array
    voids: Array
    codes: Array = np.zeros(0)


class Ramps(NamedTuple):
    """Inputs that each rise from 0 to 1 between two values of a column."""

    columns: Array  # of the table
    ends: Array  # (ramps, 2)
    means: Array


@dataclass
class NumericEncoder:
    """Maps each column to u = soften((x − median) / spread), with gaps at the median.

    Softening leaves u as it is from `low` to `high`, so a straight effect stays straight. Its tails
    reach on to `lowest` and `highest`.

    The dense inputs are u standardised, then a centred indicator for each column that had gaps,
    then a depth for each that has voids. A column with three or more knots also gives a position
    among them, for its ramps. In one that has `codes`, any other value is a gap.
    """

    columns: Array
    soften: bool
    median: Array
    spread: Array
    lowest: Array
    low: Array
    high: Array
    highest: Array
    mean: Array
    std: Array
    gap_rate: Array
    knots: list[Array]
    ramp_means: list[Array]
    voids: list[Array]
    codes: list[Array]
    bend: float = BEND

    @classmethod
    def fit(cls, table: Table, columns: Array, n_bins: int, soften: bool) -> "NumericEncoder":
        """Learn the encoding, dropping the columns that are empty or constant."""
        found: dict[int, _Column] = {}
        size = max(1, 2**21 // table.n_rows)
        for start in range(0, len(columns), size):
            block = columns[start : start + size]
            for j, x in zip(block, table.dense(block, table.exact_type), strict=True):
                x.sort()
                if column := _describe(x.astype(np.float64, copy=False), n_bins, soften):
                    found[j] = column
        fields: dict[str, Any] = {
            name: [getattr(column, name) for column in found.values()] for name in _Column._fields
        }
        for name in ("median", "spread", *Ranges._fields, "mean", "std", "gap_rate"):
            fields[name] = np.array(fields[name])
        return cls(np.array(list(found), dtype=np.int64), soften, **fields)

    @cached_property
    def ramped(self) -> list[int]:
        """Which of the kept columns have ramps."""
        return [j for j, knots in enumerate(self.knots) if len(knots)]

    @cached_property
    def gapped(self) -> Array:
        """Which of the kept columns have an indicator."""
        return np.flatnonzero(self.gap_rate)

    @cached_property
    def voided(self) -> list[int]:
        """Which of the kept columns have voids."""
        return [j for j, voids in enumerate(self.voids) if len(voids)]

    @cached_property
    def coded(self) -> list[int]:
        """Which of the kept columns have codes."""
        return [j for j, codes in enumerate(self.codes) if len(codes)]

    @cached_property
    def _knots(self) -> Knots:
        return Knots(self.knots)

    @property
    def n_dense(self) -> int:
        return len(self.columns) + len(self.gapped) + len(self.voided)

    def ramps(self) -> Ramps:
        ends = [np.column_stack([knots[:-1], knots[1:]]) for knots in self.knots]
        columns = self.columns.repeat([len(each) for each in ends])
        return Ramps(
            columns, np.vstack([np.zeros((0, 2)), *ends]), np.hstack([[], *self.ramp_means])
        )

    def ranges(self, at: Array | slice) -> Ranges:
        return Ranges(self.lowest[at], self.low[at], self.high[at], self.highest[at])

    def only(self, kept: Array) -> "NumericEncoder":
        """For those of the columns that are at these positions."""
        fields = {name: getattr(self, name) for name in ("columns", *_Column._fields)}
        for name, each in fields.items():
            fields[name] = [each[j] for j in kept] if isinstance(each, list) else each[kept]
        return replace(self, **fields)

    def with_knots(self, knots: list[Array], table: Table) -> "NumericEncoder":
        ramped = np.flatnonzero([len(each) for each in knots])
        means = [each[:0] for each in knots]
        for j, u in zip(ramped, self.only(ramped).filled(table), strict=True):
            means[j] = _ramp_means(np.sort(u), knots[j])
        return replace(self, knots=knots, ramp_means=means)

    def rebinned(self, table: Table, n_bins: int) -> "NumericEncoder":
        other = NumericEncoder.fit(table, self.columns, n_bins, self.soften)
        return replace(self, knots=other.knots, ramp_means=other.ramp_means)

    def filled(self, table: Table) -> Array:
        """u (columns, rows), in which the knots are given."""
        return self._softened(np.nan_to_num(self.scaled(table)).T).T

    def scaled(self, table: Table) -> Array:
        """The kept columns (columns, rows), in spreads from their medians, with gaps as NaN."""
        return _scaled(self._read(table, np.float64), self.median[:, None], self.spread[:, None])

    def gaps(self, table: Table) -> Array:
        """A mask (columns, rows) of those in the kept columns."""
        return np.asarray(np.isnan(self._read(table, table.exact_type)))

    def new_gaps(self, table: Table) -> Array:
        """Those of them that are in columns which had none in training."""
        return np.asarray(self.gaps(table) & (self.gap_rate == 0)[:, None])

    def new_codes(self, table: Table) -> list[Array]:
        """For each column that has codes, its values in the rows where they are none of those."""
        if not self.coded:
            return []
        coded = self.only(np.array(self.coded))
        x = table.dense(coded.columns)
        return list(map(np.compress, coded.gaps(table) & ~np.isnan(x), x))

    def standardised(self, scaled: Array) -> Array:
        """The dense inputs that scaled values (..., columns) give."""
        return np.asarray((self._softened(scaled) - self.mean) / self.std)

    def encode(self, u: Array, dense: Array, positions: Array) -> None:
        """Use up `scaled` values to write `dense` inputs and `positions` (rows, ramped ones)."""
        gaps, d = np.isnan(u), len(self.columns)
        u[gaps] = 0
        u = self._softened(u.T).T
        if self.ramped:
            self._knots.locate(u, positions)
        if len(gapped := self.gapped):
            dense[:, d : d + len(gapped)] = gaps[gapped].T - self.gap_rate[gapped]
        for place, j in enumerate(self.voided, start=d + len(gapped)):
            dense[:, place] = depth_in(self.voids[j], u[j])
        u -= self.mean[:, None]
        u /= self.std[:, None]
        dense[:, :d] = u.T

    def _read(self, table: Table, dtype: type) -> Array:
        x = table.dense(self.columns, dtype)
        for j in self.coded:
            codes = self.codes[j]
            misses = np.abs(x[j] - codes[nearest(codes, x[j])])
            x[j, misses > _SAME * np.diff(codes).min()] = np.nan
        return x

    def _softened(self, scaled: Array) -> Array:
        return softened(scaled, self.ranges(slice(None)), self.bend) if self.soften else scaled


def nearest(ordered: Array, x: Array) -> Array:
    """The place of the value that is closest to each x."""
    return np.searchsorted(ordered[:-1] / 2 + ordered[1:] / 2, x)


def _scaled(x: Array, median: Any, spread: Any) -> Array:
    """It writes over `x`."""
    with np.errstate(over="ignore"):
        x -= median
        x /= spread
    return np.asarray(x.clip(-FARTHEST, FARTHEST, out=x))


def _describe(ordered: Array, n_bins: int, soften: bool) -> _Column | None:
    """What there is to know of one sorted column, which is used up; None if it tells nothing."""
    x = ordered[: ordered.searchsorted(np.nan)]
    gap_rate = 1 - len(x) / len(ordered)
    if len(x) == 0:
        return None
    middle = x[len(x) // 2]
    rounding = min(_ROUNDING * abs(middle), 0.5)  # Whole numbers, however large, are exact.
    x[x.searchsorted(middle - rounding) : x.searchsorted(middle + rounding, "right")] = middle
    if x[0] == x[-1] and gap_rate == 0:
        return None
    low, lower, median, upper, high = _quantiles(x, np.array([0.01, 0.25, 0.5, 0.75, 0.99]))
    spread = (upper - lower) / 1.35
    if high / 6 - low / 6 > spread:  # Otherwise no standard deviation between them is thrice that.
        spread = max(spread, _std(x.clip(low, high)) / 3)
    spread = spread or _std(x) or 1.0
    u = _scaled(x, median, spread)
    ranges = Ranges.of(u, np.abs(_quantiles(u, np.array([0.05, 0.95]))).max())
    u = softened(u, ranges, BEND) if soften else u
    knots = _knots(u, n_bins)
    filled = np.append(u, np.zeros(len(ordered) - len(x))) if gap_rate else u
    # Unsoftened, one wild value would set the standard deviation and flatten all the rest.
    mean, std = _moments(filled if soften or -30 <= u[0] <= u[-1] <= 30 else filled.clip(-30, 30))
    voids = find_voids(u) if soften else np.zeros((0, 2))
    means = _ramp_means(filled, knots)
    return _Column(median, spread, *ranges, mean, std or 1.0, gap_rate, knots, means, voids)


def _quantiles(ordered: Array, levels: Array) -> Array:
    """The observed values nearest to the quantiles, leaning inward."""
    places = levels * (len(ordered) - 1)
    return ordered[np.where(levels < 0.5, np.ceil(places), np.floor(places)).astype(int)]


def _std(ordered: Array) -> float:
    """A standard deviation that neither overflows nor underflows."""
    span = ordered[-1] / 2 - ordered[0] / 2
    if not span:
        return 0.0
    shares = ordered * 0.5
    shares -= shares[len(shares) // 2]
    shares /= span
    return float(span * _moments(shares)[1] * 2)


def _moments(u: Array) -> tuple[float, float]:
    """The mean and standard deviation of values whose median is zero, so that little cancels."""
    mean = u.mean()
    return mean, math.sqrt(max(u @ u / len(u) - mean**2, 0))


def _knots(ordered: Array, n_bins: int) -> Array:
    """Quantiles, in which a much-repeated value takes one bin and leaves the rest to others."""
    if n_bins < 2:
        return ordered[:0]
    distinct, counts = np.unique(ordered, return_counts=True)
    if len(distinct) > n_bins + 1:
        for _ in range(4):
            counts = np.minimum(counts, max(counts.sum() // n_bins, 1))
        distinct = np.unique(_quantiles(distinct.repeat(counts), np.linspace(0, 1, n_bins + 1)))
    return distinct if len(distinct) > 2 else distinct[:0]


def _ramp_means(u: Array, knots: Array) -> Array:
    """The mean of each ramp, which rises from 0 at one knot to 1 at the next."""
    if not len(knots):
        return knots
    share, whole = np.modf(np.interp(u, knots, np.arange(len(knots))))
    bins = whole.astype(int)
    above = len(u) - np.cumsum(np.bincount(bins, minlength=len(knots)))
    return (above + np.bincount(bins, share, len(knots)))[:-1] / len(u)
