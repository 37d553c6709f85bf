"""Values that come as a DataFrame of any library. A frame has rows, and is never a grid."""

from collections.abc import Hashable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from skprob._typing import Array
from skprob._warn import warn


def columns_of(y: Any) -> dict[Hashable, Array] | None:
    """The columns of a frame or a dict, by name; None for anything else."""
    if isinstance(y, dict | pd.DataFrame):
        return {name: np.asarray(column) for name, column in y.items()}
    frame = nw.from_native(y, pass_through=True)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if not isinstance(frame, nw.DataFrame):
        return None
    if frame.implementation.is_pyarrow():  # One of its columns may be pandas' index.
        return columns_of(frame.to_pandas())
    return {name: frame[name].to_numpy() for name in frame.columns}


def unframed(y: Any) -> Any:
    """The one column of a frame, and anything else as it is."""
    if isinstance(y, np.ndarray | dict | float) or (columns := columns_of(y)) is None:
        return y
    if len(y.columns if isinstance(y, pd.DataFrame) else columns) != 1:
        raise ValueError(
            f"This distribution has one output, but the frame has the columns {list(columns)}. "
            "Select one. To try every value in every row, pass an array such as y[:, None]."
        )
    return next(iter(columns.values()))


def index_of(table: Any) -> pd.Index | None:
    return table.index if isinstance(table, pd.Series | pd.DataFrame) else None


def warn_if_misaligned(index: pd.Index | None, owner: str = "X", **others: Any) -> None:
    """Rows are matched to `owner`'s by position, which pandas users may not expect."""
    for name, other in others.items():
        own = index_of(other)
        if index is None or own is None or own.nlevels != index.nlevels or own.equals(index):
            continue
        if len(own) == len(index) and own.isin(index).all() and index.isin(own).all():
            warn(
                f"The index of {name} is ordered differently from {owner}'s, though {name} has "
                "the same index labels, and rows are matched by position. To match by label, pass "
                f"{name}.loc[{owner}.index]; if the positions are right, pass {name}.to_numpy()."
            )
