"""Columns that tell the time, in a model that has not been prepared for later rows."""

import re
from typing import NamedTuple

import numpy as np

from skprob._data import columns as col
from skprob._data.dataset import Dataset
from skprob._data.table import Table
from skprob._typing import Array

_MATTERS = 0.05  # of the importances
_NAMES = re.compile(r"(?i)t|time|(.*(?<!per)[\W_])?(timestamp|date|day|week|month|quarter|year)")
# Years, yyyymm, yyyymmdd, and the seconds and milliseconds since 1970.
_RANGES = (1900, 2100), (1900e2, 2100e2), (1900e4, 2100e4), (1e9, 2e9), (1e12, 2e12)


class Clock(NamedTuple):
    column: int  # among a table's numbers
    last: float
    complaint: str

    def is_past(self, table: Table) -> bool:
        """A few rows lie beyond any column's range by chance, but not all of them."""
        return bool((table.column(self.column) > self.last).all())


def clocks_in(train: Dataset, importances: Array, for_dates: str | None) -> list[Clock]:
    """Those that matter. `for_dates` is the remedy for a date, if one could need any."""
    schema, clocks = train.schema, []
    for j in np.flatnonzero(importances > _MATTERS).tolist():
        if j not in schema.numeric:
            continue
        time = train.table.column(column := schema.numeric.index(j))
        first, last = np.fmin.reduce(time), np.fmax.reduce(time)
        remedy = for_dates if j in schema.dates else None
        if j not in schema.dates and _looks_like_time(schema.kinds[j], train.names[j], first, last):
            remedy = "If it tells the time, give it as a date column"
        if remedy:
            complaint = (
                f"{train.subject([j])} past its last training value in every row given. The model "
                "makes little allowance for such rows, and may be far too sure of them. "
                f"{remedy}, or pass cv=TimeSeriesSplit()."
            )
            clocks.append(Clock(column, float(last), complaint))
    return clocks


def _looks_like_time(kind: str, name: object, first: float, last: float) -> bool:
    is_in_range = any(low <= first and last <= high for low, high in _RANGES)
    return kind == col.DURATIONS or is_in_range or bool(_NAMES.fullmatch(str(name)))
