"""What each constructor parameter may be."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from skprob._network.records import ACTIVATIONS

MAX_MEMBERS = 1_000
MAX_BINS = 1_024


def _is_int(value: Any, lowest: float, highest: float = math.inf) -> bool:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    return whole and lowest <= value <= highest


def _is_between(value: Any, lower: float, upper: float) -> bool:
    number: Any = value
    return isinstance(value, Real) and not isinstance(value, bool) and lower < number < upper


def _is_one_of(value: Any, *words: str) -> bool:
    return isinstance(value, str) and value in words


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


_Rule = tuple[str, Callable[[Any], bool]]
_FLAG: _Rule = "True or False", lambda v: isinstance(v, bool | np.bool_)
_COLUMN = (
    "None, or the name or position of a column of X",
    lambda v: v is None or isinstance(v, str) or _is_int(v, -math.inf),
)
_COUNT: _Rule = "'auto' or an integer from 1 up", lambda v: _is_one_of(v, "auto") or _is_int(v, 1)
_RULES: dict[str, _Rule] = {
    "hidden_layer_sizes": (
        "'auto', a positive integer or a tuple of them, such as (128,), or () for no hidden layer",
        lambda v: (
            _is_one_of(v, "auto") or all(_is_int(size, 1) for size in (v if _is_list(v) else [v]))
        ),
    ),
    "activation": ("'hardswish', 'relu' or 'smooth_relu'", lambda v: _is_one_of(v, *ACTIVATIONS)),
    "n_bins": (
        f"'auto' or an integer from 0 to the limit of {MAX_BINS:,}",
        lambda v: _is_one_of(v, "auto") or _is_int(v, 0, MAX_BINS),
    ),
    "categorical_features": (
        "'from_dtype', None, or a list of names, positions or bools",
        lambda v: v is None or _is_one_of(v, "from_dtype") or _is_list(v),
    ),
    "monotonic_cst": (
        "None, a dict from column name to -1, 0 or 1, or a list with one of those for each column",
        lambda v: v is None or isinstance(v, Mapping | list | tuple) or np.ndim(v) == 1,
    ),
    "solver": ("'adam' or 'lbfgs'", lambda v: _is_one_of(v, "adam", "lbfgs")),
    "n_members": (
        f"an integer from 1 to the limit of {MAX_MEMBERS:,}",
        lambda v: _is_int(v, 1, MAX_MEMBERS),
    ),
    "cv": (
        "None, a number of folds from 2 up, a splitter, or a list of (train, test) positions",
        lambda v: v is None or _is_int(v, 2) or _is_list(v) or hasattr(v, "get_n_splits"),
    ),
    "early_stopping": _FLAG,
    "alpha": (
        "'auto' or a number from 0 up",
        lambda v: _is_one_of(v, "auto") or (_is_between(v, -1, math.inf) and v >= 0),
    ),
    "learning_rate": ("a positive number", lambda v: _is_between(v, 0, math.inf)),
    "batch_size": _COUNT,
    "max_iter": _COUNT,
    "warm_start": _FLAG,
    "n_jobs": (
        "None, a number of threads, or -1 for all cores",
        lambda v: v is None or (_is_int(v, -math.inf) and v != 0),
    ),
    "verbose": ("0 or 1", lambda v: isinstance(v, bool | np.bool_) or _is_int(v, 0)),
    "random_state": (
        "None, an integer from 0 to 2**32 - 1, or a numpy.random.RandomState",
        lambda v: v is None or isinstance(v, np.random.RandomState) or _is_int(v, 0, 2**32 - 1),
    ),
    "scale": (
        "None, a positive number, or one for each output",
        lambda v: (
            v is None or all(_is_between(s, 0, math.inf) for s in (v if _is_list(v) else [v]))
        ),
    ),
    "point": (
        "'mean', 'median', 'mode', or a quantile level between 0 and 1",
        lambda v: _is_one_of(v, "mean", "median", "mode") or _is_between(v, 0, 1),
    ),
    "exposure": _COLUMN,
    "trials": _COLUMN,
    "class_weight": (
        "None, 'balanced', a dict from label to weight, or one such dict for each output",
        lambda v: (
            v is None
            or _is_one_of(v, "balanced")
            or all(isinstance(each, dict) for each in (v if isinstance(v, list) else [v]))
        ),
    ),
}


def check_parameters(estimator: Any, *names: str) -> None:
    """Raise a ValueError for the first wrong one of the named parameters, or of them all."""
    for name in names or sorted(_RULES.keys() & vars(estimator).keys()):
        allowed, holds = _RULES[name]
        if not holds(value := getattr(estimator, name)):
            raise ValueError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {allowed}. "
                f"Got {value!r} instead."
            )
