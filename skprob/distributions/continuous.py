"""The base of distributions with a density."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._numerics import (
    PRECISE,
    QUICK,
    Effort,
    integrate,
    integrate_rows,
    maximise,
    weighted,
)
from skprob.distributions.base import HasDensity
from skprob.distributions.univariate import UnivariateDistribution

# Integrals run over the normal score z = Φ⁻¹(cdf(y)), in which every distribution has the same
# weight φ(z), whatever its units and tails. These are the edges of their panels.
_EXPECT_EDGES = np.array([-16, -11, -7.5, -5, -3, -1.5, 0, 1.5, 3, 5, 7.5, 11, 16])
_CENTRAL_EDGES = np.array([-8.0, -4, -2, 0, 2, 4, 8])
_MODE_GRID = np.concatenate([[-8, -6, -5], np.linspace(-4, 4, 33), [5, 6, 8]])


def _phi(z: Array) -> Array:
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


def _inside(dist: UnivariateDistribution) -> Array:
    """The support, without any end that has no mass: there log y, say, would be infinite."""
    ends = np.array(dist.support())
    return np.where(dist.point_mass(ends) > 0, ends, np.nextafter(ends, ends[::-1]))


class ContinuousDistribution(UnivariateDistribution, HasDensity):
    """A distribution over numbers that has a density.

    To add one, name its parameters in `domains` and a SciPy distribution as `generator`. The mode,
    the CRPS and expectations are then found numerically, for all rows at once. Override any method
    that has a closed form, and `generator_params` if SciPy's parameters differ from yours.

    Examples
    --------
    >>> from scipy import stats
    >>> from skprob.distributions import ContinuousDistribution
    >>> class Gumbel(ContinuousDistribution):
    ...     domains = {"loc": "real", "scale": "positive"}
    ...     generator = stats.gumbel_r
    ...
    ...     def __init__(self, loc, scale, *, index=None, name=None):
    ...         super().__init__(loc=loc, scale=scale, index=index, name=name)
    >>> Gumbel(loc=[1, 5], scale=2).mode().round(4)
    array([1., 5.])
    """

    def _log_prob(self, y: Array) -> Array:
        return self._scipy("logpdf", y)

    def point_mass(self, y: ArrayLike) -> Array:
        """P(Y = y), which is zero."""
        return np.where(np.isnan(self._values(y)), np.nan, 0.0)

    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        return self._expect(func, PRECISE)

    @quietly
    def _expect(self, func: Callable[[Array], ArrayLike], effort: Effort) -> Array:
        inside = _inside(self)  # A quantile may round onto an end.

        def integrand(z: Array) -> Array:
            return weighted(np.asarray(func(np.clip(self._from_score(z), *inside))), _phi(z))

        return integrate(integrand, self._values(_EXPECT_EDGES[:, None]), effort)

    @quietly
    def mode(self) -> Array:
        """The peak of the density in each row."""
        peak, height = np.zeros(len(self), dtype=np.intp), np.full(len(self), -np.inf)
        for position, z in enumerate(_MODE_GRID):
            trial = self.log_prob(self._from_score(z))
            peak, height = np.where(trial > height, position, peak), np.fmax(trial, height)
        low, high = (self._from_score(_MODE_GRID.take(peak + i, mode="clip")) for i in (-1, 1))
        return maximise(self.log_prob, low, high)

    def _crps(self, y: Array) -> Array:
        return self._by_values(ContinuousDistribution._pinball_integral, y, 2048)

    def _pinball_integral(self, y: Array) -> Array:
        """Twice the pinball loss, averaged over all levels; a panel ends at each kink."""

        def integrand(rows: UnivariateDistribution, y: Array, z: Array) -> Array:
            miss = rows._from_score(z) - y
            return 2 * np.abs(miss) * ndtr(np.where(miss > 0, -z, z)) * _phi(z)

        first, last = self.point_mass(np.array(self.support()))
        levels = [self.cdf(y), first, 1 - last] if (first + last).any() else [self.cdf(y)]
        kinks = np.clip(ndtri(levels), _CENTRAL_EDGES[0], _CENTRAL_EDGES[-1])
        edges = np.vstack([self._values(_CENTRAL_EDGES[:, None]), kinks])
        return integrate_rows(
            lambda at: partial(integrand, self._take(at), y[at]), np.sort(edges, axis=0), QUICK
        )
