"""Read X: learn what its columns hold when fitting, and hold later tables to that."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from skprob._estimator import columns as col
from skprob._network.table import Labels, Table
from skprob._typing import Array


def as_frame_or_matrix(X: Any) -> Any:
    """X as a pandas DataFrame, a numeric array or a CSR matrix, sharing its memory if it can."""
    if hasattr(X, "get_columns"):  # polars, whose own conversion needs pyarrow
        X = pd.DataFrame({c.name: _from_polars(c) for c in X.get_columns()}, copy=False)
    elif hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        if 0 in X.shape:
            raise ValueError(f"X has shape {X.shape}. It needs at least one row and one column.")
        return X if _integer_names(X) else _with_text_names(X)
    if np.ma.isMaskedArray(X):
        return pd.DataFrame(X)
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "OSU":
        X = np.array(X, dtype=object)  # or NumPy would turn its numbers into text
    X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")
    return X if X.dtype.kind in "biuf" else pd.DataFrame(X)


def _with_text_names(X: pd.DataFrame) -> pd.DataFrame:
    """scikit-learn notices changed columns only if every name is a plain string."""
    X = X.copy(deep=False)
    X.columns = pd.Index([str(name) for name in X.columns], dtype=object)
    if X.columns.has_duplicates:
        raise ValueError(
            f"X has several columns named {X.columns[X.columns.duplicated()][0]!r}. Rename or "
            "drop all but one."
        )
    return X


def _from_polars(column: Any) -> pd.Series:
    values = pd.Series(column.to_numpy(), copy=False)
    return values.dt.tz_localize("UTC") if getattr(column.dtype, "time_zone", None) else values


@dataclass
class Schema:
    """What each column of X held in training."""

    kinds: list[str]
    numbered: list[int] | None  # a frame's integer column names, which scikit-learn ignores
    exposure: int | None
    calendar: bool

    @classmethod
    def fit(cls, X: Any, categorical: Any, exposure: Any, calendar: bool) -> "Schema":
        names = list(X.columns) if isinstance(X, pd.DataFrame) else list(range(X.shape[1]))
        by_dtype = isinstance(categorical, str)
        chosen = set() if by_dtype else _chosen(categorical, names)
        if isinstance(X, pd.DataFrame):
            kinds = [_role(X.iloc[:, j], j in chosen, by_dtype) for j in range(len(names))]
        else:
            kinds = [col.CODES if j in chosen else col.NUMBERS for j in range(len(names))]
        position = None if exposure is None else _find_exposure(exposure, names)
        return cls(kinds, _integer_names(X), position, calendar)

    def read(self, X: Any) -> tuple[Table, Array | None]:
        """The features, and the log of the exposure if there is one."""
        self._check_integer_names(X)
        if isinstance(X, pd.DataFrame) and all(map(_is_sparse, X.dtypes)):
            X = X.sparse.to_coo().tocsr()
        if not isinstance(X, pd.DataFrame):
            _refuse_infinity(X.data if sparse.issparse(X) else X, "X")
            if self.exposure is None and set(self.kinds) == {col.NUMBERS}:
                return Table(X.shape[0], X, []), None
            X = X if sparse.issparse(X) else pd.DataFrame(X, copy=False)

        features = [j for j in range(len(self.kinds)) if j != self.exposure]
        labels = [
            self._labels(_column(X, j), self.kinds[j])
            for j in features
            if self.kinds[j] in col.CATEGORICAL
        ]
        numeric = [j for j in features if self.kinds[j] not in (*col.CATEGORICAL, col.NOTHING)]
        if sparse.issparse(X) and all(self.kinds[j] == col.NUMBERS for j in numeric):
            numbers = X[:, numeric]
        else:
            numbers = [x for j in numeric for x in self._numbers(_column(X, j), self.kinds[j])]
        return Table(X.shape[0], numbers, labels), self._log_exposure(X)

    def is_probe(self, X: Any) -> bool:
        """Whether X is the one unnamed row of zeros by which MAPIE tests that a model is fitted."""
        is_one_row = isinstance(X, np.ndarray) and X.shape == (1, len(self.kinds))
        return is_one_row and not X.any()

    def blank_row(self) -> Array:
        """A row of zeros, with gaps where a zero has no meaning, and next to no exposure."""
        row = np.array([[np.nan if kind in col.NEVER_NUMBERS else 0.0 for kind in self.kinds]])
        if self.exposure is not None:
            row[0, self.exposure] = np.finfo(float).tiny
        return row

    def _numbers(self, column: pd.Series, kind: str) -> list[Array]:
        found = col.kind_of(column)
        if found == col.NOTHING:
            values = np.full(len(column), np.nan)
        elif kind == col.NUMBERS and found in (col.NUMBERS, col.CODES):
            values = col.as_numbers(column)
            _refuse_infinity(values, f"Column {column.name!r} of X")
        elif found == kind:
            values = col.as_seconds(column, kind)
        else:
            raise _changed(column, kind, found)
        dated = self.calendar and kind in (col.DATES, col.ZONED_DATES)
        return [values, *col.calendar(values)] if dated else [values]

    @staticmethod
    def _labels(column: pd.Series, kind: str) -> Labels:
        found = col.kind_of(column)
        if found != col.NOTHING and kind != col.MIXED and (found == col.TEXT) != (kind == col.TEXT):
            raise _changed(column, kind, found)
        return col.as_labels(column)

    def _log_exposure(self, X: Any) -> Array | None:
        if self.exposure is None:
            return None
        column = _column(X, self.exposure)
        exposure = self._numbers(column, col.NUMBERS)[0].astype(np.float64)
        if len(wrong := exposure[~(exposure > 0)]):
            raise ValueError(
                f"The exposure must be positive, but column {column.name!r} has {len(wrong)} "
                f"values that are not, such as {wrong[0]:.6g}. Drop those rows, and let the "
                "column reach the estimator unscaled."
            )
        return np.log(exposure)

    def _check_integer_names(self, X: Any) -> None:
        names = _integer_names(X)
        if names and self.numbered and names != self.numbered:
            raise ValueError(
                f"X has the columns {names[:10]}, but had {self.numbered[:10]} in training. "
                "Pass the same columns in the same order."
            )


def _role(column: pd.Series, chosen: bool, by_dtype: bool) -> str:
    """The kind that a column is read as from now on."""
    kind = col.kind_of(column)
    if kind == col.TEXT:
        labels = col.as_labels(column)
        col.warn_if_misread(labels, declared=chosen or col.is_category(column))
        return col.kind_of_text(labels)
    if kind == col.NOTHING:
        return kind
    if chosen or (by_dtype and (kind == col.CODES or col.is_category(column))):
        return col.CODES
    return col.NUMBERS if kind == col.CODES else kind


def _is_sparse(dtype: Any) -> bool:
    return isinstance(dtype, pd.SparseDtype) and dtype.kind in "biuf" and dtype.fill_value == 0


def _column(X: Any, j: int) -> pd.Series:
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, j]
    return pd.Series(X[:, [j]].toarray()[:, 0], name=j)


def _integer_names(X: Any) -> list[int] | None:
    named = isinstance(X, pd.DataFrame) and X.columns.inferred_type == "integer"
    return X.columns.tolist() if named else None


def _refuse_infinity(values: Array, label: str) -> None:
    if values.dtype.kind == "f" and (count := np.count_nonzero(np.isinf(values))):
        raise ValueError(
            f"{label} contains infinity in {count} places. Replace it with a finite number, or "
            "with NaN to mark a gap."
        )


def _changed(column: pd.Series, kind: str, found: str) -> ValueError:
    return ValueError(
        f"Column {column.name!r} should hold {kind}, as it did in training, but holds {found}, "
        f"such as {column.dropna().iloc[:1].tolist()[0]!r}. Convert it to {kind}."
    )


def _chosen(categorical: Any, names: list[Any]) -> set[int]:
    """The positions that a mask, a list of positions or a list of names picks."""
    picks = np.asarray([] if categorical is None else categorical)
    if picks.dtype == bool and picks.shape == (len(names),):
        return set(np.flatnonzero(picks).tolist())
    if picks.dtype.kind in "iu" and all(0 <= j < len(names) for j in picks.tolist()):
        return set(picks.tolist())
    if picks.dtype.kind not in "biu" and set(picks.tolist()) <= set(names):
        return {names.index(name) for name in picks.tolist()}
    raise ValueError(
        f"categorical_features={categorical!r} does not match X, whose {len(names)} columns are "
        f"{names[:10]}. Give names, positions, or one bool for each column."
    )


def _find_exposure(exposure: Any, names: list[Any]) -> int:
    if not isinstance(exposure, str):
        matches = [int(exposure) % len(names)] if -len(names) <= exposure < len(names) else []
    elif exposure in names:
        matches = [names.index(exposure)]
    else:
        matches = [j for j, name in enumerate(names) if str(name).endswith(f"__{exposure}")]
    if len(matches) != 1:
        raise ValueError(
            f"exposure={exposure!r} matches {len(matches)} of X's columns, {names[:10]}. Give "
            "one column's name or position. In a Pipeline, names need "
            "set_output(transform='pandas')."
        )
    return matches[0]
