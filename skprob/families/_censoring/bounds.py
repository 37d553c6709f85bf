"""A censored y, as one family sees it."""

import numpy as np

from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions._censored import refuse_rows
from skprob.families.base import Family
from skprob.families.support import Support

_MANY = 10  # rows


def outside(y: Array, support: Support) -> Array:
    """Which rows have a bound that the support does not reach, or none of it between the two."""
    ends = np.array([y["lower"], y["upper"]])
    reached = support.contains(ends) | (ends == support.lower) | (ends == support.upper)
    on_an_end = (y["upper"] == support.lower) | (y["lower"] == support.upper)
    value = np.where(y["upper"] == support.lower, y["upper"], y["lower"])
    too_late = y["entry"] >= support.upper
    return ~(reached | np.isinf(ends)).all(axis=0) | on_an_end & ~support.contains(value) | too_late


def stand_ins(y: Array, support: Support) -> Array:
    """A value a row, from which to take scales and start: its bound, or the middle of two."""
    lower, upper = y["lower"], y["upper"]
    values = np.where(np.isinf(lower), upper, lower)
    if (closed := np.isfinite(lower) & np.isfinite(upper)).any():
        values[closed] += (upper[closed] - lower[closed]) / 2
    values = np.floor(values) if support.integer else values
    # A row such as "at least 0 days" says nothing.
    said = support.contains(values)
    return np.where(said, values, np.median(values[said]) if said.any() else np.nan)


def ties(y: Array) -> list[float]:
    """The values that show open rows to lie beyond their bounds, as durations are recorded.

    Each is both seen and the bound of many open rows. It is the last, as when a study ends, or a
    least value of 1, as "at least 1" would say nothing. Sales that are capped by stock show their
    last value only where they have dwindled, and few rows are open there.
    """
    lower, is_open = y["lower"], np.isinf(y["upper"])
    last = float(lower.max())
    fewest = {last: float(np.sum(lower >= last - 1) / 4)}
    fewest |= {1.0: _MANY} if lower.min() == 1 else {}
    return [
        value
        for value, least in fewest.items()
        if np.any((lower == value) & (y["upper"] == value))
        and np.count_nonzero(is_open & (lower == value)) >= least
    ]


def warn_if_tied(y: Array, consequence: str) -> None:
    if found := ties(y):
        warn(
            f"y has both values and open ends at {found[0]:g}. An open end includes its bound, so "
            f"{consequence}. If open rows are known to last longer, add 1 to their times."
        )


def validated(y: Array, family: Family, row_numbers: Array | None = None) -> Array:
    """The stand-ins, or a ValueError that says why the family cannot take y."""
    if family.multivariate or not family._takes_censored:
        raise ValueError(
            f"y is censored, which the {family.name} family cannot take here. Choose a family of "
            "one ordered number, such as 'weibull' or 'normal', and censor y from the first fit on."
        )
    support = family.support
    refuse_rows(
        outside(y, support),
        f"The {family.name} family needs {support.description}, but y is outside that support",
        "Correct those rows, or choose another family.",
        row_numbers, lower=y["lower"], upper=y["upper"],
    )  # fmt: skip
    return family.validate(stand_ins(y, support))


def check_informative(y: Array, support: Support) -> None:
    """Refuse a y whose likelihood only grows as the distribution moves off to one side."""
    open_ends = {
        "right": y["upper"] >= support.upper,
        "left": (y["lower"] <= support.lower) & (y["entry"] <= support.lower),
    }
    for side, is_open in open_ends.items():
        if (is_open & (y["lower"] < y["upper"])).all():
            raise ValueError(
                f"Every row of y, from row 0 on, is censored on the {side}, so nothing says where "
                "its values lie. Add rows in which the value was seen, and check that event is "
                "true in those."
            )
