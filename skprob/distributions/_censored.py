"""Values that are known only to lie between two bounds."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._frames import index_of, unframed, warn_if_misaligned
from skprob.distributions._numerics import just_below

_FIELDS = np.dtype([("lower", np.float64), ("upper", np.float64), ("entry", np.float64)])


def censored(
    lower: ArrayLike | None,
    upper: ArrayLike | None = None,
    *,
    event: ArrayLike | None = None,
    entry: ArrayLike | None = None,
) -> Array:
    """A target of which some values are known only to lie between two bounds.

    Regressors learn from it the distribution of the true, uncensored value. A row's likelihood is
    P(lower ≤ Y ≤ upper), or the usual one where the bounds are equal, divided by P(Y > entry).

    Parameters
    ----------
    lower : array-like of shape (n,)
        The least that each value can be. With `event`, the time observed.
    upper : array-like of shape (n,), optional
        The most that it can be. In either bound, NaN or ±inf is an open end.
    event : array-like of bool of shape (n,), optional
        In place of `upper`: true where the value is `lower`, and false where it is at least that.
    entry : array-like of shape (n,), optional
        For late entry: the row is in the table only because its value is above this. NaN in a row
        that would be there whatever its value.

    Returns
    -------
    structured ndarray of shape (n,)
        With the float fields ``lower``, ``upper`` and ``entry``, and open ends as ±inf. Splitters
        and searches pass it on like any other y.

    Examples
    --------
    >>> from skprob import censored
    >>> censored([120, 365], event=[True, False]).tolist()
    [(120.0, 120.0, -inf), (365.0, inf, -inf)]

    Below a limit of detection, and between two inspections:

    >>> censored([None, 3], [0.5, 6]).tolist()
    [(-inf, 0.5, -inf), (3.0, 6.0, -inf)]
    """
    if upper is not None and event is not None:
        raise ValueError("Give censored an upper bound or event=, not both.")
    given = {
        "lower": np.nan if lower is None else lower,
        "upper": upper,
        "event": event,
        "entry": entry,
    }
    warn_if_misaligned(index_of(lower), "lower", upper=upper, event=event, entry=entry)
    columns = _columns({name: each for name, each in given.items() if each is not None})
    low, start = columns["lower"], columns.get("entry", np.array(-np.inf))
    high = columns.get("upper", low)
    if event is not None:
        happened = columns["event"]
        refuse_rows(
            (happened != 0) & (happened != 1), "event is neither true nor false",
            "Pass a comparison, such as event=status == 2.", event=happened,
        )  # fmt: skip
        refuse_rows(low < start, "The time is before the entry", _ONE_CLOCK, time=low, entry=start)
        high = np.where(happened, low, np.inf)

    y = np.empty(len(low), _FIELDS)
    y["lower"] = np.where(np.isfinite(low), low, -np.inf)
    y["upper"] = np.where(np.isfinite(high), high, np.inf)
    y["entry"] = np.where(np.isnan(start), -np.inf, start)
    _check_order(y["lower"], y["upper"], y["entry"])
    return y


_ONE_CLOCK = "Measure both from the same origin, or drop those rows."


def _check_order(lower: Array, upper: Array, entry: Array) -> None:
    refuse_rows(np.isinf(lower) & np.isinf(upper), "y has neither bound", "Drop those rows.")
    refuse_rows(
        lower > upper, "The bounds cross",
        "Pass censored(lower, upper), or name a flag: censored(time, event=flag).",
        lower=lower, upper=upper,
    )  # fmt: skip
    refuse_rows(
        entry >= upper, "The entry is not before the upper bound", _ONE_CLOCK,
        entry=entry, upper=upper,
    )  # fmt: skip


def _columns(given: dict[str, Any]) -> dict[str, Array]:
    """The arguments as floats of one length, with NaN for every kind of gap."""
    columns = {}
    for name, each in given.items():
        values = np.atleast_1d(unframed(each))
        if name == "upper" and values.dtype == bool:
            raise ValueError("upper holds flags. Name them: censored(time, event=flag).")
        if values.dtype.kind in "mM":
            raise ValueError(f"{name} holds {values.dtype}. Convert it to numbers, such as days.")
        try:
            columns[name] = np.where(pd.isna(values), np.nan, values).astype(np.float64)
        except (TypeError, ValueError) as error:
            wanted = "flags, such as status == 'dead'" if name == "event" else "numbers"
            raise ValueError(f"{name} must hold {wanted}; got {values.flat[0]!r}.") from error
    shapes = {name: column.shape for name, column in columns.items()}
    if len(set(shapes.values()) - {(1,)}) > 1 or max(map(len, shapes.values())) > 1:
        raise ValueError(f"Give censored one value a row, or one for all; got shapes {shapes}.")
    return dict(zip(columns, np.broadcast_arrays(*columns.values()), strict=True))


def refuse_rows(
    wrong: Array, fault: str, remedy: str, numbers: Array | None = None, **shown: Array
) -> None:
    """Raise a ValueError that names the first wrong row, by its position or among `numbers`."""
    if wrong.any():
        row = wrong.argmax()
        values = ", ".join(f"{name} {each[row]:.10g}" for name, each in shown.items())
        raise ValueError(
            f"{fault} in {wrong.sum()} of {len(wrong)} rows, first in row "
            f"{row if numbers is None else numbers[row]}"
            f"{values and f' ({values})'}. {remedy}"
        )


def is_censored(y: Any) -> bool:
    """Whether y is a structured array, which only a censored target may be."""
    return isinstance(y, np.ndarray | np.void) and y.dtype.names is not None


def as_censored(y: Any) -> Array:
    """A checked result of `censored`, from one of its own or from scikit-survival's y."""
    names = y.dtype.names
    if set(names) == set(_FIELDS.fields or ()):
        return censored(y["lower"], y["upper"], entry=y["entry"])
    if len(names) == 2 and y.dtype[0].kind == "b":
        return censored(y[names[1]], event=y[names[0]])
    raise ValueError(
        f"y is a structured array with the fields {list(names)}. For a censored target, use "
        "skprob.censored, or a bool field and then a time. For several outputs, use a DataFrame."
    )


def reach(y: Array) -> tuple[Array, Array]:
    """The ends (start, stop] of each censored row's values, given that they are above its entry."""
    return np.maximum(just_below(y["lower"]), y["entry"]), y["upper"]
