"""From a table to the network's inputs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skprob._data.schema import Schema
from skprob._data.table import Table
from skprob._encoding.levels import LevelEncoder
from skprob._encoding.numeric import NumericEncoder, Ramps
from skprob._typing import Array, FloatMatrix, Floats, Indices, Ints

_SAMPLE = 200_000  # rows that set the scales and knots
_CHUNK = 60_000  # cells converted at a time. A power of two would crowd few lines of the cache.
_BIN_BUDGET = 512  # A step costs in proportion to the bins of all columns.
_THIN, _MANY_THIN = 0.1, 128  # Many columns with under this share of non-zeros stay sparse.
_NO_STARTS, _NO_COLUMNS = np.zeros(0, np.int64), np.zeros(0, np.int32)


class Inputs(NamedTuple):
    """Encoded rows, in the three blocks that the first layer treats differently."""

    dense: FloatMatrix  # (n, d): multiplied
    positions: FloatMatrix  # (n, tables): looked up, between two entries if fractional
    sparse_starts: Ints  # the rest is a CSR matrix, of which a step touches only what it uses
    sparse_columns: Indices
    sparse_values: Floats

    def sparse_block(self, n_columns: int) -> Any:
        """As SciPy's CSR matrix, for an encoder that has sparse inputs."""
        parts = self.sparse_values, self.sparse_columns, self.sparse_starts
        return sparse.csr_array(parts, (len(self.dense), n_columns))


