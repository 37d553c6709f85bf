"""The gamma distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlogy

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._special import (
    gamma_entropy,
    gamma_quantile,
    log_gamma_kernel,
    log_gamma_tail,
    log_half_step,
)
from skprob.distributions.continuous import ContinuousDistribution


class Gamma(ContinuousDistribution):
    """The gamma distribution: p(y) ∝ y^(concentration − 1)·exp(−rate·y), for y > 0.

    Parameters
    ----------
    concentration : float or array-like of shape (n,)
        The shape, positive. The standard deviation is the mean over its square root.
    rate : float or array-like of shape (n,)
        Positive. The mean is concentration / rate.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Gamma
    >>> claim = Gamma(concentration=4, rate=[2, 0.5])
    >>> claim.mean(), claim.std()
    (array([2., 8.]), array([1., 4.]))
    """

    domains: ClassVar = {"concentration": "positive", "rate": "positive"}
    _range = 0.0, np.inf
    concentration: Array
    rate: Array

    def __init__(
        self, concentration: ArrayLike, rate: ArrayLike, *, index: Any = None, name: Hashable = None
    ) -> None:
        super().__init__(concentration=concentration, rate=rate, index=index, name=name)

    def _log_prob(self, y: Array) -> Array:
        a, x = self.concentration, self.rate * y
        near_zero = a * np.log(self.rate) + xlogy(a - 1, y) - gammaln(a)
        cases = [x < 1e-300, x == np.inf]
        return np.select(cases, [near_zero, -np.inf], log_gamma_kernel(a, x) - np.log(y))

    def _logcdf(self, y: Array) -> Array:
        return log_gamma_tail(self.concentration, self.rate * y, upper=False)

    def _logsf(self, y: Array) -> Array:
        return log_gamma_tail(self.concentration, self.rate * y, upper=True)

    def _ppf(self, q: Array) -> Array:
        return gamma_quantile(self.concentration, q, upper=False) / self.rate

    def _isf(self, q: Array) -> Array:
        return gamma_quantile(self.concentration, q, upper=True) / self.rate

    def _crps(self, y: Array) -> Array:
        a, x = self.concentration, np.clip(self.rate * y, 0, 1e300)
        rest = 2 * np.exp(log_gamma_kernel(a, x)) - np.exp(log_half_step(a)) / np.sqrt(np.pi)
        return (y - self.mean()) * (2 * self.cdf(y) - 1) + rest / self.rate

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.standard_gamma(self.concentration, shape) / self.rate

    def mean(self) -> Array:
        return self.concentration / self.rate

    def mode(self) -> Array:
        return np.maximum(self.concentration - 1, 0) / self.rate

    def var(self) -> Array:
        return self.mean() / self.rate

    @quietly
    def entropy(self) -> Array:
        return gamma_entropy(self.concentration) - np.log(self.rate)
