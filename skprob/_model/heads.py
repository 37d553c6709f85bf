"""The families of one model, and their places among the network's raw outputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skprob._data.dataset import Dataset
from skprob._data.targets import MAX_OUTPUTS, Target
from skprob._model.family_parameter import AUTO
from skprob._network.objective import Head, Objective
from skprob._typing import Array, Sides
from skprob._warn import warn
from skprob.distributions import Distribution, Joint
from skprob.families import Family


class Raw(NamedTuple):
    """All that the families need to make the distributions of some rows."""

    outputs: Array  # (members, rows, k)
    sides: Sides

    def of_member(self, member: int) -> "Raw":
        return self._replace(outputs=self.outputs[[member]])


@dataclass
class Heads:
    """Fitted families: one for each column of y, or one for them all."""

    families: list[Any]
    names: list[Any] | None
    n_columns: int

    @classmethod
    def fit(cls, families: list[Any], data: Dataset, classes: Any = None) -> "Heads":
        """Fit the families to y or, for labels that y may lack, to each one's `classes`."""
        if AUTO in families:
            raise ValueError("family='auto' needs held-out rows. For partial_fit, name a family.")
        sides = data.table.sides
        if "exposure" in sides:
            _check_exposure(families, data.target)
        parts = validated(families, data.target)
        if classes is not None:
            parts = _listed(classes, families)
        for family, y in zip(families, parts, strict=True):
            family.fit(
                family._per_unit(y, sides), data.weights if classes is None else np.ones(len(y))
            )
        return cls(families, *data.target.layout)

    def check_unchanged(self, families: list[Any], classes: Any = None) -> None:
        """Refuse to go on training if other families or classes are now asked for."""
        same = len(families) == len(self.families) and all(
            new == AUTO or repr(new) == repr(old)
            for new, old in zip(families, self.families, strict=True)
        )
        if not same:
            raise ValueError(
                f"Training cannot go on from a fit of {self.families} with {families}. Restore "
                "the family, or call fit with warm_start=False."
            )
        if classes is not None and len(families) == 1:
            known = self.families[0].classes_.tolist()
            if set(_listed(classes, families)[0].tolist()) != set(known):
                raise ValueError(f"classes differs from the first call's {known}. Pass the same.")

    @property
    def layout(self) -> tuple[list[Any] | None, int]:
        return self.names, self.n_columns

    @cached_property
    def spans(self) -> list[slice]:
        ends = np.cumsum([len(family.raw_names()) for family in self.families]).tolist()
        if ends[-1] > MAX_OUTPUTS:
            raise ValueError(
                f"y needs {ends[-1]:,} outputs from the network, and the limit is "
                f"{MAX_OUTPUTS:,}. Model fewer columns, classes or components at a time."
            )
        return [slice(*span) for span in zip([0, *ends], ends, strict=False)]

    def by_column(self, values: list[Any]) -> Any:
        """One value for each family, as users see them: alone, by y's names, or in a list."""
        if len(values) == 1:
            return values[0]
        return dict(zip(self.names, values, strict=True)) if self.names else values

    def split(self, raw: Array) -> Iterator[tuple[Any, Array]]:
        """Each family, with its part of the last axis."""
        return ((f, raw[..., span]) for f, span in zip(self.families, self.spans, strict=True))

    def varies(self) -> Array:
        """For each raw output, whether it depends on X."""
        flags = np.ones(self.spans[-1].stop, dtype=bool)
        for family, part in self.split(flags):
            constant = family._constant_names()
            part[:] = [name not in constant for name in family.raw_names()]
        return flags

    def objective(self, data: Dataset, solver: str) -> Objective:
        """The loss on these rows; for L-BFGS, with nothing but its true gradient."""
        heads, parts = [], validated(self.families, data.target)
        for family, y, span in zip(self.families, parts, self.spans, strict=True):
            encoded = family._encoded(y, data.table.sides)
            stages = family._stages() if solver == "lbfgs" else family._training_stages()
            heads.append(Head(stages, span, encoded, family._widening()))
        return Objective.of(heads, data.weights)

    def start(self, objective: Objective) -> Array:
        weights = objective.loss.sample_weight
        pairs = zip(self.families, objective.encoded(), strict=True)
        return np.concatenate([family.start(y, weights) for family, y in pairs])

    def settle(self, losses: Array) -> None:
        """Let each family fix what the network does not learn, given its kernel's mean loss."""
        for family, loss in zip(self.families, losses, strict=True):
            family._settle(float(loss))

    def in_units(self, losses: Array, data: Dataset, rows: Array | slice) -> Array:
        """From the kernels' mean losses (..., families) on some rows to the NLL in y's units."""
        total, parts = np.zeros(losses.shape[:-1]), validated(self.families, data.target.take(rows))
        sides = {role: values[rows] for role, values in data.table.sides.items()}
        for j, (family, y) in enumerate(zip(self.families, parts, strict=True)):
            total += family._rescored(losses[..., j])
            total += np.average(family._log_jacobian(y, sides), weights=data.weights[rows])
        return total

    def marginals(self, raw: Raw) -> list[Distribution]:
        """Each family's distribution."""
        return [family._pooled(part, raw.sides) for family, part in self.split(raw.outputs)]

    def pool(self, raw: Raw) -> Distribution:
        """The distribution of all the outputs."""
        parts = self.marginals(raw)
        if len(parts) > 1:
            return Joint(self.by_column(parts))
        if self.families[0].multivariate and self.names:
            return type(parts[0])(**{**parts[0].params, "names": self.names})
        return parts[0]

    def warn_if_rescaled(self, train: Dataset, validation: Dataset) -> None:
        """Warn where y_val looks as if it had missed a transformation that y went through."""
        parts = (validated(self.families, data.target) for data in (train, validation))
        for family, y, y_val in zip(self.families, *parts, strict=True):
            if not family.scaling:
                continue
            (low, high), (below, middle, above) = (
                np.quantile(y, [0.01, 0.99]),
                np.quantile(y_val, [0.01, 0.5, 0.99]),
            )
            span, span_val = high - low, above - below
            is_narrow = len(y_val) >= 20 and 0 < 30 * span_val < span and not low <= middle <= high
            if is_narrow or span_val > 10 * span > 0 or not low - span <= middle <= high + span:
                warn(
                    f"y_val is on a very different scale ({below:.3g} to {above:.3g}) from y "
                    f"({low:.3g} to {high:.3g}), so stopping on it will mislead. "
                    "TransformedTargetRegressor does not transform y_val: do that yourself.",
                )