@dataclass
class Encoder:
    """Stores one or two numbers a cell, and leaves their expansion to the first layer.

    The encoding depends on the values alone, so a sparse matrix and its dense copy share it.
    """

    numeric: NumericEncoder
    categories: list[LevelEncoder]
    thin_columns: Array
    thin_scales: Array

    @classmethod
    def fit(cls, table: Table, n_bins: int | None, *, soften: bool, whole: bool) -> "Encoder":
        """Learn the encoding; if `whole`, from every row and keeping every level."""
        sample = table if whole else sample_of(table)
        thin = np.zeros(table.n_numbers, bool)
        if table.n_numbers > _MANY_THIN:
            thin = sample.count_nonzero() < _THIN * sample.n_rows
        if thin.sum() > _MANY_THIN:
            gaps = sample.gaps()[: len(thin)] * thin  # Only a dense column can tell one from zero.
            most_gapped = np.argsort(-gaps, kind="stable")[:_MANY_THIN]
            thin[most_gapped[gaps[most_gapped] > 0]] = False
        thin &= thin.sum() > _MANY_THIN
        thin_columns, thin_scales = _typical_sizes(table, np.flatnonzero(thin))
        columns = np.flatnonzero(~thin)
        if n_bins is None:
            n_bins = _bins_for(table, columns, len(table.labels))
        return cls(
            NumericEncoder.fit(sample, columns, n_bins, soften),
            [LevelEncoder.fit(column, 1 if whole else 3) for column in table.labels],
            thin_columns,
            thin_scales,
        )

    @property
    def n_dense(self) -> int:
        return self.numeric.n_dense

    @cached_property
    def n_sparse(self) -> int:
        return len(self.thin_columns) + sum(len(c.levels) for c in self.categories if c.is_sparse)

    def without_ramps(self) -> "Encoder":
        none = [knots[:0] for knots in self.numeric.knots]
        return replace(self, numeric=replace(self.numeric, knots=none, ramp_means=none))

    def narrowed(self, kept: Array, table: Table, n_bins: int | None) -> "Encoder":
        """With only the columns at these positions, among the numeric ones and then the labels.

        Those may then have more bins.
        """
        first, unread = len(self.numeric.columns), LevelEncoder([], np.zeros(0))
        numeric = self.numeric.only(kept[kept < first])
        categories = [c if j in kept else unread for j, c in enumerate(self.categories, first)]
        if n_bins is None:
            n_bins = _bins_for(table, numeric.columns, int(np.count_nonzero(kept >= first)))
            numeric = numeric.rebinned(sample_of(table), n_bins)
        return replace(self, numeric=numeric, categories=categories)

    def widths(self) -> Array:
        """How many effects each numeric column has, if they are straight, and then each label."""
        of_labels = [max(len(each.levels) - 1, 0) for each in self.categories]
        return np.array([1] * len(self.numeric.columns) + of_labels, int)

    def table_centres(self) -> list[Array]:
        """For each table, ramps first, the training mean of each of its inputs."""
        ramps = [self.numeric.ramp_means[j] for j in self.numeric.ramped]
        return ramps + [c.shares / c.shares.sum() for c in self.categories if c.is_table]

    def sources(self, schema: Schema) -> Array:
        """The column of X that each input came from, in the order of the first layer's rows."""
        numeric, of_number = self.numeric, np.array(schema.numeric, np.int64)
        kept = of_number[numeric.columns]
        levels = list(zip(self.categories, schema.categorical, strict=True))
        return np.concatenate([
            kept, kept[numeric.gapped], kept[numeric.voided],
            *(np.full(len(numeric.ramp_means[j]), kept[j]) for j in numeric.ramped),
            *(np.full(len(each.levels), j) for each, j in levels if each.is_table),
            *(np.full(len(each.levels), j) for each, j in levels if each.is_sparse),
            of_number[self.thin_columns],
        ])  # fmt: skip

    def of_dates(self, schema: Schema) -> Array:
        """Which of the numeric columns are parts of a date."""
        return np.isin(schema.numeric, schema.dates)[self.numeric.columns]

    def of_held(self, schema: Schema) -> Array:
        """Which of them may not jump at a value, as that would break a constraint or a forecast."""
        is_constrained = np.isin(schema.numeric, list(schema.directions))[self.numeric.columns]
        return is_constrained | np.isin(self.numeric.columns, schema.times)

    def of_differences(self, schema: Schema) -> Array:
        """Which of the numeric columns are no column of X, but the difference between two."""
        return np.array(schema.numeric, int)[self.numeric.columns] >= len(schema.kinds)

    def hiding(self, table: Table, columns: Array) -> Table:
        """The table with a gap or a new level in all of some columns, counted as in `widths`."""
        numbers = self.numeric.columns
        table = table.with_gaps(numbers[columns[columns < len(numbers)]])
        return reduce(Table.with_new_level, columns[columns >= len(numbers)] - len(numbers), table)

    def warn_if_unfamiliar(self, table: Table) -> None:
        for levels, column in zip(self.categories, table.labels, strict=True):
            levels.warn_if_unfamiliar(column)

    def transform(self, table: Table, dtype: type) -> Inputs:
        n_dense, n_ramped = self.n_dense, len(self.numeric.ramped)
        dense: Array = np.empty((table.n_rows, n_dense), dtype)
        positions: Array = np.empty((table.n_rows, n_ramped + len(self._tabled)), dtype)
        for rows, part in table.chunks(max(1, _CHUNK // max(n_dense, len(self._tabled), 1))):
            self.numeric.encode(self.numeric.scaled(part), dense[rows], positions[rows, :n_ramped])
            if self._tabled:
                positions[rows, n_ramped:].T[:] = [
                    each.numbers(part.labels[j]) for j, each in self._tabled
                ]
        if not self.n_sparse:
            return Inputs(dense, positions, _NO_STARTS, _NO_COLUMNS, np.zeros(0, dtype))
        return Inputs(dense, positions, *self._sparse(table, dtype))

    def derived(self, inputs: Inputs, table: Table) -> Inputs:
        """Its inputs, given a plain encoder's for the same columns. Subclasses add to those."""
        return inputs

    def ramps(self) -> Ramps:
        """In the order of an `unmixed` matrix's rows."""
        return self.numeric.ramps()

    def unmixed(self, matrix: Array) -> Array:
        """The first layer's matrix that does the same with plain dense inputs, and `ramps`."""
        return matrix

    @cached_property
    def _tabled(self) -> list[tuple[int, LevelEncoder]]:
        return [(j, each) for j, each in enumerate(self.categories) if each.is_table]

    def _sparse(self, table: Table, dtype: type) -> tuple[Array, Array, Array]:
        pairs = zip(self.categories, table.labels, strict=True)
        blocks = [_one_hot(c.numbers(labels), len(c.levels)) for c, labels in pairs if c.is_sparse]
        if len(self.thin_columns):
            thin = table.sparse(self.thin_columns)
            thin.data /= self.thin_scales[thin.indices]
            limit = 10 if self.numeric.soften else 1e9
            np.clip(thin.data, -limit, limit, out=thin.data)
            blocks.append(thin)
        joined = sparse.hstack(blocks, format="csr")
        starts, columns = joined.indptr.astype(np.int64), joined.indices.astype(np.int32)
        return starts, columns, joined.data.astype(dtype)


def sample_of(table: Table) -> Table:
    """All the rows or, of a long table, always the same sample."""
    if table.n_rows <= _SAMPLE:
        return table
    return table.take(
        np.sort(np.random.default_rng(0).choice(table.n_rows, _SAMPLE, replace=False))
    )


def _bins_for(table: Table, columns: Array, n_labels: int) -> int:
    """At least 16 and as many as the rows can fill, within a budget for all columns together."""
    x = table.take(slice(None, None, math.ceil(table.n_rows / 500))).dense(columns)
    x.sort()
    has_ramps = np.count_nonzero(x[:, 1:] > x[:, :-1], axis=1) > 1
    n_features = max(has_ramps.sum() + n_labels, 1)
    return int(min(max(table.n_rows / n_features / 16, 16), _BIN_BUDGET / n_features, 128))


def _typical_sizes(table: Table, columns: Array) -> tuple[Array, Array]:
    """Those of the columns that are not all zero, and the median size of their non-zeros."""
    if not len(columns):
        return columns, np.zeros(0)
    block = abs(table.sparse(columns))
    counts = np.bincount(block.indices, minlength=len(columns))
    ordered = block.data[np.lexsort((block.data, block.indices))]
    middles = np.cumsum(counts) - 1 - counts // 2
    return columns[counts > 0], ordered[middles[counts > 0]]


def _one_hot(numbers: Array | list[int], n_levels: int) -> Any:
    codes = np.asarray(numbers, np.int32)
    known = codes < n_levels
    starts = np.append(0, np.cumsum(known))
    return sparse.csr_array((np.ones(starts[-1]), codes[known], starts), (len(codes), n_levels))
