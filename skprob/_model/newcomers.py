"""Levels that first appear late, such as a new shop.

Members that hold out blocks of time stop when the other levels' rows say so, before they have
learned such a level, and one of them never saw it. So its effect is taken from the first set.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._typing import Array

_PERIODS = 20


class Newcomers(NamedTuple):
    offsets: dict[int, Array]  # for some columns of labels: what each level adds to the raw outputs

    @classmethod
    def of(
        cls, table: Table, time: Array, encoder: Encoder, labels: list[int],
        gaps: Callable[[], Array],
    ) -> "Newcomers":  # fmt: skip
        """`gaps` gives how far (rows, k) the first set's location lies above the later one's.

        A level's counts against that of older levels' rows in the same period, if there are any.
        Only the later half of its rows count, as the stir of a launch may have passed.
        """
        offsets, left = {}, None
        age = pd.Series(time).rank(pct=True)
        for j in labels:
            n_levels = len(encoder.categories[j].levels)
            levels = np.asarray(encoder.categories[j].numbers(table.labels[j]))
            is_new = (age.groupby(levels).transform("min") > 0.5) & (levels < n_levels)
            if is_new.any():
                left = pd.DataFrame(gaps()) if left is None else left
                usual = left.mask(is_new, axis=0).groupby(np.ceil(age * _PERIODS)).transform("mean")
                counts = is_new & (age >= age.groupby(levels).transform("median"))
                own = (left - usual)[counts].groupby(levels[counts]).mean()
                offsets[j] = own.reindex(range(n_levels + 1)).fillna(0).to_numpy()
                left = left - offsets[j][levels]
        return cls(offsets)

    def in_rows(self, table: Table, encoder: Encoder) -> Array | float:
        pairs = self.offsets.items()
        return sum((each[encoder.categories[j].numbers(table.labels[j])] for j, each in pairs), 0.0)
