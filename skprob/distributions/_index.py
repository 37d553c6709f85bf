"""A pandas index as plain arrays and builtins, which outlast pandas' own pickles."""

from typing import Any

import numpy as np
import pandas as pd


def pack(index: pd.Index) -> dict[str, Any]:
    """Describe an index without any pandas object."""
    if isinstance(index, pd.MultiIndex):
        levels = [pack(index.get_level_values(i)) for i in range(index.nlevels)]
        return {"kind": "multi", "levels": levels}
    state: dict[str, Any]
    if isinstance(index, pd.RangeIndex):
        state = {"kind": "range", "range": [index.start, index.stop, index.step]}
    elif isinstance(index, pd.CategoricalIndex):
        state = {"kind": "category", "codes": np.array(index.codes), "ordered": index.ordered}
        state["categories"] = pack(index.categories)
    elif isinstance(index, pd.IntervalIndex):
        state = {"kind": "interval", "left": pack(index.left), "right": pack(index.right)}
        state["closed"] = index.closed
    elif isinstance(index, pd.DatetimeIndex) and index.tz is not None:
        state = {"kind": "zoned", "utc": index.tz_convert(None).to_numpy(), "zone": _zone(index)}
    else:
        if isinstance(index.dtype, np.dtype):
            values = index.to_numpy()
        else:
            plain = index.astype(str) if isinstance(index, pd.PeriodIndex) else index
            values = np.where(index.isna(), np.array(None), plain.to_numpy(dtype=object))
        state = {"kind": "values", "values": values, "dtype": str(index.dtype)}
    return {**state, "name": index.name}


def unpack(state: dict[str, Any]) -> pd.Index:
    """Rebuild the index that `pack` described."""
    match state["kind"]:
        case "multi":
            return pd.MultiIndex.from_arrays([unpack(level) for level in state["levels"]])
        case "range":
            index = pd.RangeIndex(*state["range"])
        case "category":
            dtype = pd.CategoricalDtype(unpack(state["categories"]), state["ordered"])
            index = pd.CategoricalIndex(pd.Categorical.from_codes(state["codes"], dtype=dtype))
        case "interval":
            ends = unpack(state["left"]), unpack(state["right"])
            index = pd.IntervalIndex.from_arrays(*ends, closed=state["closed"])
        case "zoned":
            index = pd.DatetimeIndex(state["utc"], tz="UTC").tz_convert(state["zone"])
        case _:
            index = pd.Index(state["values"], dtype=state["dtype"], tupleize_cols=False)
    return index.rename(state["name"])


def _zone(index: pd.DatetimeIndex) -> str:
    """The name of the time zone; UTC, which keeps the instants, for a zone that has none."""
    try:
        pd.Timestamp(0, tz=str(index.tz))
    except (KeyError, ValueError):
        return "UTC"
    return str(index.tz)
