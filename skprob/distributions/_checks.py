"""Validation of parameters and arguments."""

import sys
from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from skprob._typing import Array
from skprob.distributions._frames import unframed

Seed = int | np.random.Generator | np.random.RandomState | None

_P = ParamSpec("_P")
_R = TypeVar("_R")
_HUGE = sys.float_info.max
_DOMAINS = {
    "real": (-_HUGE, _HUGE, "finite"),
    "positive": (5e-324, _HUGE, "positive and finite"),
    "nonnegative": (0.0, _HUGE, "non-negative and finite"),
    "probability": (0.0, 1.0, "between 0 and 1"),
}


def quietly(func: Callable[_P, _R]) -> Callable[_P, _R]:
    """Silence NumPy where log 0, overflow or an unused branch of `where` is expected."""

    @wraps(func)
    def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        with np.errstate(all="ignore"):
            return func(*args, **kwargs)

    return wrapper


def parameter(name: str, value: ArrayLike, domain: str, ndim: int = 1) -> Array:
    """A float64 copy of a parameter with `ndim` axes, of which the first is the rows."""
    try:
        array = np.array(value, dtype=np.float64, ndmin=ndim)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from error
    if array.ndim != ndim:
        raise ValueError(
            f"{name} must be at most {ndim}-dimensional, with the rows first; "
            f"got shape {array.shape}."
        )
    low, high, wording = _DOMAINS[domain]
    if array.size == 1 and low <= array.item() <= high:
        return array
    valid = (array >= low) & (array <= high)
    if not valid.all():
        raise ValueError(
            f"{name} must be {wording}, but {np.count_nonzero(~valid)} of its {array.size} values "
            f"are not, such as {array[~valid][0]}."
        )
    return array


def simplex(name: str, value: ArrayLike) -> Array:
    """Rows of probabilities that sum to one, with rounding as coarse as float32's mended."""
    array = parameter(name, value, "nonnegative", 2)
    total = array.sum(axis=1, keepdims=True)
    miss = np.abs(total - 1)
    if (miss > 1e-5).any():
        raise ValueError(
            f"Each row of {name} must sum to 1, but one sums to {total.flat[miss.argmax()]}. "
            "Divide each row by its sum."
        )
    # Rows that are already right keep their bits, so that storing them changes nothing.
    return np.minimum(np.where(miss > 1e-12, array / total, array), 1.0)


def plain(value: Any) -> Any:
    """A NumPy scalar as Python's own, unless it is a time, which could turn into an integer."""
    return value.item() if isinstance(value, np.generic) and value.dtype.kind not in "mM" else value


def column_names(names: Iterable[Hashable] | None, count: int) -> tuple[Hashable, ...]:
    """`count` distinct names, 0, 1, ... by default."""
    given = range(count) if names is None else names
    result = tuple(map(plain, given))
    if len(result) != count or len(set(result)) != count:
        raise ValueError(f"names must hold {count} distinct names; got {list(result)}.")
    return result


def levels(q: ArrayLike) -> Array:
    """Probability levels as floats."""
    array = np.asarray(unframed(q), dtype=np.float64)
    valid = (array >= 0) & (array <= 1)
    if not valid.all():
        raise ValueError(
            f"Quantile levels must be between 0 and 1, such as 0.9; got {array[~valid].flat[0]}."
        )
    return array


def generator(random_state: Seed) -> np.random.Generator:
    """A generator from any kind of seed. None draws one from NumPy's global generator."""
    random_state = check_random_state(None) if random_state is None else random_state
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**32, size=4, dtype=np.uint32))
    return np.random.default_rng(random_state)
