"""Tables of any library, as one of the few containers that the rest of the code reads."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array


def as_frame_or_matrix(X: Any) -> Any:
    """X as a pandas DataFrame, a numeric array or a CSR matrix, sharing its memory if it can."""
    if hasattr(X, "get_columns"):  # polars, whose own conversion needs pyarrow
        X = pd.DataFrame({c.name: _from_polars(c) for c in X.get_columns()}, copy=False)
    elif hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        if 0 in X.shape:
            raise ValueError(f"X has shape {X.shape}. It needs at least one row and one column.")
        return X if integer_names(X) else _with_text_names(X)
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


def integer_names(X: Any) -> list[int] | None:
    named = isinstance(X, pd.DataFrame) and X.columns.inferred_type == "integer"
    return X.columns.tolist() if named else None
