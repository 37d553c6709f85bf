"""A distribution of any shape, as the probabilities of bins."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, ndtr

from skprob._typing import Array
from skprob.distributions._atoms import DensityWithAtoms
from skprob.distributions._bins import Bins, check_edges
from skprob.distributions._checks import quietly, simplex
from skprob.distributions._numerics import weighted
from skprob.distributions._search import count_below, picked

_BLOCK_ROWS = 1024


class Histogram(DensityWithAtoms):
    """Y lies between ``edges[k]`` and ``edges[k + 1]`` with probability ``probs[k]``.

    The density is flat within a bin. A bin between two equal edges is a point mass. A bin that
    reaches to infinity is an exponential tail, whose scale is the width of the bin beside it.
    `log_prob`, `pdf` and `entropy` use the mass where a value has one, and the density elsewhere.

    Parameters
    ----------
    edges : array-like of shape (K + 1,) or (n, K + 1)
        Ascending. The first may be ``-inf`` and the last ``inf``.
    probs : array-like of shape (K,) or (n, K)
        Probabilities that sum to 1 in each row.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Histogram
    >>> hours = Histogram(edges=[0, 0, 40, 40, 50, np.inf], probs=[0.2, 0.2, 0.45, 0.1, 0.05])
    >>> hours.point_mass([0, 20, 40]), hours.quantile([0.3, 0.5, 0.9]).round(3)
    (array([0.2 , 0.  , 0.45]), array([[20., 40., 45.]]))
    """

    edges: Array
    probs: Array

    def __init__(
        self, edges: ArrayLike, probs: ArrayLike, *, index: Any = None, name: Hashable = None
    ) -> None:
        params = {"edges": np.array(edges, np.float64, ndmin=2), "probs": simplex("probs", probs)}
        check_edges(**params)
        self._initialise(params, index, name)

    @classmethod
    def _concatenate(cls, parts: Sequence[Self]) -> Self:
        """Parts with fewer bins get empty ones at their last edge."""
        most = max(part.probs.shape[1] for part in parts)
        extras = [(part, [(0, 0), (0, most - part.probs.shape[1])]) for part in parts]
        edges = np.concatenate([np.pad(part.edges, extra, "edge") for part, extra in extras])
        probs = np.concatenate([np.pad(part.probs, extra) for part, extra in extras])
        return parts[0]._with_params({"edges": edges, "probs": probs})

    def _bins(self, columns: Array) -> Bins:
        """Each row's bins at `columns`, (..., n)."""
        return Bins.of(self.edges, columns)

    def _all_bins(self) -> Bins:
        """They are (K, n), or (K, 1) if the rows share their edges, as a model's do."""
        edges = self.edges[:1] if (self.edges == self.edges[:1]).all() else self.edges
        return Bins.of(edges, np.arange(self.probs.shape[1])[:, None])

    def _column_of(self, y: Array) -> Array:
        """The last bin that starts at or below y."""
        return count_below(self.edges[:, 1:-1], y, inclusive=True)

    def _column_holding(self, y: Array) -> Array:
        """The point mass at y, or else the bin around it."""
        first = np.minimum(count_below(self.edges, y), self.probs.shape[1] - 1)
        is_atom = (picked(self.edges, first) == y) & (picked(self.edges, first + 1) == y)
        is_atom &= picked(self.probs, first) > 0
        # A bin holds its lower edge, and the last bin its upper edge too.
        around = np.where(
            y < self.edges[:, -1], self._column_of(y), count_below(self.edges[:, 1:-1], y)
        )
        return np.where(is_atom, first, around)

    def _beside(self) -> tuple[Array, Array]:
        """The mass of the bins before each bin, and of those after it."""
        before, after = np.zeros((2, *self.probs.shape))
        before[:, 1:] = self.probs[:, :-1].cumsum(axis=1)
        after[:, :-1] = self.probs[:, :0:-1].cumsum(axis=1)[:, ::-1]
        return before, after

    def _support(self) -> tuple[Array, Array]:
        return self.edges[:, 0], self.edges[:, -1]

    def _is_atom(self, y: Array) -> Array:
        return self._bins(self._column_holding(y)).scale == 0

    def _log_prob(self, y: Array) -> Array:
        column = self._column_holding(y)
        return np.log(picked(self.probs, column)) + self._bins(column).log_prob(y)

    def _cdf(self, y: Array) -> Array:
        column = self._column_of(y)
        share = np.exp(self._bins(column).log_tails(y)[0])
        return picked(self._beside()[0], column) + picked(self.probs, column) * share

    def _sf(self, y: Array) -> Array:
        column = self._column_of(y)
        share = np.exp(self._bins(column).log_tails(y)[1])
        return picked(self._beside()[1], column) + picked(self.probs, column) * share

    def _log_tails(self, y: Array) -> Array:
        column = self._column_of(y)
        own = np.log(picked(self.probs, column)) + self._bins(column).log_tails(y)
        return np.logaddexp(np.log([picked(side, column) for side in self._beside()]), own)

    def _ppf(self, q: Array) -> Array:
        before, _ = self._beside()
        column = count_below(before[:, 1:], np.minimum(q, before[:, -1] + self.probs[:, -1]))
        share = np.minimum((q - picked(before, column)) / picked(self.probs, column), 1 - 2**-53)
        return self._bins(column).quantile(share, 1 - share)

    def _isf(self, q: Array) -> Array:
        _, after = self._beside()
        column = count_below(-after[:, :-1], -q)
        share = np.fmin((q - picked(after, column)) / picked(self.probs, column), 1 - 2**-53)
        return self._bins(column).quantile(1 - share, share)

    @quietly
    def _from_score(self, z: Array) -> Array:
        z = self._values(z)
        tail = ndtr(-np.abs(z))
        return np.where(z > 0, self._isf(tail), self._ppf(tail))

    def _crps(self, y: Array) -> Array:
        bins, probs, (before, after) = self._all_bins(), self.probs.T, self._beside()
        from_other_bins = (bins.mean() - self.median()) * (before - after).T
        half_difference = weighted(from_other_bins + probs * bins.half_mean_difference(), probs)
        distance = sum(
            weighted(Bins(*each).mean_distance(y), mass)
            for mass, *each in zip(probs, *bins, strict=True)
        )
        return distance - half_difference.sum(axis=0)

    @quietly
    def _average(self, of_bins: Callable[[Bins], Array]) -> Array:
        """For each row, the mean over its bins of a number that each bin has."""
        return self._by_blocks(
            lambda rows: weighted(of_bins(rows._all_bins()), rows.probs.T).sum(axis=0), _BLOCK_ROWS
        )

    def mean(self) -> Array:
        return self._average(Bins.mean)

    @quietly
    def var(self) -> Array:
        def var(rows: Self) -> Array:
            bins = rows._all_bins()
            spread = bins.var() + (bins.mean() - rows.mean()) ** 2
            return weighted(spread, rows.probs.T).sum(axis=0)

        return self._by_blocks(var, _BLOCK_ROWS)

    @quietly
    def mode(self) -> Array:
        """The heaviest point mass if those hold half of a row, else the densest bin's middle."""
        bins, probs = self._all_bins(), self.probs.T
        masses = np.where(bins.scale == 0, probs, 0.0)
        densities = np.where(bins.scale == 0, 0.0, probs / bins.scale)
        column = np.where(masses.sum(axis=0) >= 0.5, masses, densities).argmax(axis=0)
        return self._bins(column).mode()

    def entropy(self) -> Array:
        return entr(self.probs).sum(axis=1) + self._average(Bins.entropy)

    @quietly
    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        total = np.zeros(len(self))
        for k, mass in enumerate(self.probs.T):
            if mass.any():
                total += weighted(self._bins(np.array(k)).expect(func), mass)
        return total
