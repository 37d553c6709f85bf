"""From a family's raw outputs, which see y scaled, to its parameters on their links' scales."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from skprob._model.heads import Heads
from skprob._typing import Array
from skprob._warn import warn
from skprob.families import (
    BetaFamily,
    CategoricalFamily,
    DirichletFamily,
    GaussianMixtureFamily,
    HistogramFamily,
    MultivariateNormalFamily,
    OrdinalFamily,
    PlackettLuceFamily,
    VonMisesFamily,
)

_LINKS: list[Callable[[Array], Array]] = [
    np.positive, np.log, logit, lambda x: np.log(x - 1), lambda x: logit(x - 1),
]  # fmt: skip
# The parameters whose raw outputs, from some place on, pass through a softmax.
_SOFTMAX = {
    (CategoricalFamily, "probs"): 0, (DirichletFamily, "mean"): 0, (HistogramFamily, "probs"): 2,
    (GaussianMixtureFamily, "weights"): 0, (PlackettLuceFamily, "logits"): 0,
}  # fmt: skip


class Link(NamedTuple):
    """One parameter on its link's scale, which is ``offset + slopes @ raw``."""

    label: str
    output: int  # its own raw output
    offset: float
    slopes: Array


def prefix_of(heads: Heads, j: int) -> str:
    """What tells one output's parameters from another's."""
    return f"{(heads.names or range(heads.n_columns))[j]}." if len(heads.families) > 1 else ""


def reference_of(family: Any, parameter: str) -> int | None:
    """The first of a parameter's raw outputs of which only the differences count, if any."""
    places = (_SOFTMAX.get((cls, parameter)) for cls in type(family).__mro__)
    return next((place for place in places if place is not None), None)


def links_of(family: Any, columns: list[Any] | None, at: Array) -> list[Link]:
    """The links of a family of y's `columns`. `at` holds the raw outputs that are constant."""
    names, unit = np.array(family.raw_names()), np.eye(len(at))
    links = []
    for name in dict.fromkeys(names.tolist()):
        outputs = np.flatnonzero(names == name).tolist()
        labels = _labels(family, name, columns, len(outputs))
        reference = reference_of(family, name)
        for place, (label, output) in enumerate(zip(labels, outputs, strict=True)):
            if reference is None or place < reference:
                links.append(Link(label, output, *_measured(family, name, place, output, at)))
            elif place > reference:
                links.append(Link(label, output, 0.0, unit[output] - unit[outputs[reference]]))
    return links


def _labels(family: Any, name: str, columns: list[Any] | None, count: int) -> list[str]:
    parts: Any = range(count)
    if isinstance(family, CategoricalFamily):
        parts = family.classes_
    elif isinstance(family, OrdinalFamily) and name == "thresholds":
        parts = family.order_[1:-1]
    elif isinstance(family, MultivariateNormalFamily) and name == "scale_tril":
        own = columns or list(range(len(family.column_locs_)))
        parts = [*own, *(f"{own[j]}~{own[m]}" for j in range(len(own)) for m in range(j))]
    elif isinstance(family, HistogramFamily):
        parts = ["centre", "width", *range(count - 2)]
    elif count == 1:
        return [name]
    elif isinstance(family, VonMisesFamily):
        parts = ["cos", "sin"]
    elif family.multivariate and columns and len(columns) == count:
        parts = columns
    return [f"{name}[{part}]" for part in parts]


def _measured(family: Any, name: str, place: int, output: int, at: Array) -> tuple[float, Array]:
    """The offset and slopes of whichever link makes the parameter linear in its raw output."""
    unit = np.eye(len(at))
    base = getattr(family, "base_", family)  # whose raw outputs come first
    is_unitless = isinstance(base, BetaFamily) and name == "concentration"
    if not base.scaling or name not in base.parameters or is_unitless or name == "probs":
        return 0.0, unit[output]

    def dist(raw: Array) -> Any:
        return base.distribution(raw[:, : len(base.raw_names())])

    probe = dist(np.outer([0, 0.2, 0.4], unit[output]))
    bends = {link: _bend(link, _parameter(probe, name)[:, place]) for link in _LINKS}
    # Far from 0, a log looks as straight as the identity.
    is_real = (name == "loc" or probe.domains.get(name) == "real") and bends[np.positive] < 1e-4
    link = np.positive if is_real else min(bends, key=bends.__getitem__)
    if not bends[link] < 1e-4:
        warn(
            f"The link of {name} in the {family.name} family is no identity, log or logit that its "
            "distribution shows. Its terms are those of the raw output, which sees y scaled."
        )
        return 0.0, unit[output]
    # A constant may lie where its link levels off, or enter another's, as Tweedie's power does.
    moved = [output] if family.multivariate else list(range(len(at)))
    steps, slopes = np.where(at, 1e-4, 0.2), np.zeros(len(at))
    nudges = (unit * steps)[moved]
    up, down, centre = (
        link(_parameter(dist(at + way * nudges), name)[:, place]) for way in (1, -1, 0)
    )
    slopes[moved] = (up - down) / (2 * steps[moved])
    return float(centre[0] - slopes @ at), slopes


def _bend(link: Callable[[Array], Array], values: Array) -> float:
    """How far the link leaves three values from even spacing."""
    with np.errstate(all="ignore"):
        low, middle, high = link(values)
        return float(np.nan_to_num(abs((low + high - 2 * middle) / (high - low)), nan=np.inf))


def _parameter(dist: Any, name: str) -> Array:
    """Its values (rows, parts), or NaN if the distribution does not show it."""
    values: Any = getattr(dist, name, np.full(len(dist), np.nan))
    values = values() if callable(values) else values
    if name == "scale_tril":  # each output's scale, and its regression on those before it
        scales = values.diagonal(axis1=1, axis2=2)
        regressions = -np.linalg.inv(values / scales[:, None])
        return np.hstack([scales, regressions[:, *np.tril_indices(scales.shape[1], -1)]])
    return np.asarray(values).reshape(len(dist), -1)
