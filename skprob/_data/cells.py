"""Read a few rows cell by cell, because each step on a pandas column costs more than they do.

These readers take only the plainest values, and return None for the rest. Those go to `columns`,
which also words every error.
"""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from skprob._data import columns as col
from skprob._data.table import Labels
from skprob._typing import Array

_FEW_ROWS = 32
_NUMBERS, _INFINITIES = {int, float, bool, type(None)}, {math.inf, -math.inf}
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]([01]\d|2[0-3]):\d\d(:\d\d)?)?")
_EPOCH, _SECOND = datetime(1970, 1, 1), timedelta(seconds=1)


def cells_of(X: Any) -> list[list[Any]] | None:
    """Each column's values as Python's own, if X is a short frame."""
    is_short = isinstance(X, pd.DataFrame) and len(X) <= _FEW_ROWS
    return X.to_numpy(object).T.tolist() if is_short else None


def plain_numbers(cells: list[Any]) -> Array | None:
    if _NUMBERS.issuperset(map(type, cells)) and _INFINITIES.isdisjoint(cells):
        return np.array(cells, np.float64)
    return None


def plain_dates(cells: list[Any]) -> Array | None:
    if {str, pd.Timestamp}.issuperset(map(type, cells)):
        texts = list(map(str, cells))
        if all(map(_DATE.fullmatch, texts)):
            with suppress(ValueError):  # There is no such day.
                return np.array([(datetime.fromisoformat(t) - _EPOCH) / _SECOND for t in texts])
    return None


PLAIN_READERS = {col.NUMBERS: plain_numbers, col.DATES: plain_dates}


def plain_labels(cells: list[Any], kind: str, name: Any) -> Labels | None:
    numbering: dict[str | None, int] = {}
    codes = []
    for cell in cells:
        if type(cell) is str and kind != col.CODES:
            level = cell
        elif cell is None or cell is pd.NA or (type(cell) is float and math.isnan(cell)):
            level = None
        elif type(cell) in _NUMBERS and kind != col.TEXT:
            level = col.spell(cell)
        else:
            return None
        codes.append(numbering.setdefault(level, len(numbering)))
    return Labels(name, np.array(codes, np.int32), list(numbering))
