"""Rows in a group share their errors, so a column that they also share has few rows to show for it.

Counted row by row, every such column would beat chance. A member would then learn its groups by
heart from those columns, and stop before it had learned what varies within a group.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skprob._typing import Array


class Clusters(NamedTuple):
    groups: Array | None  # each row's, as a number
    shared: Array  # (columns,): each one's correlation between rows of the same group

    @classmethod
    def of(cls, groups: Array | None, x: Array) -> "Clusters":
        """For the columns of `x` (columns, rows)."""
        if groups is None or (size := np.bincount(groups)[groups].mean()) == 1:
            return cls(None, np.zeros(len(x)))
        shared = (_design_effects(x.T, groups) - 1) / (size - 1)
        return cls(groups, shared.clip(0, 1))

    def inflation(self, errors: Array, rows: Array | slice = slice(None)) -> Array:
        """Moulton's factor: how many times more each column explains of `errors` by chance."""
        effect = 1 if self.groups is None else _design_effects(errors, self.groups[rows]).mean()
        return np.asarray(1 + max(effect - 1, 0) * self.shared)


def _design_effects(values: Array, groups: Array) -> Array:
    """The variance of each column's sum, over what it would be for unrelated rows."""
    n, centred = len(values), values - values.mean(axis=0)
    sums = sparse.csc_array((np.ones(n), groups, np.arange(n + 1))) @ centred
    return np.asarray((sums**2).sum(axis=0) / ((centred**2).sum(axis=0) + 1e-12))
