"""Encoders that change another's inputs, for training alone.

The change is linear in inputs that the model's encoder has. So it can go into the weights.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

from skprob._data.schema import Schema
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder, Inputs
from skprob._encoding.numeric import Ramps
from skprob._typing import Array


@dataclass
class DerivedEncoder(Encoder, ABC):
    plain: Encoder

    @classmethod
    def upon(cls, plain: Encoder, *own: Any) -> Self:
        parts = plain.numeric, plain.categories, plain.thin_columns, plain.thin_scales
        return cls(*parts, plain, *own)

    @property
    def n_dense(self) -> int:
        return self.plain.n_dense

    def table_centres(self) -> list[Array]:
        return self.plain.table_centres()

    def sources(self, schema: Schema) -> Array:
        return self.plain.sources(schema)

    def ramps(self) -> Ramps:
        return self.plain.ramps()

    def transform(self, table: Table, dtype: type) -> Inputs:
        return self._changed(self.plain.transform(table, dtype), table)

    def derived(self, inputs: Inputs, table: Table) -> Inputs:
        return self._changed(self.plain.derived(inputs, table), table)

    def unmixed(self, matrix: Array) -> Array:
        return self.plain.unmixed(self._absorbed(matrix))

    @abstractmethod
    def _changed(self, inputs: Inputs, table: Table) -> Inputs:
        """Its inputs, given the `plain` encoder's."""

    @abstractmethod
    def _absorbed(self, matrix: Array) -> Array:
        """A first layer's matrix, with that change in its weights."""
