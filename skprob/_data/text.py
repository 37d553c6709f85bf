"""What a column of text stands for: dates, numbers in disguise, or levels spelt in two ways."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd

from skprob._data.table import Labels
from skprob._warn import warn
from skprob.distributions._spelling import plain_spelling

# pandas would also take "2021", "20210818" and "today", which are likelier to be levels.
_ISO_START = re.compile(r"\d{4}-\d\d-\d\d(?![^T ])|(19|20)\d\d-\d\d$|\d{8}T\d\d")
_ISO_ZONE = re.compile(r"[T ]\d[\d:.,]* ?(Z|[-+][\d:]+)$")
_NO_DATE = ("", "NaT", "nan", "NaN", "None", "<NA>")  # a gap, once it has been turned into text
_NO_VALUE = {*map(str.casefold, _NO_DATE), "na", "n/a", "null"}  # which some readers make gaps
_FRACTION = re.compile(r"-?[0-9]{1,7}\.[0-9]+(e-[0-9]+)?")
_SEASONS = {f"{year}-{(year + 1) % 100:02}" for year in range(2000, 2012)}

_MARKS = r"[-+−–(<>≤≥~≈±=\s'\"]*"
_CURRENCY = (
    r"[a-z]{0,3}[$¢-¥֏؋৳฿៛₠-₿﷼＄￠￡￥￦]|(aed|ars|aud|brl|cad|chf|clp|cny|cop|czk|dkk|egp|eur|gbp|hkd"
    r"|huf|idr|ils|inr|jpy|kes|krw|mxn|myr|ngn|nok|nzd|php|pkr|pln|rmb|ron|rub|sar|sek|sgd|thb|try"
    r"|twd|uah|usd|vnd|zar|kr|zł|approx|about)\.?|(rp|rs)[. ]|(ca|fr)\."
)
_NUMBERED_LABEL = r"\d+[.):] \D(?!.*\d{4})"  # as "1. Married" is, and "1. May 2020" is not
_NUMBER = re.compile(
    rf"(?!{_NUMBERED_LABEL}){_MARKS}(({_CURRENCY}){_MARKS})?[.,]?\d"
    r"|(?-i:[A-Z]{3}) ?-?\d[\d,.]*[.,]\d+$",  # any other currency, where it cannot be a code
    re.IGNORECASE,
)
_MAY_BE_A_DATE = re.compile(r"(?=.*\d).*[A-Za-z]{3}")
_ZONE_NAME = re.compile(r"(?<=:\d\d) [A-Z]{3,5}\b")  # pandas 3 refuses most
_PART_OF_A_YEAR = re.compile(r"(Q[1-4]|H[12]|W(eek)? ?\d\d?)\W+\d{4}$")
_MOST_EXAMINED = 100


def iso_dates(column: Labels) -> pd.Series | None:
    """The dates that a column spells in ISO 8601. None unless all do, with a zone or without."""
    zoned, count = set(), 0
    for text in filter(None, _date_texts(column)):
        zoned.add(bool(_ISO_ZONE.search(text)))
        if len(zoned) > 1 or not _ISO_START.match(text):
            return None
        count += 1
    dates = _parsed(pd.Series(_date_texts(column), dtype=object))
    if dates.count() < count:
        return None
    dates = dates.dt.tz_localize("UTC") if True in zoned else dates
    return pd.Series(dates.array[column.codes], name=column.name)


def are_seasons(column: Labels) -> bool:
    """Whether the levels are such as "2010-11" and "2011-12", after which comes "2012-13"."""
    return all(level is None or level in _SEASONS for level in column.levels)


def odd_one_out(column: Labels) -> str:
    """The level to show of a column that is neither all plain numbers nor all ISO dates."""
    texts = pd.Series(_date_texts(column), dtype=object).dropna()
    is_date = _parsed(texts.where(texts.str.match(_ISO_START))).notna()
    if not is_date.any():
        texts = pd.Series(column.levels, dtype=object).dropna()
        odd = pd.to_numeric(texts, errors="coerce").isna()
    elif is_date.all():
        odd = texts.map(_ISO_ZONE.search).isna()
    else:
        odd = ~is_date
    return str(column.levels[odd.idxmax()])


def gist(level: str | None) -> str:
    """What is left of a level without the marks of its letter case, its reader or its dtype."""
    text = plain_spelling(level or "").removesuffix(" 00:00:00")
    if _FRACTION.fullmatch(text) and float(short := np.float32(text)) == float(text):
        return repr(float(str(short)))  # A float32's 0.1 is spelt 0.10000000149011612.
    return "" if text in _NO_VALUE else text


def _date_texts(column: Labels) -> Iterator[str | None]:
    texts = ((level or "").strip() for level in column.levels)
    return (None if text in _NO_DATE else text for text in texts)


def _parsed(texts: pd.Series) -> pd.Series:
    """In UTC, with NaT for what is no date."""
    dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    ticks = dates.dt.tz_localize(None).to_numpy("datetime64[us]", copy=True)
    for j in np.flatnonzero(dates.isna() & texts.notna()):
        with suppress(ValueError):  # pandas 2 parses a column only from the year 1677 to 2262.
            ticks[j] = pd.Timestamp(datetime.fromisoformat(texts.iloc[j])).asm8
    return pd.Series(ticks, texts.index)


def warn_if_misread(column: Labels, declared: bool) -> None:
    """Warn of a text column that is of no use as categories. A `declared` one may look numeric."""
    pairs = zip(column.levels, column.counts().tolist(), strict=True)
    counts = {level: count for level, count in pairs if level is not None and count}
    total = sum(counts.values())
    if counts and not declared and _mostly_quantities(counts):
        warn(
            f"Column {column.name!r} is text, so it is read as categories, but most of it looks "
            f"like numbers or dates (see {odd_one_out(column)!r}). Convert it with "
            "pandas.to_numeric or to_datetime, or confirm it with .astype('category').",
        )
    elif total >= 20 and len(counts) > 0.9 * total:
        warn(
            f"Column {column.name!r} is nearly all unique ({len(counts)} values in {total} rows), "
            "like an ID, so little can be learned from it. Drop it, or derive features from it.",
        )
    elif twins := _twins(counts):
        warn(
            f"Column {column.name!r} has levels that differ only in letter case or spacing, such "
            f"as {twins[0]!r} and {twins[1]!r}, and are read as unrelated. Unify them, as with "
            ".str.strip().str.lower(), or rename them if they do differ."
        )


def _mostly_quantities(counts: dict[str, int]) -> bool:
    """Whether numbers or dates fill most rows, or nearly all that a word like "unknown" leaves."""
    common = sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_EXAMINED]
    found = [level for level in common if _NUMBER.match(level) or _is_date(level)]
    share = sum(counts[level] for level in found) / sum(counts[level] for level in common)
    return (len(found) > 2 and share > 0.5) or len(found) >= max(10, 0.8 * len(common))


def _is_date(text: str) -> bool:
    if _MAY_BE_A_DATE.match(text):
        with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
            return pd.notna(pd.Timestamp(_ZONE_NAME.sub("", text)))
    return bool(_PART_OF_A_YEAR.match(text))


def _twins(counts: dict[str, int]) -> tuple[str, str] | None:
    first: dict[str, str] = {}
    for level in counts:
        if (twin := first.setdefault(plain_spelling(level), level)) != level:
            return twin, level
    return None
