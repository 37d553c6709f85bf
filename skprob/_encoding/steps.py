"""Steps: inputs that rise from 0 to 1 where a column is split. They serve training alone.

A pocket's input falls again at a second split. As two steps it would be the small difference of
large inputs, which is slow to learn. A gap lies at the median, but is in no pocket.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.linalg import block_diag

from skprob._data.schema import Schema
from skprob._data.table import Table
from skprob._encoding.derived import DerivedEncoder
from skprob._encoding.encoder import Encoder, Inputs
from skprob._encoding.numeric import Ramps
from skprob._encoding.trees import Split
from skprob._typing import Array

Mark = tuple[Split, ...]  # where an input rises and, if it does, where it falls


@dataclass
class SteppedEncoder(DerivedEncoder):
    """With the steps, standardised, after the other dense inputs."""

    steps: Ramps
    mixing: Array  # (steps, inputs)
    in_gaps: Array  # (gapped columns, inputs): what each one's indicator adds

    @classmethod
    def of(cls, encoder: Encoder, table: Table, marks: list[Mark]) -> "SteppedEncoder":
        """With an input for each of the `marks`, whose columns are the table's."""
        columns, *bounds = map(np.array, zip(*chain(*marks), strict=True))
        heights = _heights(encoder, table, columns, ends := np.column_stack(bounds))
        signs = block_diag(*([[1.0], [-1.0]][: len(mark)] for mark in marks))
        numeric, is_pocket = encoder.numeric.only(encoder.numeric.gapped), signs.sum(axis=0) == 0
        at_median = (numeric.columns[:, None] == columns) * rise(np.zeros(1), ends)
        in_gaps = -at_median @ signs * is_pocket
        scales = (heights @ signs + numeric.gaps(table).T @ in_gaps).std(axis=0)
        steps = Ramps(columns, ends, heights.mean(axis=0))
        return cls.upon(encoder, steps, signs / scales, in_gaps / scales)

    @property
    def n_dense(self) -> int:
        return self.plain.n_dense + self.mixing.shape[1]

    def sources(self, schema: Schema) -> Array:
        own = np.array(schema.numeric)[self.steps.columns[self.mixing.argmax(axis=0)]]
        return np.insert(self.plain.sources(schema), self.plain.n_dense, own)

    def ramps(self) -> Ramps:
        return Ramps(*map(np.concatenate, zip(self.steps, self.plain.ramps(), strict=True)))

    def _changed(self, inputs: Inputs, table: Table) -> Inputs:
        (columns, ends, means), dtype = self.steps, inputs.dense.dtype
        standardised = (_heights(self, table, columns, ends) - means) @ self.mixing
        standardised += inputs.dense[:, self._indicators] @ self.in_gaps
        return inputs._replace(
            dense=np.ascontiguousarray(np.hstack([inputs.dense, standardised], dtype=dtype))
        )

    def _absorbed(self, matrix: Array) -> Array:
        before, own, after = np.split(matrix, [self.plain.n_dense, self.n_dense])
        matrix = np.vstack([before, self.mixing @ own, after])
        matrix[self._indicators] += self.in_gaps @ own
        return matrix

    @property
    def _indicators(self) -> Array:
        """Their places among the dense inputs."""
        return len(self.numeric.columns) + np.arange(len(self.in_gaps))


def _heights(encoder: Encoder, table: Table, columns: Array, ends: Array) -> Array:
    """(rows, steps)"""
    numeric = encoder.numeric.only(np.searchsorted(encoder.numeric.columns, columns))
    return rise(numeric.filled(table).T, ends)


def rise(u: Array, ends: Array) -> Array:
    """The heights of ramps, each between two `ends` (ramps, 2), at values (..., ramps)."""
    low, high = ends.T
    return np.asarray((np.clip(u, low, high) - low) / (high - low))
