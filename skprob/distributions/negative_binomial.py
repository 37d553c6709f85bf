"""The negative binomial distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._numerics import integrate_over_log
from skprob.distributions._poisson_mixture import MixedPoisson
from skprob.distributions._special import LOG_SQRT_2PI, log_beta_kernel, log_beta_tail


class NegativeBinomial(MixedPoisson):
    """An overdispersed count, with mean mu and variance mu + dispersion·mu².

    It is a Poisson count whose rate has a gamma distribution, and SciPy's ``nbinom(n, p)`` with
    n = 1 / dispersion and p = 1 / (1 + dispersion·mu).

    Parameters
    ----------
    mu : float or array-like of shape (n,)
        The mean, positive.
    dispersion : float or array-like of shape (n,)
        Positive. Towards 0 the distribution becomes ``Poisson(mu)``.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import NegativeBinomial
    >>> visits = NegativeBinomial(mu=4, dispersion=[0.01, 2])
    >>> visits.var(), visits.quantile(0.95)
    (array([ 4.16, 36.  ]), array([ 8., 16.]))
    """

    domains: ClassVar = {"mu": "positive", "dispersion": "positive"}
    mu: Array
    dispersion: Array

    def __init__(
        self, mu: ArrayLike, dispersion: ArrayLike, *, index: Any = None, name: Hashable = None
    ) -> None:
        super().__init__(mu=mu, dispersion=dispersion, index=index, name=name)

    def _overdispersion(self) -> Array:
        # Below this floor, rounding in 1 / dispersion would outweigh the difference from Poisson.
        return np.maximum(self.dispersion, 1e-20)

    def _trials(self) -> tuple[Array, Array, Array]:
        """The number of successes awaited, and the chances of a success and of a failure."""
        odds = self._overdispersion() * self.mu
        return 1 / self._overdispersion(), 1 / (1 + odds), odds / (1 + odds)

    def _log_prob(self, y: Array) -> Array:
        n, p, q = self._trials()
        return np.where(y > 0, log_beta_kernel(n, y, p, q) - np.log(y), -n * np.log1p(self.mu / n))

    def _logcdf(self, y: Array) -> Array:
        n, p, q = self._trials()
        return log_beta_tail(n, y + 1, p, q)

    def _logsf(self, y: Array) -> Array:
        n, p, q = self._trials()
        return log_beta_tail(y + 1, n, q, p)

    def _half_mean_difference(self) -> Array:
        n = self._trials()[0]
        stretch = 4 * self.var() / n

        def integrand(u: float) -> Array:
            """One less the characteristic function of Y − Y′ at 2·atan u, over u."""
            return -np.expm1(-n * np.log1p(stretch * (u * u / (1 + u * u)))) / u

        lowest = -30 - np.log(np.max(stretch * (1 + n), initial=1)) / 2
        return integrate_over_log(integrand, max(lowest, -350), 30) / (2 * np.pi)

    def _draw_rates(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        n = self._trials()[0]
        return rng.standard_gamma(n, shape) / n * self.mu

    def mean(self) -> Array:
        return self.mu.copy()

    @quietly
    def entropy(self) -> Array:
        n, mu = self._trials()[0], self.mu
        odds = mu / n

        def log_coefficient(t: float) -> Array:
            """The mean of Malmstén's integrand for log(Γ(Y + n) / (Γ(n)·Y!))."""
            u = -np.expm1(-t)
            weight = np.expm1(-n * t) + u if t < 1 else np.exp(-n * t) - np.exp(-t)
            return weight * np.expm1(-n * np.log1p(odds * u)) / u

        lowest = -30 - np.log(np.max((1 + n) * (1 + mu + odds), initial=1))
        highest = 4 - np.log(np.min(n, initial=1))
        coefficient = integrate_over_log(log_coefficient, max(lowest, -700), highest)
        exact = n * np.log1p(odds) + mu * np.log1p(1 / odds) - coefficient
        # Those terms cancel when n and mu are both large, and there Edgeworth's series is exact.
        squared_skewness = (1 + 2 * odds) ** 2 / self.var()
        series = np.log(self.var()) / 2 + LOG_SQRT_2PI + 0.5 - squared_skewness / 12
        return np.where(np.minimum(n, mu) < 1e4, exact, series)
