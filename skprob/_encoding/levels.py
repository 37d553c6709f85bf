"""Encoding of one categorical column."""

from dataclasses import dataclass

import numpy as np

from skprob._data.table import Labels
from skprob._typing import Array
from skprob._warn import warn

_MOST_IN_A_TABLE = 256


@dataclass
class LevelEncoder:
    """Numbers the levels that were seen often enough, in sorted order; all others come last."""

    levels: list[str | None]
    shares: Array  # of the training rows

    @classmethod
    def fit(cls, column: Labels, min_count: int) -> "LevelEncoder":
        counts = dict(zip(column.levels, column.counts(), strict=True))
        levels = [level for level, count in counts.items() if count >= min_count]
        levels.sort(key=lambda level: (level is None, level))
        return cls(levels, np.array([counts[level] for level in levels]) / len(column.codes))

    @property
    def is_table(self) -> bool:
        """Whether the column is centred one-hot."""
        informative = len(self.levels) > 0 and self.shares[0] < 1
        return informative and not self.is_sparse

    @property
    def is_sparse(self) -> bool:
        """Whether it has so many levels that a step should touch only those in its batch."""
        return len(self.levels) > _MOST_IN_A_TABLE

    def renumber(self, column: Labels) -> Array:
        """This encoder's number for each of the column's levels."""
        known = {level: number for number, level in enumerate(self.levels)}
        return np.array([known.get(level, len(known)) for level in column.levels], dtype=np.int32)

    def warn_if_unfamiliar(self, column: Labels) -> None:
        """Warn where far more rows have unknown levels than had rare ones in training."""
        known = {*self.levels, None}
        counts = zip(column.levels, column.counts(), strict=True)
        unseen = {str(level): count for level, count in counts if count and level not in known}
        total = sum(unseen.values())
        if total / len(column.codes) <= 1.2 - self.shares.sum():
            return
        spellings = {level.strip().casefold() for level in self.levels if level}
        if total >= 5 or any(level.strip().casefold() in spellings for level in unseen):
            warn(
                f"Column {column.name!r} has levels unseen in training in {total} of "
                f"{len(column.codes)} rows, such as {next(iter(unseen))!r}; they count as the "
                f"average level. Check their spelling and letter case against {self.levels[:5]}."
            )
