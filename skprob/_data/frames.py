"""Tables of any library, as one of the few containers that the rest of the code reads."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.utils import check_array


def collected(data: Any) -> Any:
    """A lazy frame's rows, in its library's own eager frame. Anything else is left as it is."""
    frame = nw.from_native(data, pass_through=True)
    return frame.collect().to_native() if isinstance(frame, nw.LazyFrame) else data


def as_pandas(data: Any) -> Any:
    """Any library's frame or series as pandas', with its names. Anything else is left as it is."""
    if isinstance(data, pd.DataFrame | pd.Series | np.ndarray):
        return data
    data = collected(data)
    found: Any = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(found, nw.Series):
        return _as_series(found)
    if not isinstance(found, nw.DataFrame):
        return data.to_pandas() if hasattr(data, "to_pandas") else data
    if found.implementation.is_polars():
        return pd.DataFrame({c.name: _as_series(c) for c in found.iter_columns()}, copy=False)
    frame = found.to_pandas()  # as a whole, since an Arrow table may hold an index
    for column in filter(_has_integers_and_gaps, found.iter_columns()):
        if column.name in frame:
            frame[column.name] = _as_series(column).array
    return frame


def as_frame_or_matrix(X: Any, names: Sequence[str] = ()) -> Any:
    """X as a pandas DataFrame, a numeric array or a CSR matrix, sharing its memory if it can.

    The keys of a list of dicts have no order, so they take that of the `names` from training,
    and a key that a row lacks is a gap.
    """
    X = _from_records(X, names) if is_records(X) else as_pandas(X)
    if isinstance(X, Mapping) and not hasattr(X, "shape"):
        raise ValueError("X is a dict. Pass [X] for one row, or pandas.DataFrame(X) for columns.")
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


def has_columns(X: Any, names: np.ndarray) -> bool:
    """Whether X is a pandas DataFrame with some rows, and just these columns in this order."""
    return isinstance(X, pd.DataFrame) and len(X) > 0 and X.columns.tolist() == names.tolist()


def is_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and len(X) > 0 and all(isinstance(r, Mapping) for r in X)


def _from_records(records: Sequence[Mapping], names: Sequence[str]) -> pd.DataFrame:
    frame = pd.DataFrame(list(map(dict, records)), dtype=object)  # No integer becomes a float.
    keys = {str(key): key for key in frame.columns}
    if not keys.keys() <= set(names):  # If there are names, scikit-learn will list the strangers.
        return frame
    return frame.reindex(columns=[keys.get(name, name) for name in names])


def _as_series(column: Any) -> pd.Series:
    if column.dtype == nw.Int128 or column.dtype.is_nested():  # NumPy has no column of these.
        return pd.Series(column.to_list(), name=column.name, dtype=object)
    if _has_integers_and_gaps(column):  # As floats, long codes would lose their last digits.
        values = column.fill_null(0).to_numpy(), column.is_null().to_numpy()
        return pd.Series(pd.arrays.IntegerArray(*values), name=column.name)
    if column.implementation.is_pyarrow() and column.dtype == nw.Categorical:
        return column.to_native().to_pandas().rename(column.name)  # narwhals would lose the order.
    if not column.implementation.is_polars():
        return column.to_pandas()
    # polars' own conversion needs pyarrow.
    series, dtype = pd.Series(column.to_numpy(), name=column.name, copy=False), column.dtype
    if isinstance(dtype, nw.Enum):
        return series.astype(pd.CategoricalDtype(dtype.categories, ordered=True))
    if isinstance(dtype, nw.Categorical):
        return series.astype("category")
    return series.dt.tz_localize("UTC") if getattr(dtype, "time_zone", None) else series


def _has_integers_and_gaps(column: Any) -> bool:
    return column.dtype.is_integer() and column.null_count() > 0


def integer_names(X: Any) -> list[int] | None:
    named = isinstance(X, pd.DataFrame) and X.columns.inferred_type == "integer"
    return X.columns.tolist() if named else None
