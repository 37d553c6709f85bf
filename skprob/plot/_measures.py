"""The numbers that can be read off a distribution and followed along a feature."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from skprob._typing import Array
from skprob.distributions import Distribution, PlackettLuce, Recalibrated, Transformed
from skprob.plot._inputs import one_output, target_name
from skprob.plot._style import percent

_SUMMARIES = ("mean", "median", "mode", "std", "var", "entropy")
_DIRECTIONS = ("loc", "mean", "median", "mode")
_LEVELS = [0.05, 0.5, 0.95]


class Measure(NamedTuple):
    """One panel: what its axis is called, and for each of its lines a value in every row."""

    label: str
    lines: dict[Any, Array]
    period: float | None = None


def measure(dist: Any, parameter: Any, output: Hashable) -> list[Measure]:
    """A panel for each name or function, and one for all the quantile levels."""
    if parameter is None:
        parameter = _default(one_output(dist, output))
    asked = list(parameter) if isinstance(parameter, list | tuple | np.ndarray) else [parameter]
    if not asked:
        raise ValueError("parameter is empty. Name one or more, or leave it None for them all.")
    levels = sorted({each for each in asked if isinstance(each, float | np.floating)}, reverse=True)
    found = []
    for each in asked:
        if callable(each):
            found.append(_applied(each, dist if output is None else one_output(dist, output)))
        elif each not in levels:
            found.append(_named(each, one_output(dist, output), target_name(dist, output)))
    if levels:
        found.append(_quantiles(levels, one_output(dist, output), target_name(dist, output)))
    return found


def _default(dist: Any) -> Any:
    if isinstance(dist, PlackettLuce):
        return "mean"
    if hasattr(dist, "classes"):
        return "probs"
    # A mixture's components come in no order, and a base's parameters no longer describe y.
    parameters = _parameters(dist)
    derived = isinstance(dist, Transformed | Recalibrated)
    if derived or any(value.ndim > 1 for value in parameters.values()):
        return _LEVELS
    return list(parameters)


def _parameters(dist: Distribution) -> dict[str, Array]:
    """The parameters, with those of an inner distribution named as in `to_frame`."""
    found: dict[str, Array] = {}
    for key, value in dist.params.items():
        if isinstance(value, Distribution):
            found |= {f"{key}.{inner}": values for inner, values in _parameters(value).items()}
        else:
            found[key] = value
    return found


def _named(name: Any, dist: Any, target: str) -> Measure:
    parameters, labels = _parameters(dist), hasattr(dist, "classes")
    summaries = [key for key in _SUMMARIES if hasattr(dist, key) and not (labels and key == "mode")]
    if name not in [*parameters, *summaries]:
        levels = ", a quantile level such as 0.9" if hasattr(dist, "quantile") else ""
        raise ValueError(
            f"A {type(dist).__name__} has no parameter {name!r}. Give one of "
            f"{[*parameters, *summaries]}{levels}, or a function of the distribution."
        )
    values = parameters[name] if name in parameters else getattr(dist, name)()
    if labels and name == "probs" and values.ndim == 1:
        return Measure(f"P({target} = {dist.classes[1]})", {name: values})
    if labels and name == "probs":
        return Measure(f"Probability of {target}", dict(zip(dist.classes, values.T, strict=True)))
    if isinstance(dist, PlackettLuce) and values.ndim == 2:
        label = name if name in parameters else f"{name} rank"
        return Measure(label, dict(zip(dist.names, values.T, strict=True)))
    period = dist._period if name in _DIRECTIONS else None
    return Measure(f"{name} of {target}", _lines(name, values), period)


def _quantiles(levels: list[Any], dist: Any, target: str) -> Measure:
    if not hasattr(dist, "quantile"):
        raise ValueError(f"A {type(dist).__name__} has no quantiles. Leave parameter None.")
    if not all(0 < level < 1 for level in levels):
        raise ValueError(f"A quantile level must be between 0 and 1, such as 0.9; got {levels}.")
    lines = {f"{percent(level)} quantile": dist.quantile(level) for level in levels}
    label = target if len(lines) > 1 else f"{next(iter(lines))} of {target}"
    return Measure(label, lines, dist._period)


def _applied(func: Any, dist: Distribution) -> Measure:
    values = np.asarray(func(dist), dtype=np.float64)
    if values.shape[:1] != (len(dist),) or values.ndim > 2:
        raise ValueError(
            f"A function given as parameter must return a value for each of the {len(dist)} rows "
            f"of its distribution; got shape {values.shape}."
        )
    name = getattr(func, "__name__", "value").replace("<lambda>", "value")
    return Measure(name, _lines(name, values))


def _lines(name: str, values: Array) -> dict[Any, Array]:
    if values.ndim == 1:
        return {name: values}
    return {f"{name}[{k}]": column for k, column in enumerate(values.T)}
