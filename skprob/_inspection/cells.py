"""New rows made of a table's own cells, in the table's own container and dtypes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from warnings import catch_warnings, simplefilter

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from skprob._data.frames import as_frame_or_matrix, as_pandas, collected, is_records
from skprob._typing import Array


class Cells:
    """A user's X. A pipeline may ask for its kind of frame, so it is never converted."""

    def __init__(self, X: Any, names: Sequence[str] = ()) -> None:
        self.readable = as_frame_or_matrix(X := collected(X), names)  # pandas, NumPy or CSR
        is_frame = hasattr(X, "columns") and not is_records(X)
        self.X = X if is_frame else self.readable
        self.n_rows, self.n_columns = self.readable.shape

    @property
    def names(self) -> list[Any]:
        X = self.X if isinstance(self.X, pd.DataFrame) else self.readable
        return list(getattr(X, "columns", [f"x{j}" for j in range(self.n_columns)]))

    def column(self, j: int) -> pd.Series:
        if isinstance(self.readable, pd.DataFrame):
            return self.readable.iloc[:, j]
        values = self.readable[:, [j]]
        return pd.Series((values.toarray() if sparse.issparse(values) else values)[:, 0])

    def twins(self, j: int) -> Array:
        """For each row, the first that has the same value in this column."""
        codes = pd.factorize(self.column(j))[0]
        _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
        return first[inverse]

    def mixed(self, rows: Array, donors: dict[int, Array] | None = None) -> Any:
        """These rows, with some columns taken from the rows of their `donors` instead."""
        X, donors = self.X, donors or {}
        if isinstance(X, pd.DataFrame):
            index, taken = pd.RangeIndex(len(rows)), {}
            for j, (_, column) in enumerate(X.items()):
                values = column.array.take(donors.get(j, rows))
                taken[j] = pd.Series(values, index, column.dtype, copy=False)
            table = pd.DataFrame(taken, copy=False)
            table.columns = X.columns
            return table
        if hasattr(X, "columns"):
            frame = nw.from_native(X, eager_only=True)
            columns = [frame[:, j][own] for j, own in donors.items()]
            return frame[rows].with_columns(columns).to_native()
        if sparse.issparse(X):
            kept = np.setdiff1d(np.arange(self.n_columns), list(donors))
            parts = [X[rows][:, kept], *(X[:, [j]][own] for j, own in donors.items())]
            return sparse.hstack(parts, format="csr")[:, np.argsort([*kept, *donors])]
        table = X[rows]
        for j, own in donors.items():
            table[:, j] = X[own, j]
        return table

    def above(self, other: "Cells") -> "Cells":
        """These rows and then the other's, which must have the same columns."""
        both = [self.X, other.X]
        if any(map(sparse.issparse, both)):
            return Cells(sparse.vstack([sparse.csr_array(each) for each in both], format="csr"))
        if all(isinstance(each, np.ndarray) for each in both):
            return Cells(np.vstack(both))
        if type(self.X) is type(other.X) and not isinstance(self.X, pd.DataFrame):
            first, second = (nw.from_native(each, eager_only=True) for each in both)
            if first.schema == second.schema:
                return Cells(nw.concat([first, second]).to_native())
        frames = [pd.DataFrame(as_pandas(each)) for each in both]
        with catch_warnings():  # about the dtype of a column that is all gaps in one of them
            simplefilter("ignore", FutureWarning)
            return Cells(pd.concat(frames, ignore_index=True))


@contextmanager
def made_up_rows() -> Iterator[None]:
    """Silence what a model says of a table's levels and gaps: it is not the user's table."""
    with catch_warnings():
        simplefilter("ignore", UserWarning)
        yield
