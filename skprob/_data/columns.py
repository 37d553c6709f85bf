"""Read one column of X by what it holds, whatever its dtype."""

import numbers
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from skprob._data.table import Labels
from skprob._data.text import are_seasons, iso_dates
from skprob._typing import Array

# Stored with every model, and shown in messages.
NUMBERS, DURATIONS, DATES, ZONED_DATES = "numbers", "durations", "dates", "dates with a time zone"
TEXT, MIXED, CODES, NOTHING = "text", "text or numbers", "category codes", "nothing"
CATEGORICAL = (TEXT, MIXED, CODES)
ANY_DATES = (DATES, ZONED_DATES)
NEVER_NUMBERS = (TEXT, DURATIONS, *ANY_DATES)

KINDS = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal"], NUMBERS),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], DATES),
    **dict.fromkeys(["timedelta64", "timedelta"], DURATIONS),
    "boolean": CODES,
    "string": TEXT,
}
DAY = 86_400.0
_DAYS_BEFORE = np.cumsum(
    [0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30]
)  # each month of a leap year


def kind_of(column: pd.Series) -> str:
    """What the values are, be they stored as objects, categories, or NumPy or Arrow types."""
    if len(column) and isinstance(column.iloc[0], str):  # Whatever follows, it is text.
        return TEXT
    known = column.dropna() if column.hasnans else column
    if known.empty:
        return NOTHING
    if is_category(column):
        return kind_of(pd.Series(known.unique().tolist()))
    inferred = pd.api.types.infer_dtype(known)
    if inferred == "complex":
        raise ValueError(f"Complex data not supported: split column {column.name!r} in two.")
    kind = KINDS.get(inferred)
    if kind is None:
        all_numbers = all(isinstance(value, numbers.Real | Decimal) for value in known)
        return NUMBERS if all_numbers else TEXT
    return ZONED_DATES if kind == DATES and getattr(known.iloc[0], "tzinfo", None) else kind


def is_plain(column: pd.Series) -> bool:
    """Whether its dtype is one of NumPy's for real numbers."""
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"


def is_category(column: pd.Series) -> bool:
    return column.dtype.type is pd.CategoricalDtype.type


def with_dates_parsed(column: pd.Series) -> pd.Series:
    """Text that is all ISO 8601 as dates, unless it is a category. Anything else as it is."""
    if is_category(column) or kind_of(column) != TEXT:
        return column
    dates = None if are_seasons(labels := as_labels(column)) else iso_dates(labels)
    return dates if dates is not None and dates.notna().any() else column


def as_numbers(column: pd.Series) -> Array:
    """A view where the column is a plain NumPy one, else float64 with NaN for gaps."""
    if is_plain(column):
        return column.to_numpy()
    values = np.full(len(column), np.nan)
    known = column.notna().to_numpy()
    values[known] = column[known].to_numpy(np.float64)
    return values


def as_seconds(column: pd.Series, kind: str) -> Array:
    """Durations, or dates as the time since 1970 in UTC."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    known = column.notna().to_numpy()
    values, unit = column[known], "timedelta64[us]" if kind == DURATIONS else "datetime64[us]"
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        values = values.dt.tz_convert(None)
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "mM":
        ticks = values.to_numpy(unit)
    else:  # One at a time, as pandas 2 converts a whole column only up to the year 2262.
        scalar = pd.Timedelta if kind == DURATIONS else pd.Timestamp
        codes, distinct = pd.factorize(values.to_numpy(object))
        starts = (each.to_timestamp() if isinstance(each, pd.Period) else each for each in distinct)
        ticks = np.array([scalar(value).asm8.astype(unit) for value in starts])[codes]
    seconds = np.full(len(column), np.nan)
    seconds[known] = ticks.astype(np.int64) / 1e6
    return seconds


def calendar(seconds: Array, has_months: bool) -> list[Array]:
    """The time of day, and the day of the week, of the year and, if it `has_months`, of the month.

    A holiday then has the same day in every year, and the last of any month is its 31st.
    """
    days = np.floor(seconds / DAY)
    weekly = [seconds % DAY, (days + 3) % 7]
    if not has_months:
        return [*weekly, np.floor((days + 0.5) % 365.2425)]
    dates = np.nan_to_num(days).astype(np.int64).view("M8[D]")
    months = dates.astype("M8[M]")
    passed = days - months.astype("M8[D]").view(np.int64)
    is_last = (dates + np.timedelta64(1, "D")).astype("M8[M]") > months
    of_year = _DAYS_BEFORE[months.view(np.int64) % 12] + passed
    return [*weekly, of_year, np.where(is_last, 30, passed)]


def as_labels(column: pd.Series) -> Labels:
    """Spell each level as text, so that 1, 1.0, True and "1" are one level."""
    try:
        codes, values = pd.factorize(column.to_numpy() if column.dtype == object else column)
    except TypeError as error:
        raise TypeError(
            f"In column {column.name!r} each argument must be a string, a number or a date "
            f"({error}). Unpack the column or drop it."
        ) from error
    spellings = values.tolist()
    if set(map(type, spellings)) == {str}:
        codes = np.where(codes < 0, len(spellings), codes).astype(np.int32)
        return Labels(column.name, codes, [*spellings, None])
    spellings = [*map(spell, spellings), None]  # A gap's code is -1: the last.
    numbering = {level: number for number, level in enumerate(dict.fromkeys(spellings))}
    renumber = np.array([numbering[level] for level in spellings], dtype=np.int32)
    return Labels(column.name, renumber[codes], list(numbering))


def spell(value: Any) -> str | None:
    if isinstance(value, numbers.Real | Decimal | np.bool_):
        number: Any = value
        if number != number:  # Arrow tells NaN from a gap.
            return None
        return str(int(number)) if float(number).is_integer() else repr(float(number))
    return str(value)


def kind_of_text(column: Labels) -> str:
    """MIXED if some rows, as in "1", "2", "3+", could arrive as numbers and be read the same."""
    levels = pd.Series([level for level in column.levels if level is not None], dtype=object)
    parsed = pd.to_numeric(levels, errors="coerce").dropna()
    same = all(spell(number) == levels[j] for j, number in parsed.items())
    return MIXED if 0 < len(parsed) < len(levels) and same else TEXT
