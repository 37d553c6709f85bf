"""The values that a family's target may take, and the error for those that it may not."""

from dataclasses import dataclass

import numpy as np

from skprob._typing import Array


@dataclass(frozen=True)
class Support:
    """A set of numbers.

    Parameters
    ----------
    description : str
        The set in words, for error messages: "positive numbers".
    lower, upper : float
        Its ends.
    includes_lower : bool
        Whether the lower end is part of it.
    integer : bool
        Whether it holds whole numbers only.
    includes_upper : bool
        Whether the upper end is part of it.

    Examples
    --------
    >>> Support("positive numbers", lower=0).contains(np.array([0.0, 2.5]))
    array([False,  True])
    """

    description: str
    lower: float = -np.inf
    upper: float = np.inf
    includes_lower: bool = False
    integer: bool = False
    includes_upper: bool = False

    def contains(self, y: Array) -> Array:
        """Whether each value is in the set."""
        inside = y >= self.lower if self.includes_lower else y > self.lower
        inside &= y <= self.upper if self.includes_upper else y < self.upper
        return inside & (y == np.round(y)) if self.integer else inside

    def check(self, y: Array, label: str, family: str) -> Array:
        """Return y as float64, or raise a ValueError that says which family would fit it."""
        y = _as_numbers(y, label)
        outside = y[~self.contains(y)]
        if len(outside):
            raise ValueError(
                f"The {family} family needs {self.description}, but {label} has {len(outside)} "
                f"of {y.size} values that are not, such as {outside[0]:.10g}. "
                f"Use family={_family_for(y, family)!r}, or correct those rows."
            )
        return y


REAL = Support("finite numbers")
POSITIVE = Support("positive numbers", lower=0)
PROPORTION = Support("numbers strictly between 0 and 1", lower=0, upper=1)
SHARE = Support("numbers from 0 to 1", lower=0, upper=1, includes_lower=True, includes_upper=True)
AMOUNT = Support("zeros or positive numbers", lower=0, includes_lower=True)
COUNT = Support("whole numbers from 0 up", lower=0, includes_lower=True, integer=True)
AMOUNT_SIZE = 30  # Whole numbers that are typically smaller are counts, and no rounded amounts.


def _as_numbers(y: Array, label: str) -> Array:
    remedy = "Convert it to numbers, or use a classifier if it holds labels."
    if y.dtype.kind in "cmM":
        raise ValueError(f"{label} must hold real numbers, not {y.dtype}. {remedy}")
    try:
        numbers = y.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{label} must hold numbers ({error}). {remedy}") from error
    if wild := np.count_nonzero(~np.isfinite(numbers)):
        raise ValueError(f"{label} is NaN or infinite in {wild} places. Drop or fill those rows.")
    return numbers


def _family_for(y: Array, refused: str) -> str:
    """The nearest family to the refused one whose support holds all of y."""
    if y.min() < 0:
        return "normal"
    base = refused.removeprefix("zero_inflated_")
    if base not in ("exponential", "gamma", "lognormal", "weibull"):
        if y.max() == 1 and PROPORTION.contains(y).any():
            return "zero_one_inflated_beta"
        base = "beta" if y.max() < 1 else "gamma"
    return f"zero_inflated_{base}" if y.min() == 0 else base
