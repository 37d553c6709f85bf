"""Encoding of one categorical column."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skprob._data.table import Labels
from skprob._data.text import gist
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

    @cached_property
    def is_table(self) -> bool:
        """Whether the column is centred one-hot."""
        informative = len(self.levels) > 0 and self.shares[0] < 1
        return informative and not self.is_sparse

    @property
    def is_sparse(self) -> bool:
        """Whether it has so many levels that a step should touch only those in its batch."""
        return len(self.levels) > _MOST_IN_A_TABLE

    @cached_property
    def _numbers(self) -> dict[str | None, int]:
        return {level: number for number, level in enumerate(self.levels)}

    @cached_property
    def _by_gist(self) -> dict[str, str | None]:
        return {gist(level): level for level in self.levels}

    @cached_property
    def _familiar(self) -> set[str | None]:
        """A new gap is no stranger, unless it may stand for a level such as "NA"."""
        return {*self.levels, *([] if "" in self._by_gist else [None])}

    def numbers(self, column: Labels) -> Array | list[int]:
        """This encoder's number for each row's level."""
        known, levels, codes = self._numbers, column.levels, column.codes
        if len(codes) <= len(levels):
            return [known.get(levels[j], len(known)) for j in codes.tolist()]
        return np.array([known.get(level, len(known)) for level in levels], np.int32).take(codes)

    def unknown_rows(self, column: Labels) -> Array | list[int]:
        """Those whose level was unseen or rare in training."""
        if all(map(self._numbers.__contains__, column.levels)):
            return []
        return np.flatnonzero(np.equal(self.numbers(column), len(self.levels)))

    def warn_if_unfamiliar(self, column: Labels) -> None:
        """Warn of a known level spelt otherwise, or of far more unknown ones than in training."""
        if self._familiar.issuperset(column.levels):
            return
        strangers = set(column.levels) - self._familiar
        counts = zip(column.levels, column.counts(), strict=True)
        unseen = {level: count for level, count in counts if count and level in strangers}
        total, n_rows = sum(unseen.values()), len(column.codes)
        if twins := [level for level in unseen if gist(level) in self._by_gist]:
            warn(
                f"Column {column.name!r} has levels unseen or rare in training, such as "
                f"{_shown(twins[0])}, that differ from known ones, such as "
                f"{_shown(self._by_gist[gist(twins[0])])}, only in letter case or spacing, or in "
                f"how they were read. They count as the average level, in "
                f"{sum(map(unseen.__getitem__, twins))} of {n_rows} rows. Give them as in training."
            )
        elif total >= 5 and total / n_rows > 1.2 - self.shares.sum():
            warn(
                f"Column {column.name!r} has levels unseen or rare in training in {total} of "
                f"{n_rows} rows, such as {next(iter(unseen))!r}; they count as the "
                f"average level. Check their spelling and letter case against {self.levels[:5]}."
            )


def _shown(level: str | None) -> str:
    return "a gap" if level is None else repr(level)
