"""The base of distributions over 0, 1, 2, ..."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._numerics import first_count, summate, weighted
from skprob.distributions.base import HasMass
from skprob.distributions.univariate import UnivariateDistribution

# A sum starts from runs that end at the quantiles with these normal scores.
_SUM_EDGES = np.array([-10, -5, -2.5, 0, 2.5, 5, 7.5, 11])


class CountDistribution(UnivariateDistribution, HasMass):
    """A distribution over the counts 0, 1, 2, ..., which it returns as floats.

    To add one, name its parameters in `domains` and a discrete SciPy distribution as `generator`.
    Quantiles, the mode, the CRPS and expectations are then found numerically, for all rows at once
    and for counts of any size. The search for the mode assumes a single peak.

    Examples
    --------
    >>> from scipy import stats
    >>> from skprob.distributions import CountDistribution
    >>> class Binomial(CountDistribution):
    ...     domains = {"n": "positive", "p": "probability"}
    ...     generator = stats.binom
    ...
    ...     def __init__(self, n, p, *, index=None, name=None):
    ...         super().__init__(n=n, p=p, index=index, name=name)
    >>> Binomial(n=10, p=[0.2, 0.5]).mode()
    array([2., 5.])
    """

    def _log_prob(self, y: Array) -> Array:
        return self._scipy("logpmf", y)

    def _tail(
        self, formula: Callable[[Array], Array], y: ArrayLike, below: float, above: float
    ) -> Array:
        return super()._tail(formula, np.floor(self._values(y)), below, above)

    def _rules_out(self, y: Array) -> Array:
        return super()._rules_out(y) | (y > np.floor(y))

    def point_mass(self, y: ArrayLike) -> Array:
        """P(Y = y): the same as `pmf`."""
        return self.pmf(y)

    def _guess(self, q: Array, *, upper: bool) -> Array:
        """Roughly the count with mass `q` above or below it. A poor guess only costs time."""
        return self.mean() + self.std() * ndtri(q) * (-1 if upper else 1)

    def _ppf(self, q: Array) -> Array:
        return count_quantile(self, q, self._guess(q, upper=False), upper=False)

    def _isf(self, q: Array) -> Array:
        return count_quantile(self, q, self._guess(q, upper=True), upper=True)

    @quietly
    def mode(self) -> Array:
        """The likeliest count in each row."""

        def falls(k: Array, which: Array) -> Array:
            rows = self._take(which)
            return (rows.log_prob(k + 1) <= rows.log_prob(k)) & (k >= rows._support()[0])

        return first_count(falls, self.median())

    @quietly
    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        def term(k: Array) -> Array:
            return weighted(np.asarray(func(k)), self.pmf(k))

        return summate(term, np.array([self._from_score(z) for z in _SUM_EDGES]))

    def _crps(self, y: Array) -> Array:
        def crps(rows: Self, y: Array) -> Array:
            return 2 * rows.expect(lambda k: (k - y) * (rows.sf(k) + rows.pmf(k) / 2 - (k <= y)))

        return self._by_values(crps, y, 2048)


def count_quantile(dist: UnivariateDistribution, q: Array, guess: Array, *, upper: bool) -> Array:
    """The least count with at most `q` above it, or with at least `q` up to it."""
    flat, level = dist._flattened(q)

    def reached(k: Array, which: Array) -> Array:
        rows = flat._take(which)
        return rows.sf(k) <= level[which] if upper else rows.cdf(k) >= level[which]

    return first_count(reached, guess.ravel()).reshape(q.shape)
