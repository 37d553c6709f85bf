"""Cells that the members cannot read: gaps in columns that had next to none, and unknown levels.

Each could hide any value. So it adds the variance of the known values' effects, less what other
columns tell of it, and an offset that keeps the total of such rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from skprob._data.table import Table
from skprob._encoding.encoder import Encoder, Inputs
from skprob._encoding.filling import Filler
from skprob._typing import Array

_ENOUGH_GAPS = 15  # in a column. With more, real gaps are predicted better without added doubt.

Cells = dict[int, Array]  # each column's rows that have one


@dataclass(frozen=True)
class Unknowns:
    """The arrays are (columns, k), with the columns counted as in `Encoder.widths`."""

    n_rows: int  # that the members trained on
    variances: Array  # of the location
    filler: Filler | None
    when_filled: Array | None  # the variances for a row's only gap, once it is filled
    offsets: Array | None = None  # from `with_offsets`, each as if it were its row's only one
    together: Array | None = None  # (k,): what those lack in a row with all the gaps

    def unlearned(self, encoder: Encoder) -> Array:
        """For each number, the share of a gap's variance that training had too few gaps to show."""
        n_gaps = encoder.numeric.gap_rate * self.n_rows
        return np.asarray(np.maximum(1 - n_gaps / _ENOUGH_GAPS, 0) ** 2)

    def cells(self, encoder: Encoder, table: Table) -> Cells:
        cells, gaps = Cells(), encoder.numeric.gaps(table)
        if gaps.any():
            numbers = np.flatnonzero(gaps.any(axis=1) * self.unlearned(encoder))
            cells = {int(j): np.flatnonzero(gaps[j]) for j in numbers}
        for j, levels in enumerate(encoder.categories):
            if len(rows := levels.unknown_rows(table.labels[j])):
                cells[len(gaps) + j] = np.asarray(rows)
        return cells

    def fill(self, cells: Cells, encoder: Encoder, table: Table, inputs: Inputs) -> Array:
        """Fill new gaps in the table's `inputs`, as far as other columns tell.

        Returns the variance (rows, k) that the cells still add to the location.
        """
        numeric, variance = encoder.numeric, np.zeros((table.n_rows, self.variances.shape[1]))
        shares = np.append(self.unlearned(encoder), np.ones(len(encoder.categories)))
        if (filler := self.filler) and self.when_filled is not None:
            own = [j for j in filler.filled if j in cells and not numeric.gap_rate[j]]
            if own:
                new = numeric.new_gaps(table)
                lost = filler.fill(numeric, table, new, inputs)
                variance += new[own].T @ self.when_filled[own] + lost[own].T @ self.variances[own]
                shares[own] = 0
        return variance + _summed(self.variances * shares[:, None], cells, table.n_rows)

    def sizes(self, encoder: Encoder) -> Array:
        """For each number, how far a gap moves the location, if it is unknown."""
        unlearned = self.unlearned(encoder)
        return np.asarray(np.sqrt(self.variances[: len(unlearned)].sum(axis=1) * unlearned))

    def offsets_for(self, cells: Cells, encoder: Encoder, n_rows: int) -> Array:
        """What to add to the raw outputs (rows, k).

        Gaps do more together than apart, as columns interact and cannot fill each other. A row gets
        as much of that as it has of all pairs of gaps, which count by their sizes.
        """
        added = _summed(0 * self.variances if self.offsets is None else self.offsets, cells, n_rows)
        if self.together is not None and self.together.any():
            sizes = np.append(self.sizes(encoder), np.zeros(len(encoder.categories)))
            totals, squares = _summed(np.column_stack([sizes, sizes**2]), cells, n_rows).T
            if all_pairs := sizes.sum() ** 2 - np.sum(sizes**2):
                added += np.outer((totals**2 - squares) / all_pairs, self.together)
        return added

    def faded(self, kept: float, encoder: Encoder) -> "Unknowns":
        """With a share of the gaps' offsets, as a stream's members go on to learn those totals."""
        if self.offsets is None:
            return self
        is_number = np.arange(len(self.offsets)) < len(encoder.numeric.columns)
        offsets = self.offsets * np.where(is_number, kept, 1)[:, None]
        together = None if self.together is None else kept * self.together
        return replace(self, offsets=offsets, together=together)


def _summed(by_column: Array, cells: Cells, n_rows: int) -> Array:
    total = np.zeros((n_rows, by_column.shape[1]))
    for j, rows in cells.items():
        total[rows] += by_column[j]
    return total
