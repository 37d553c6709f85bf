"""Steps: inputs that rise from 0 to 1 where a tree split a column. They serve training alone."""

from dataclasses import dataclass

import numpy as np

from skprob._data.schema import Schema
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder, Inputs
from skprob._encoding.numeric import Ramps
from skprob._typing import Array


@dataclass
class SteppedEncoder(Encoder):
    """With the steps, standardised, after the other dense inputs."""

    plain: Encoder
    steps: Ramps
    scales: Array

    @classmethod
    def of(cls, encoder: Encoder, table: Table, columns: Array, ends: Array) -> "SteppedEncoder":
        """For steps in these of the table's `columns`, each between two `ends` (steps, 2)."""
        heights = _heights(encoder, table, columns, ends)
        steps = Ramps(columns, ends, heights.mean(axis=0))
        parts = encoder.numeric, encoder.categories, encoder.thin_columns, encoder.thin_scales
        return cls(*parts, encoder, steps, heights.std(axis=0))

    @property
    def n_dense(self) -> int:
        return self.plain.n_dense + len(self.scales)

    def sources(self, schema: Schema) -> Array:
        own = np.array(schema.numeric)[self.steps.columns]
        return np.insert(self.plain.sources(schema), self.plain.n_dense, own)

    def transform(self, table: Table, dtype: type) -> Inputs:
        return self.derived(self.plain.transform(table, dtype), table)

    def derived(self, inputs: Inputs, table: Table) -> Inputs:
        (columns, ends, means), dtype = self.steps, inputs.dense.dtype
        standardised = (_heights(self, table, columns, ends) - means) / self.scales
        return inputs._replace(
            dense=np.ascontiguousarray(np.hstack([inputs.dense, standardised], dtype=dtype))
        )


def _heights(encoder: Encoder, table: Table, columns: Array, ends: Array) -> Array:
    """(rows, steps)"""
    numeric = encoder.numeric.only(np.searchsorted(encoder.numeric.columns, columns))
    return rise(numeric.filled(table).T, ends)


def rise(u: Array, ends: Array) -> Array:
    """The heights of ramps, each between two `ends` (ramps, 2), at values (..., ramps)."""
    low, high = ends.T
    return np.asarray((np.clip(u, low, high) - low) / (high - low))
