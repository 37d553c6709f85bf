"""The number in each row that `explain` is asked about."""

import re
from numbers import Real
from typing import Any

import numpy as np

from skprob._typing import Array
from skprob.distributions import Beta, BetaBinomial, Dirichlet, Joint
from skprob.distributions._labels import LabelDistribution

_SUMMARIES = ("mean", "median", "std", "var")


def quantities(dist: Any, of: Any) -> dict[str, Array]:
    """One for each output, class or item that has it, by name."""
    parts = dict(zip(dist.names, dist.marginals, strict=True)) if isinstance(dist, Joint) else {}
    if not parts:
        found = _of_one(dist, of)
    else:
        each = {name: _of_one(part, of) for name, part in parts.items()}
        found = {
            f"{name}.{key}" if len(own) > 1 else str(name): values
            for name, own in each.items()
            for key, values in own.items()
        }
    if not found:
        choices = [choice for part in parts.values() or [dist] for choice in _choices(part)]
        raise ValueError(
            f"of={of!r} names no number that this model predicts. Choose from "
            f"{list(dict.fromkeys(choices))[:30]}, or for a numeric y a quantile level such as 0.9."
        )
    if not all(np.isfinite(values).all() for values in found.values()):
        raise ValueError(
            f"of={of!r} is not finite in some rows, so it cannot be shared out among the columns. "
            "Explain a quantile instead, such as of=0.9."
        )
    return found


def _of_one(dist: Any, of: Any) -> dict[str, Array]:
    is_level = isinstance(of, Real) and 0 < float(of) < 1
    if isinstance(dist, LabelDistribution):
        chances = dict(zip(dist.classes.tolist(), dist._table().T, strict=True))
        if of in chances:
            return {str(of): chances[of]}
        if of in ("mean", "probs"):
            shown = list(chances.items())[1 if len(chances) == 2 else 0 :]
            return {str(label): values for label, values in shown}
        if dist.classes.dtype.kind not in "iuf":
            return {}
    if is_level and hasattr(dist, "quantile"):
        values = dist.quantile(of)
    elif of in _SUMMARIES and hasattr(dist, of):
        values = getattr(dist, of)()
    else:
        return {key: v for key, v in _parameters(dist).items() if of in (key, _bare(key))}
    if values.ndim == 1:
        return {str(of): values}
    return dict(zip(map(str, dist.names), values.T, strict=True))


def _parameters(dist: Any) -> dict[str, Array]:
    """The columns of `to_frame`, and the sums that some families have for a parameter."""
    columns = dist._parameter_columns()
    while hasattr(dist, "base"):
        dist = dist.base
    if isinstance(dist, Beta | BetaBinomial):
        columns["concentration"] = dist.params["a"] + dist.params["b"]
    if isinstance(dist, Dirichlet):
        columns["precision"] = dist.params["concentration"].sum(axis=1)
    return columns


def _choices(dist: Any) -> list[Any]:
    if isinstance(dist, LabelDistribution):
        return ["mean", *dist.classes.tolist()]
    summaries = [name for name in _SUMMARIES if hasattr(dist, name)]
    return [*summaries, *map(_bare, _parameters(dist))]


def _bare(key: str) -> str:
    """A parameter's own name, from a column's of `to_frame`, such as "base.loc[0]"."""
    return re.sub(r"^(base\.)+|\[.*\]$", "", key)
