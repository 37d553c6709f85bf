"""The dates that training covered, and how far outside them another row lies."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from skprob._data.schema import Schema
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._typing import Array

FEWEST_DATES = 5
_ENDED = 3  # times a level's longest absence
_WIDE_GAP = 0.05  # of the dates' range


@dataclass(frozen=True)
class Spans:
    column: int  # the date, among a table's numbers
    spans: Array  # (spans, 2): the first and last date of each stretch that has rows
    ends: dict[int, Array]  # for some columns of labels: each level's last date, if it ended early

    @classmethod
    def of(cls, table: Table, column: int, encoder: Encoder, labels: list[int]) -> "Spans":
        time = table.column(column)
        dates = np.unique(time[~np.isnan(time)])
        steps = np.diff(dates)
        gaps = np.flatnonzero(
            (steps > _WIDE_GAP * range_of(dates)) & (steps > 5 * np.median(steps))
        )
        spans = np.column_stack([dates[np.append(0, gaps + 1)], dates[np.append(gaps, -1)]])
        ends = {}
        for j in labels:
            levels = encoder.categories[j]
            found = early_ends(time, np.asarray(levels.numbers(table.labels[j])), dates[-1])
            if len(found := found.drop(len(levels.levels), errors="ignore")):
                ends[j] = found.reindex(range(len(levels.levels) + 1), fill_value=np.inf).to_numpy()
        return cls(column, spans, ends)

    def beyond(self, table: Table, encoder: Encoder) -> Array:
        """Each row's time since the nearest date that was covered, or zero if it has no date."""
        time = table.column(self.column)
        until = time
        for j, ends in self.ends.items():
            until = np.minimum(until, ends[encoder.categories[j].numbers(table.labels[j])])
        nearest = np.clip(until, *self.spans.T[:, :, None])
        nearest = nearest[np.abs(nearest - until).argmin(axis=0), np.arange(len(time))]
        return np.asarray(np.nan_to_num(time - nearest))

    def moved_back(self, table: Table, by: Array, schema: Schema) -> Table:
        """With less time elapsed, but the same hour, weekday, season and time between dates."""
        numbers = list(table.numbers)
        for column in schema.in_step_with(self.column):
            numbers[column] = numbers[column] - by
        return replace(table, numbers=numbers)


def range_of(dates: Array) -> float:
    """That of some distinct dates, without the odd placeholder such as 1970."""
    return float(np.ptp(np.quantile(dates, [0.01, 0.99], method="nearest")))


def early_ends(time: Array, levels: Array, last: float) -> pd.Series:
    """The last date of each level that has since been absent far longer than ever before."""
    rows = pd.DataFrame({"time": time, "level": levels}).dropna().drop_duplicates()
    rows["step"] = rows.sort_values("time").groupby("level")["time"].diff()
    each = rows.groupby("level").agg(end=("time", "max"), n=("time", "size"), step=("step", "max"))
    return each["end"][(each["n"] >= FEWEST_DATES) & (last - each["end"] >= _ENDED * each["step"])]
