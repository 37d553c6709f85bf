"""Check what a picture is asked to show, and pick one output of several."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from skprob._data.frames import as_pandas
from skprob._observations import Observations, Output, check_distribution, observe
from skprob._typing import Array
from skprob.distributions import PlackettLuce
from skprob.distributions._checks import generator


def one_output(dist: Any, output: Hashable) -> Any:
    """The distribution of the chosen output."""
    check_distribution(dist)
    if not len(dist):
        raise ValueError("There is nothing to draw, because dist has no rows. Give one or more.")
    if not hasattr(dist, "marginals"):
        if output not in (None, 0, dist.name):
            raise ValueError(f"There is no output {output!r}: y has only one. Leave out output=.")
        return dist
    return dist.marginals[output_position(dist, output)]


def output_position(dist: Any, output: Hashable) -> int:
    if output is None and len(dist.names) > 1:
        raise ValueError(f"There are several outputs. Choose one of {dist.names} with output=.")
    dist.marginal(0 if output is None else output)  # Refuses an output that is not there.
    return dist.names.index(output) if output in dist.names else int(output or 0)  # type: ignore[call-overload]


def observed(y_true: Any, dist: Any, output: Hashable, sample_weight: Any = None) -> Observations:
    """The chosen output's rows; `y_true` holds every output, or that one alone."""
    marginal = one_output(dist, output)
    if isinstance(dist, PlackettLuce):
        raise ValueError(
            "This picture needs one number or label a row, not a ranking. For rankings, use "
            "dist.plot() or ParameterDependenceDisplay."
        )
    y_true = as_pandas(y_true)
    if marginal is dist or not (isinstance(y_true, dict) or np.ndim(y_true) == 2):
        return observe(y_true, marginal, sample_weight)
    seen = observe(y_true, dist, sample_weight)
    column = seen.table.iloc[:, [output_position(dist, output)]]
    return seen._replace(table=column, dist=one_output(seen.dist, output))


def known(y_true: Any, dist: Any, output: Hashable, sample_weight: Any = None) -> Output:
    """The chosen output's rows, without those in which it has a gap."""
    (rows,) = observed(y_true, dist, output, sample_weight).outputs()
    if not rows.rows.any():
        raise ValueError(f"The output {rows.name!r} is missing in every row. Choose another.")
    return rows


def target_name(dist: Any, output: Hashable, y_true: Any = None) -> str:
    """What to call the chosen output on an axis: its name in training, or else in `y_true`."""
    name, several = one_output(dist, output).name, hasattr(dist, "marginals")
    position = output_position(dist, output) if several else 0
    if name is not None and not (several and name == position):
        return str(name)
    y_true = as_pandas(y_true)
    given = list(getattr(y_true, "columns", [getattr(y_true, "name", None)]))
    name = given[position if len(given) > 1 else 0]
    return str(name) if isinstance(name, str) and name else f"y[{position}]" if several else "y"


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}; got {value!r}.")


def check_count(name: str, value: Any, others: tuple[Any, ...] = ()) -> None:
    if not (value >= 1 if isinstance(value, int | np.integer) else value in others):
        more = "".join(f" or {other!r}" for other in others)
        raise ValueError(f"{name} must be a positive integer{more}; got {value!r}.")


def some_rows(count: int, subsample: int | None, random_state: Any) -> Array:
    """The positions of at most `subsample` random rows, in order."""
    check_count("subsample", subsample, (None,))
    if subsample is None or count <= subsample:
        return np.arange(count)
    if not isinstance(random_state, np.random.RandomState):
        random_state = generator(random_state)
    return np.sort(random_state.choice(count, subsample, replace=False))


def spread(rows: Array, most: int) -> Array:
    """At most `most` of these rows: the middle one of each of that many equal runs."""
    if len(rows) <= most:
        return rows
    return rows[((np.arange(most) + 0.5) * len(rows) / most).astype(np.intp)]
