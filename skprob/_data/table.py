"""A user's X once it is read: numbers and labels, whatever container they came in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skprob._typing import Array, Sides

Rows = slice | Array
Difference = tuple[int, int, float]  # one of a table's numbers, less another times a slope

_CELLS_TURNED = 2**14  # from rows into columns at a time, so that the rows stay in the cache


class Labels(NamedTuple):
    """A categorical column: row i holds ``levels[codes[i]]``, and a gap is the level None."""

    name: Any
    codes: Array
    levels: list[str | None]

    def counts(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.levels))

    def count_blank(self) -> int:
        """The rows with a gap, or with text that holds nothing."""
        counts = self.counts()
        return sum(counts[j] for j in np.flatnonzero(counts) if _is_blank(self.levels[j]))

    def with_blanks_as_gaps(self) -> "Labels":
        is_text = [not _is_blank(level) for level in self.levels]
        if is_text.count(False) == self.levels.count(None):
            return self
        levels = [*compress(self.levels, is_text), None]
        renumber = np.where(is_text, np.cumsum(is_text) - 1, len(levels) - 1).astype(np.int32)
        return Labels(self.name, renumber[self.codes], levels)

    def is_empty(self) -> bool:
        return _is_blank(self.levels[self.codes.item(0)]) and self.count_blank() == len(self.codes)


def _is_blank(level: str | None) -> bool:
    return not (level or "").strip()


@dataclass(frozen=True)
class Table:
    """Views of the caller's data, which is converted only a block at a time."""

    n_rows: int
    numbers: Any  # a matrix, a CSR matrix, or a list of columns
    labels: list[Labels]
    sides: Sides = field(default_factory=dict)

    @property
    def n_numbers(self) -> int:
        return len(self.numbers) if isinstance(self.numbers, list) else self.numbers.shape[1]

    @property
    def exact_type(self) -> type:
        """The narrowest float in which the numbers are what they are in float64."""
        return np.float32 if getattr(self.numbers, "dtype", None) == np.float32 else np.float64

    def take(self, rows: Rows) -> "Table":
        if isinstance(rows, slice) and range(self.n_rows)[rows] == range(self.n_rows):
            return self
        if isinstance(self.numbers, list):
            numbers = [column[rows] for column in self.numbers]
        else:
            numbers = self.numbers[rows]
        n_rows = len(range(self.n_rows)[rows]) if isinstance(rows, slice) else len(rows)
        labels = [Labels(column.name, column.codes[rows], column.levels) for column in self.labels]
        sides = {name: side[rows] for name, side in self.sides.items()}
        return Table(n_rows, numbers, labels, sides)

    def with_gaps(self, columns: Array) -> "Table":
        """With nothing but gaps in some numeric columns."""
        if isinstance(self.numbers, list):
            gaps, hidden = np.full(self.n_rows, np.nan), set(columns.tolist())
            numbers = [gaps if j in hidden else each for j, each in enumerate(self.numbers)]
            return replace(self, numbers=numbers)
        row = np.where(np.isin(np.arange(self.n_numbers), columns), np.nan, 0)
        added = sparse.csr_array(row[None])[np.zeros(self.n_rows, int)]
        return replace(self, numbers=added + self.numbers)

    def with_differences(self, differences: list[Difference]) -> "Table":
        """With those as further numbers."""
        if not differences:
            return self
        columns, others, slopes = map(np.array, zip(*differences, strict=True))
        with np.errstate(over="ignore"):
            added = self.dense(columns) - slopes[:, None] * self.dense(others)
        if sparse.issparse(self.numbers):
            return replace(self, numbers=sparse.hstack([self.numbers, added.T], format="csr"))
        own = self.numbers if isinstance(self.numbers, list) else self.numbers.T
        return replace(self, numbers=[*own, *added])

    def with_new_level(self, j: int) -> "Table":
        """With nothing but a level that no other table has, in one column of labels."""
        new = Labels(self.labels[j].name, np.zeros(self.n_rows, int), ["\0"])
        return replace(self, labels=[*self.labels[:j], new, *self.labels[j + 1 :]])

    def chunks(self, size: int) -> Iterator[tuple[slice, "Table"]]:
        for start in range(0, self.n_rows, size):
            rows = slice(start, start + size)
            yield rows, self.take(rows)

    def dense(self, columns: Array, dtype: type = np.float64) -> Array:
        """A new array (columns, rows) of the given numeric columns."""
        if isinstance(self.numbers, list):
            block: Array = np.array([self.numbers[j] for j in columns], dtype)
            return block.reshape(len(columns), self.n_rows)
        if sparse.issparse(self.numbers):
            return np.ascontiguousarray(self.numbers[:, columns].toarray().T, dtype)
        block = np.empty((len(columns), self.n_rows), dtype)
        size = max(_CELLS_TURNED // max(len(columns), 1), 1)
        for start in range(0, self.n_rows, size):
            block[:, start : start + size] = self.numbers[start : start + size].T[columns]
        return block

    def column(self, j: int) -> Array:
        """A new float64 array of one numeric column."""
        return np.asarray(self.dense(np.array([j]))[0])

    def sparse(self, columns: Array) -> Any:
        """A new float64 CSR matrix (rows, columns) of the given columns, with gaps as zeros."""
        if sparse.issparse(self.numbers):
            block = sparse.csr_array(self.numbers[:, columns], dtype=np.float64)
        else:
            size = max(1, 2**20 // max(len(columns), 1))
            parts = [sparse.csr_array(part.dense(columns).T) for _, part in self.chunks(size)]
            block = sparse.vstack(parts, format="csr")
        block.sum_duplicates()
        block.data[np.isnan(block.data)] = 0
        block.eliminate_zeros()
        return block

    def gaps(self) -> Array:
        """How many there are in each numeric column, and then in each column of labels."""
        blanks = [column.count_blank() for column in self.labels]
        return np.append(self._count(np.isnan), blanks).astype(np.int64)

    def empty_columns(self) -> list[int]:
        """Those that hold only gaps, counted as in `gaps`. The first row rules out most."""
        if isinstance(self.numbers, list):
            first = [column[0] for column in self.numbers]
        else:
            first = self.numbers[:1].toarray() if sparse.issparse(self.numbers) else self.numbers[0]
        suspects = np.isnan(first).nonzero()[-1].tolist()
        numbers = [j for j in suspects if np.isnan(self.column(j)).all()]
        return numbers + [j for j, c in enumerate(self.labels, self.n_numbers) if c.is_empty()]

    def varying(self, columns: Array) -> Array:
        """Which of these numeric columns hold values that differ by more than rounding."""
        if sparse.issparse(self.numbers):
            block = self.sparse(columns)
            low, high = (end(axis=0).toarray().ravel() for end in (block.min, block.max))
        else:
            low, high = (end.reduce(self.dense(columns), axis=1) for end in (np.fmin, np.fmax))
        return np.asarray(high - low > 1e-12 * np.abs(high))

    def count_nonzero(self) -> Array:
        """For each numeric column."""
        return self._count(np.asarray)

    def _count(self, mark: Callable[[Array], Array]) -> Array:
        """In each numeric column, the values for which `mark` is true. It must be false for 0."""
        if sparse.issparse(self.numbers):
            at = self.numbers.indices[mark(self.numbers.data) != 0]
            return np.bincount(at, minlength=self.n_numbers)
        if isinstance(self.numbers, list):
            return np.array([np.count_nonzero(mark(column)) for column in self.numbers], dtype=int)
        return np.count_nonzero(mark(self.numbers), axis=0)
