"""The distribution of one label among several that have an order."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype

from skprob._typing import Array
from skprob.distributions._checks import levels
from skprob.distributions._frames import unframed
from skprob.distributions._labels import as_labels
from skprob.distributions.categorical import Categorical
from skprob.distributions.histogram import Histogram
from skprob.distributions.univariate import Interval

_NUMBERS = {"integer", "floating", "mixed-integer-float"}


class Ordinal(Categorical):
    """A `Categorical` whose classes ascend, so that it has tails and quantiles.

    Parameters
    ----------
    probs : array-like of shape (K,) or (n, K)
        Probabilities that sum to 1 in each row.
    classes : array-like of shape (K,), optional
        The labels, from the lowest to the highest; 0, 1, ... by default.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Ordinal
    >>> pain = Ordinal([[0.6, 0.3, 0.1], [0.4, 0.25, 0.35]], classes=["none", "mild", "severe"])
    >>> pain.median().tolist(), pain.sf("mild").tolist()
    (['none', 'mild'], [0.1, 0.35])
    """

    def _of_places(self) -> Histogram:
        """The distribution of a label's place among the classes: 0, 1, ..."""
        bins = np.zeros((len(self), 2 * len(self.classes) - 1))
        bins[:, ::2] = self.probs
        return Histogram(np.arange(len(self.classes)).repeat(2), bins)

    def _places(self, y: ArrayLike) -> Array:
        labels, classes = as_labels(unframed(y)), self.classes
        kinds = {infer_dtype(each.ravel()) for each in (labels, classes)}
        if kinds <= _NUMBERS and (classes[1:] > classes[:-1]).all():
            # A number that is no class lies halfway between two places, or one beyond the last.
            ends = [np.searchsorted(classes, labels, side) for side in ("left", "right")]
            inside = (ends[0] + ends[1] - 1) / 2
            outside = [np.isnan(labels.astype(float)), labels < classes[0], labels > classes[-1]]
            return np.select(outside, [np.nan, -1.0, len(classes)], inside)
        places = self._positions(labels)
        if (places < 0).any():
            raise ValueError(
                f"The label {labels[places < 0].tolist()[0]!r} has no place in the order. Give one "
                f"of {self.classes[:20].tolist()}."
            )
        return places

    def cdf(self, y: ArrayLike) -> Array:
        """The probability of the label `y` or a lower one."""
        return self._of_places().cdf(self._places(y))

    def sf(self, y: ArrayLike) -> Array:
        """The probability of a label above `y`."""
        return self._of_places().sf(self._places(y))

    def ppf(self, q: ArrayLike) -> Array:
        """The lowest label with ``cdf(label) >= q``; `q` broadcasts against the rows."""
        return self.classes[self._of_places().ppf(q).astype(np.intp)]

    def quantile(self, q: ArrayLike) -> Array:
        """The lowest label with ``cdf(label) >= q``: (n,) for one level, (n, m) for a list."""
        return self.classes[self._of_places().quantile(q).astype(np.intp)]

    def median(self) -> Array:
        """The quantile of each row at level 0.5."""
        return self.ppf(0.5)

    def interval(self, coverage: float = 0.9) -> Interval:
        """The equal-tailed labels ``(lower, upper)`` that hold at least `coverage` of a row."""
        ends = self._of_places().interval(coverage)
        return Interval(*(self.classes[end.astype(np.intp)] for end in ends))

    def _summary_columns(self, quantiles: ArrayLike) -> dict[Any, Array]:
        columns = {f"q{q:.12g}": self.ppf(q) for q in levels(quantiles).ravel()}
        return super()._summary_columns(quantiles) | columns

    @classmethod
    def _concatenate(cls, parts: Sequence[Self]) -> Self:
        table, classes = cls._union(parts)
        runs = [part.classes for part in parts]
        if classes.dtype.kind in "iuf" and all((run[1:] > run[:-1]).all() for run in runs):
            return cls(table, classes)
        places = {label: place for place, label in enumerate(classes.tolist())}
        order = _merged([[places[label] for label in run.tolist()] for run in runs])
        return cls(table[:, order], classes[order])


def _merged(runs: list[list[int]]) -> list[int]:
    """The one order that agrees with all the ascending runs."""
    steps = {step for run in runs for step in pairwise(run)}
    sorter = TopologicalSorter[int]({item: () for run in runs for item in run})
    for lower, higher in steps:
        sorter.add(higher, lower)
    try:
        order = list(sorter.static_order())
    except CycleError:
        order = []
    if not order or not steps.issuperset(pairwise(order)):
        raise ValueError(
            "The classes of these Ordinals do not settle one order. Give them all the same classes."
        )
    return order
