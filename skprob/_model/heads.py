"""The families of one model, and their places among the network's raw outputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skprob._data.dataset import Dataset
from skprob._data.targets import MAX_OUTPUTS, Target
from skprob._model.family_parameter import AUTO
from skprob._model.observed import Observed
from skprob._network.objective import Objective
from skprob._typing import Array, Sides
from skprob._warn import warn
from skprob.distributions import Distribution, Joint
from skprob.distributions._spelling import warn_if_classes_are_twins, warn_if_misspelt
from skprob.families import Family
from skprob.families._labels import LabelFamily


class Raw(NamedTuple):
    """All that the families need to make the distributions of some rows."""

    outputs: Array  # (members, rows, k)
    sides: Sides
    undoubted: Array | None = None  # the same without the doubt from distance or disagreement

    @property
    def plain(self) -> Array:
        return self.outputs if self.undoubted is None else self.undoubted

    def shifted(self, shift: Array | float) -> "Raw":
        return Raw(self.outputs + shift, self.sides, self.plain + shift)

    def of_member(self, member: int) -> "Raw":
        return Raw(self.plain[[member]], self.sides)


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
        for role in data.table.sides:
            _check_side(role, families, data.target)
        if data.target.is_censored:
            families = [family._for_censored() for family in families]
        heads = cls(families, *data.target.layout)
        listed = [] if classes is None else _listed(classes, families)
        for j, (family, seen) in enumerate(heads.observed(data)):
            if classes is None:
                seen.fit(family, data.weights, data.target.label(j))
            else:
                warn_if_classes_are_twins(listed[j], "classes")
                family.fit(listed[j], np.ones(len(listed[j])))
        return heads

    def observed(self, data: Dataset) -> Iterator[tuple[Any, Observed]]:
        """Each family, with its part of y."""
        parts = Observed.of(self.families, data.target, data.table.sides, data.kept)
        return zip(self.families, parts, strict=True)

    def columns(self, target: Target) -> list[Array]:
        """Each family's part of y, checked, and with any gaps left as they are."""
        parts = Observed.of(self.families, target, {})
        for family, seen in zip(self.families, parts, strict=True):
            if hasattr(family, "classes_"):
                warn_if_misspelt(seen.values, family.classes_)
        pairs = zip(parts, target.columns, strict=False)
        return [seen.values if seen.is_complete else column for seen, column in pairs]

    def check_unchanged(self, families: list[Any], classes: Any = None) -> None:
        """Refuse to go on training if other families or classes are now asked for."""
        same = len(families) == len(self.families) and all(
            new == AUTO or repr(old) in (repr(new), repr(new._for_censored()))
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

    def locating(self) -> Array:
        """For each raw output, whether it is a location's."""
        return np.concatenate([family._locating() for family in self.families])

    def centre(self, raw: Array) -> Array:
        """The members' locations (n, k), with zeros for the other raw outputs."""
        return np.hstack([f._centre(part) for f, part in self.split(raw)]) * self.locating()

    def level(self, raw: Array, sides: Sides) -> Array:
        """The members' locations (n, k), where another fit's could be moved to them, else zero."""
        return np.hstack([family._level(part, sides) for family, part in self.split(raw)])

    def widened(self, raw: Array, amounts: Array) -> Array:
        """Raw outputs (..., n, k), with each head widened by its amount."""
        if not any(amounts.tolist()):
            return raw
        pairs = zip(self.split(raw), amounts, strict=True)
        parts = [f._widened(part, np.full(raw.shape[-2], amount)) for (f, part), amount in pairs]
        return np.concatenate(parts, axis=-1)

    def kept(self, amounts: Array) -> Array:
        """The share of each raw output that is left after that widening, which shrinks logits."""
        pairs = zip(self.families, amounts, strict=True)
        return np.exp(-np.hstack([amount * family._widening()[0] for family, amount in pairs]))

    def objective(self, data: Dataset, solver: str) -> Objective:
        """The loss on these rows; for L-BFGS, with nothing but its true gradient."""
        pairs = zip(self.observed(data), self.spans, strict=True)
        heads = [seen.head(family, span, solver) for (family, seen), span in pairs]
        return Objective.of(heads, data.weights)

    def start(self, objective: Objective, data: Dataset) -> Array:
        pairs = zip(self.observed(data), objective.encoded(), strict=True)
        return np.concatenate([seen.start(family, y, objective) for (family, seen), y in pairs])

    def presence(self, data: Dataset, rows: Array | slice) -> Array:
        """For each head, the share of these rows' weight that has no gap in it."""
        if len(self.families) == 1:
            return np.ones(1)
        present = [~pd.isna(column[rows]) for column in data.target.columns]
        return np.average(present, axis=1, weights=data.weights[rows])

    @property
    def are_labels(self) -> bool:
        return all(isinstance(each, LabelFamily) for each in self.families)

    @property
    def spread_varies(self) -> bool:
        """Whether some family has a spread that depends on X, beside a location."""
        parts = self.split(self.varies())
        return any(
            not isinstance(family, LabelFamily) and varies.sum() > 1 and family._has_spread(True)
            for family, varies in parts
        )

    def settle(self, losses: Array) -> None:
        """Let each family fix what the network does not learn, given its kernel's mean loss.

        The means are over the rows without a gap, and NaN if there were none.
        """
        for family, loss in zip(self.families, losses, strict=True):
            if not np.isnan(loss):
                family._settle(float(loss))

    def in_units(self, losses: Array, data: Dataset, rows: Array | slice) -> Array:
        """From the kernels' mean losses (..., families) on some rows to the NLL in y's units."""
        total, shares = np.zeros(losses.shape[:-1]), self.presence(data, rows)
        for j, (family, seen) in enumerate(self.observed(data)):
            if shares[j]:
                total += shares[j] * family._rescored(losses[..., j] / shares[j])
                total += np.average(seen.log_jacobian(family)[rows], weights=data.weights[rows])
        return total

    def marginals(self, raw: Raw) -> list[Distribution]:
        """Each family's distribution."""
        return [family._pooled(part, raw.sides) for family, part in self.split(raw.outputs)]

    def nll(self, marginals: list[Distribution], data: Dataset) -> float:
        """The mean NLL of some rows under their distributions, in y's units."""
        return float(np.average(self.nll_by_row(marginals, data), weights=data.weights))

    def nll_by_row(self, marginals: list[Distribution], data: Dataset) -> Array:
        pairs = zip(marginals, self.observed(data), strict=True)
        return -np.sum([seen.log_prob(marginal) for marginal, (_, seen) in pairs], axis=0)

    def pool(self, raw: Raw) -> Distribution:
        """The distribution of all the outputs."""
        parts = self.marginals(raw)
        if len(parts) > 1:
            return Joint(self.by_column(parts))
        if self.families[0].multivariate and self.names:
            return type(parts[0])(**{**parts[0].params, "names": self.names})
        return parts[0]

    def warn_if_scarce(self, train: Dataset, least: int) -> None:
        """Warn where the table has enough rows, but too few of them have a value of y."""
        for j, (_, seen) in enumerate(self.observed(train)):
            if seen.n_telling < least <= len(train):
                cause = "missing" if seen.bounds is None else "censored"
                warn(
                    f"{train.target.label(j)} is {cause} in all but {seen.n_telling} of "
                    f"{len(train):,} rows, so its distributions may be far off and too narrow. Use "
                    f"at least {least} known values, or treat the intervals with caution."
                )


def _check_side(role: str, families: list[Family], target: Target) -> None:
    """Its column is no feature, so an output that it does not serve cannot see it."""
    if role == "exposure":
        serves = [family._has_log_mean() for family in families]
        meaning = "multiplies the mean of a count or an amount"
        choices = "a count family such as 'poisson' or a positive one such as 'gamma'"
    else:
        serves = [family._takes_trials for family in families]
        meaning = "is the number that y's successes are out of"
        choices = "'binomial' or 'beta_binomial'"
    if not any(serves):
        raise ValueError(
            f"{role} {meaning}, but the family is {families[0].name}. Use {choices}, or leave "
            f"{role} out."
        )
    for j in np.flatnonzero(np.logical_not(serves)).tolist():
        warn(
            f"{role} does not apply to {target.label(j)}: it {meaning}, and the family there is "
            f"{families[j].name}. If that output depends on it, choose such a family, or give X a "
            "copy of the column as a feature."
        )


def _listed(classes: Any, families: list[Family]) -> list[Array]:
    """Each family's labels, from the `classes` of `partial_fit`."""
    lists = [classes] if len(families) == 1 else list(classes)
    if len(lists) != len(families) or any(np.ndim(labels) != 1 for labels in lists):
        raise ValueError("classes must list the labels, with one list for each column of y.")
    return [
        f.validate(np.asarray(each), "classes") for f, each in zip(families, lists, strict=True)
    ]
