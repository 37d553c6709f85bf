"""What the Poisson and negative binomial distributions share."""

from abc import abstractmethod

import numpy as np

from skprob._typing import Array
from skprob.distributions._numerics import weighted
from skprob.distributions._special import gamma_quantile
from skprob.distributions.count import CountDistribution


class MixedPoisson(CountDistribution):
    """A Poisson count whose rate has a gamma distribution, or no spread at all."""

    _range = 0.0, np.inf

    @abstractmethod
    def _overdispersion(self) -> Array | float:
        """The variance of the rate, over its squared mean."""

    @abstractmethod
    def _half_mean_difference(self) -> Array:
        """E|Y − Y′| / 2 for two independent draws."""

    @abstractmethod
    def _draw_rates(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array: ...

    def var(self) -> Array:
        return self.mean() * (1 + self._overdispersion() * self.mean())

    def mode(self) -> Array:
        """The likeliest count in each row; the smaller one if two tie."""
        return np.maximum(np.ceil(self.mean() * (1 - self._overdispersion())) - 1, 0)

    def _guess(self, q: Array, *, upper: bool) -> Array:
        # A shifted gamma distribution with the same first three moments.
        scale = 0.5 + self._overdispersion() * self.mean()
        shape = self.var() / scale**2
        return self.mean() + scale * (gamma_quantile(shape, q, upper=upper) - shape)

    def _crps(self, y: Array) -> Array:
        mean, k = self.mean(), np.floor(y)
        shortfall = mean * weighted(1 + self._overdispersion() * k, self.pmf(k))
        return (y - mean) * (2 * self.cdf(y) - 1) + 2 * shortfall - self._half_mean_difference()

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        rate = self._draw_rates(shape, rng)
        # NumPy's sampler loses accuracy at huge rates, where the normal limit holds.
        huge = rate > 1e11
        counts = rng.poisson(np.where(huge, 0, rate)).astype(np.float64)
        counts[huge] = np.round(rng.normal(rate[huge], np.sqrt(rate[huge])))
        return counts
