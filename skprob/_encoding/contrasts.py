"""Inputs that magnify the contrasts between correlated columns. They serve training alone.

Where columns move together, their differences are small, and so need large weights of opposite
signs. Gradient steps are slow to find those, and decay wears them down.
"""

from dataclasses import dataclass

import numpy as np

from skprob._data.schema import Schema
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder, Inputs
from skprob._typing import Array

_MOST_COLUMNS = 256  # The work grows with their cube.
_NIL, _FLOOR, _FAINT = 1e-9, 1e-3, 0.1  # variances of a direction, where a column's is 1
_LEAST_GAIN, _LEAST_ERRORS = 0.05, 4.0  # beyond chance: of what is left, and in standard errors


@dataclass
class ContrastEncoder(Encoder):
    """With the `plain` encoder's dense inputs multiplied by a square matrix."""

    plain: Encoder
    mixing: Array

    @classmethod
    def of(cls, encoder: Encoder, x: Array) -> "ContrastEncoder":
        """From some rows `x` of its standardised numbers, which it whitens halfway.

        Wholly white inputs would be mostly noise. These are each still chiefly their own column.
        """
        variances, directions = np.linalg.eigh(x.T @ x / len(x))
        root = directions * (variances + _FLOOR) ** -0.25 @ directions.T
        mixing, spreads = np.eye(encoder.n_dense), (x @ root).std(axis=0)
        mixing[: len(root), : len(root)] = root / np.where(spreads > _FAINT, spreads, 1)
        parts = encoder.numeric, encoder.categories, encoder.thin_columns, encoder.thin_scales
        return cls(*parts, encoder, mixing)

    @property
    def n_dense(self) -> int:
        return self.plain.n_dense

    def sources(self, schema: Schema) -> Array:
        return self.plain.sources(schema)

    def transform(self, table: Table, dtype: type) -> Inputs:
        return self._mixed(self.plain.transform(table, dtype))

    def derived(self, inputs: Inputs, table: Table) -> Inputs:
        return self._mixed(self.plain.derived(inputs, table))

    def unmixed(self, matrix: Array) -> Array:
        """The first layer's matrix that does the same with the `plain` encoder's inputs."""
        dense, rest = np.split(matrix, [self.n_dense])
        return np.vstack([self.mixing @ dense, rest])

    def _mixed(self, inputs: Inputs) -> Inputs:
        return inputs._replace(dense=inputs.dense @ self.mixing.astype(inputs.dense.dtype))


def contrasts_tell(x: Array, targets: Array) -> bool:
    """Whether some target's least squares gains from the directions in which `x` barely varies."""
    (n, d), y = x.shape, targets - targets.mean(axis=0)
    if not 1 < d <= min(_MOST_COLUMNS, n - 2):
        return False
    variances, directions = np.linalg.eigh(x.T @ x / n)
    explained = (directions.T @ (x.T @ y)) ** 2 / (n * np.maximum(variances, _NIL)[:, None])
    by_chance = np.maximum(np.sum(y**2, axis=0) - explained.sum(axis=0), 0) / (n - d - 1)
    faint = explained[(variances > _NIL) & (variances < _FAINT)]
    least = len(faint) + max(_LEAST_GAIN * n, _LEAST_ERRORS * (2 * len(faint)) ** 0.5)
    return bool((faint.sum(axis=0) > least * by_chance).any())
