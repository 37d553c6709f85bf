"""Values that come as a DataFrame of any library. A frame has rows, and is never a grid."""

from collections.abc import Hashable
from typing import Any

import narwhals.stable.v1 as nw
import numpy as np
import pandas as pd

from skprob._typing import Array


def columns_of(y: Any) -> dict[Hashable, Array] | None:
    """The columns of a frame or a dict, by name; None for anything else."""
    if isinstance(y, dict | pd.DataFrame):
        return {name: np.asarray(column) for name, column in y.items()}
    frame = nw.from_native(y, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return {name: frame[name].to_numpy() for name in frame.columns}
    return None


def unframed(y: Any) -> Any:
    """The one column of a frame, and anything else as it is."""
    if not hasattr(y, "columns") or (columns := columns_of(y)) is None:
        return y
    if len(y.columns) != 1:
        raise ValueError(
            f"This distribution has one output, but the frame has the columns {list(columns)}. "
            "Select one. To try every value in every row, pass an array such as y[:, None]."
        )
    return next(iter(columns.values()))
