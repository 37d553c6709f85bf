"""Read `monotonic_cst`: the way, if any, in which each column of X must move the prediction."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import pandas as pd

from skprob._data import columns as col


def read_directions(constraints: Any, names: list[Any]) -> dict[int, int]:
    """1 or −1 by the position of each constrained column."""
    if constraints is None:
        return {}
    if isinstance(constraints, pd.Series) and not isinstance(constraints.index, pd.RangeIndex):
        constraints = constraints.to_dict()
    if isinstance(constraints, Mapping):
        if unknown := [name for name in constraints if name not in names]:
            raise ValueError(
                f"monotonic_cst names {unknown[:10]}, but X's {len(names)} columns are "
                f"{names[:10]}. Use their names, or give -1, 0 or 1 for each column in order. In "
                "a Pipeline, names need set_output(transform='pandas')."
            )
        constraints = [constraints.get(name, 0) for name in names]
    if len(constraints) != len(names):
        raise ValueError(
            f"monotonic_cst has {len(constraints)} values, but X has {len(names)} columns. Give "
            "one for each column, or a dict by column name."
        )
    for name, value in zip(names, constraints, strict=True):
        if not (isinstance(value, Real) and value in (-1, 0, 1)):
            raise ValueError(
                f"monotonic_cst must be 1 (rising), -1 (falling) or 0 (free), but is {value!r} "
                f"for column {name!r}."
            )
    return {j: int(value) for j, value in enumerate(constraints) if value}


def check_directed(name: Any, kind: str, role: str | None) -> None:
    """Refuse a constraint on a column that is not read as one number."""
    if role:
        fault = f"is the {role}, and so no feature. Leave it out, or give it 0."
    elif kind in col.CATEGORICAL:
        what = "categories" if kind == col.CODES else "text"
        fault = f"holds {what}. If its levels have an order, replace them with numbers."
    elif kind in col.ANY_DATES:
        fault = (
            "holds dates, which also stand for weekdays and seasons. To constrain a trend, "
            "replace them with the time since a fixed date."
        )
    else:
        return
    raise ValueError(f"monotonic_cst constrains column {name!r}, which {fault}")
