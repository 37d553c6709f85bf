"""New gaps, filled from the columns that go with theirs.

Training never showed the members what such a gap means. At its median, a column would be at odds
with those that it follows, and members that read their differences would go far astray.
"""

from dataclasses import dataclass

import numpy as np

from skprob._data.table import Table
from skprob._encoding.encoder import Inputs
from skprob._encoding.numeric import NumericEncoder
from skprob._encoding.softening import unsoftened
from skprob._typing import Array
from skprob.distributions._numerics import blocks

_MOST_COLUMNS, _CELLS = 256, 2**20
_RIDGE, _MOST_LEFT = 1e-6, 0.5  # of a column's variance


@dataclass(frozen=True)
class Filler:
    """A joint normal for the dense inputs of some numeric columns."""

    columns: Array  # among the encoder's
    centre: Array
    precision: Array
    filled: Array  # those of them that the others explain. The rest stay at their medians.

    @classmethod
    def of(cls, dense: Array, columns: Array) -> "Filler | None":
        """From some training rows; None if no column follows the others."""
        n, d = len(dense), len(columns)
        if not 1 < d <= min(_MOST_COLUMNS, n - 2):
            return None
        centre = dense[:, columns].mean(axis=0)
        x = dense[:, columns] - centre
        optimism = (n / (n - d)) ** 2  # A regression errs more on new rows than on its own.
        precision = np.linalg.inv(x.T @ x / n + _RIDGE * np.eye(d)) / optimism
        fills = 1 / precision.diagonal() < _MOST_LEFT * x.var(axis=0)
        return cls(columns, centre, precision, columns[fills]) if fills.any() else None

    def fill(self, numeric: NumericEncoder, table: Table, gaps: Array, inputs: Inputs) -> Array:
        """Write over the table's `inputs`, given its new `gaps` (columns, rows).

        Returns the share of each cell's variance that is lost with its row's other gaps.
        """
        lost, columns = np.zeros(gaps.shape), self.columns
        rows = np.flatnonzero(gaps[self.filled].any(axis=0))
        if not len(rows):
            return lost
        is_missing, scaled = gaps[columns][:, rows].T, numeric.scaled(table.take(rows))
        expected, left = self._given_the_rest(inputs.dense[rows][:, columns], is_missing)
        at, place = np.nonzero(is_missing & np.isin(columns, self.filled))
        j = columns[place]
        u, ranges = expected[at, place] * numeric.std[j] + numeric.mean[j], numeric.ranges(j)
        scaled[j, at] = unsoftened(u, ranges) if numeric.soften else u.clip(ranges.low, ranges.high)
        lost[j, rows[at]] = np.clip(left[at, place] - 1 / self.precision.diagonal()[place], 0, 1)
        dense, positions = inputs.dense[rows], inputs.positions[rows]
        numeric.encode(scaled, dense, positions[:, : len(numeric.ramped)])
        inputs.dense[rows], inputs.positions[rows] = dense, positions
        return lost

    def _given_the_rest(self, x: Array, is_missing: Array) -> tuple[Array, Array]:
        """The mean and variance (rows, columns) of each missing cell, given its row's others."""
        pulls = np.where(is_missing, 0, self.centre - x) @ self.precision
        moves, variances, counts = np.zeros(x.shape), np.zeros(x.shape), is_missing.sum(axis=1)
        for count in np.unique(counts):
            alike = np.flatnonzero(counts == count)
            for block in blocks(len(alike), _CELLS // count**2):
                rows = alike[block]
                own = np.nonzero(is_missing[rows])[1].reshape(len(rows), count)
                own = own[:1] if (own == own[0]).all() else own  # as after a failed join
                covariance = np.linalg.inv(self.precision[own[:, :, None], own[:, None]])
                cells = rows[:, None], own
                moves[cells] = np.einsum("rij,rj->ri", covariance, pulls[cells])
                variances[cells] = covariance.diagonal(axis1=1, axis2=2)
        return self.centre + moves, variances