def validated(families: list[Family], target: Target) -> list[Array]:
    """Each family's part of y."""
    if families[0].multivariate:
        return [families[0].validate(np.column_stack(target.columns), "y")]
    return [f.validate(target.columns[j], target.label(j)) for j, f in enumerate(families)]


def _check_exposure(families: list[Family], target: Target) -> None:
    unaffected = [j for j, family in enumerate(families) if not family._has_log_mean()]
    if len(unaffected) == len(families):
        raise ValueError(
            f"exposure multiplies the mean of a count or an amount, but the family is "
            f"{families[0].name}. Use a count family such as 'poisson' or a positive one such as "
            "'gamma', or leave exposure out."
        )
    for j in unaffected:
        warn(
            f"exposure does not apply to {target.label(j)}: it multiplies the mean of a count or "
            f"an amount, and the family there is {families[j].name}. If that output depends on "
            "it, choose such a family, or give X a copy of the column as a feature."
        )


def _listed(classes: Any, families: list[Family]) -> list[Array]:
    """Each family's labels, from the `classes` of `partial_fit`."""
    lists = [classes] if len(families) == 1 else list(classes)
    if len(lists) != len(families) or any(np.ndim(labels) != 1 for labels in lists):
        raise ValueError("classes must list the labels, with one list for each column of y.")
    return [
        f.validate(np.asarray(each), "classes") for f, each in zip(families, lists, strict=True)
    ]
