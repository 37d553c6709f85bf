"""Cells that the members cannot read: gaps in columns that had next to none, and unknown levels.

Each could hide any value. So it adds the variance of the known values' effects, less what other
columns tell of it, and an offset that keeps the total of such rows.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skprob._data.table import Table
from skprob._encoding.encoder import Encoder, Inputs
from skprob._encoding.filling import Filler
from skprob._typing import Array

_ENOUGH_GAPS = 15  # in a column. With more, real gaps are predicted better without added doubt.

Cells = dict[int, Array]  # each column's rows that have one


class Pairs(NamedTuple):
    """Gaps do more together than apart, as columns interact and can no longer fill each other."""

    columns: Array
    shift: Array  # (k,): for each pair of gaps in those, times the product of their sizes


@dataclass(frozen=True)
class Unknowns:
    """The arrays are (columns, k), with the columns counted as in `Encoder.widths`."""

    variances: Array  # of the location
    filler: Filler | None
    when_filled: Array | None  # the variances for a row's only gap, once it is filled
    unlearned: Array  # (columns,): from `unlearned_shares`
    offsets: Array | None = None  # from `with_offsets`, each as if it were its row's only one
    pairs: Pairs | None = None

    def cells(self, encoder: Encoder, table: Table) -> Cells:
        cells, gaps = Cells(), encoder.numeric.gaps(table)
        if gaps.any():
            numbers = np.flatnonzero(gaps.any(axis=1) * self.unlearned[: len(gaps)])
            cells = {int(j): np.flatnonzero(gaps[j]) for j in numbers}
        for j, levels in enumerate(encoder.categories):
            if len(rows := levels.unknown_rows(table.labels[j])):
                cells[len(gaps) + j] = np.asarray(rows)
        return cells

    def allow_for(
        self, cells: Cells, encoder: Encoder, table: Table, inputs: Inputs
    ) -> tuple[Array, Array]:
        """Fill new gaps in the table's `inputs`, as far as other columns tell.

        Returns what the cells still add (rows, k) to the location's variance, and to the outputs.
        """
        variance, added = np.zeros((2, table.n_rows, self.variances.shape[1]))
        sizes, filled = np.zeros(table.n_rows), self._fill(cells, encoder, table, inputs)
        for j, rows in cells.items():
            own = filled.get(j, self.unlearned[j] * self.variances[j])
            variance[rows] += own
            if self.offsets is not None:
                added[rows] += self.offsets[j]
            if self.pairs and j in self.pairs.columns:
                size = np.sqrt(own.sum(axis=-1))
                added[rows] += np.outer(size * sizes[rows], self.pairs.shift)
                sizes[rows] += size
        return variance, added

    def after(self, earlier: "Unknowns", shares: list[int], are_new: bool) -> "Unknowns":
        """With an earlier fit's, by those `shares`. A stream keeps that one's offsets."""
        variances = np.average([earlier.variances, self.variances], 0, shares)
        when_filled = self.when_filled
        if when_filled is not None and earlier.when_filled is not None:
            when_filled = np.average([earlier.when_filled, when_filled], 0, shares)
        offsets, pairs = (earlier.offsets, earlier.pairs) if are_new else (None, None)
        return Unknowns(variances, self.filler, when_filled, self.unlearned, offsets, pairs)

    def faded(self, kept: float, encoder: Encoder) -> "Unknowns":
        """With a share of the gaps' offsets, as a stream's members go on to learn those totals."""
        if self.offsets is None:
            return self
        is_number = np.arange(len(self.offsets)) < len(encoder.numeric.columns)
        offsets = self.offsets * np.where(is_number, kept, 1)[:, None]
        pairs = self.pairs and self.pairs._replace(shift=kept * self.pairs.shift)
        return replace(self, offsets=offsets, pairs=pairs)

    def _fill(
        self, cells: Cells, encoder: Encoder, table: Table, inputs: Inputs
    ) -> dict[int, Array]:
        """For each column whose gaps it fills, the variance (gaps, k) that they keep."""
        filler, numeric = self.filler, encoder.numeric
        if not filler or self.when_filled is None:
            return {}
        if not (own := [j for j in cells.keys() & set(filler.filled) if not numeric.gap_rate[j]]):
            return {}
        lost = filler.fill(numeric, table, numeric.new_gaps(table), inputs)
        return {j: self.when_filled[j] + lost[j, cells[j], None] * self.variances[j] for j in own}


def unlearned_shares(encoder: Encoder, n_rows: int) -> Array:
    """Of each column's variance, as far as so many training rows had too few gaps to show it."""
    n_gaps = np.append(encoder.numeric.gap_rate * n_rows, np.zeros(len(encoder.categories)))
    return np.asarray(np.maximum(1 - n_gaps / _ENOUGH_GAPS, 0) ** 2)
