"""The Poisson distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, i0e, i1e

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._numerics import integrate_over_log
from skprob.distributions._poisson_mixture import MixedPoisson
from skprob.distributions._special import LOG_SQRT_2PI, log_gamma_kernel, log_gamma_tail


class Poisson(MixedPoisson):
    """The number of independent events: P(Y = k) = rateᵏ·exp(−rate) / k!.

    Parameters
    ----------
    rate : float or array-like of shape (n,)
        The mean, which is also the variance; not negative.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Poisson
    >>> calls = Poisson(rate=[0.5, 20])
    >>> calls.pmf(0).round(3), calls.quantile(0.95)
    (array([0.607, 0.   ]), array([ 2., 28.]))
    """

    domains: ClassVar = {"rate": "nonnegative"}
    rate: Array

    def __init__(self, rate: ArrayLike, *, index: Any = None, name: Hashable = None) -> None:
        super().__init__(rate=rate, index=index, name=name)

    def _overdispersion(self) -> float:
        return 0.0

    def _log_prob(self, y: Array) -> Array:
        return np.where(y > 0, log_gamma_kernel(y, self.rate) - np.log(y), -self.rate)

    def _logcdf(self, y: Array) -> Array:
        return log_gamma_tail(y + 1, self.rate, upper=True)

    def _logsf(self, y: Array) -> Array:
        return log_gamma_tail(y + 1, self.rate, upper=False)

    def _half_mean_difference(self) -> Array:
        return self.rate * (i0e(2 * self.rate) + i1e(2 * self.rate))

    def _draw_rates(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return np.broadcast_to(self.rate, shape)

    def mean(self) -> Array:
        return self.rate.copy()

    @quietly
    def entropy(self) -> Array:
        rate = self.rate

        def log_factorial(t: float) -> Array:
            """The mean of Malmstén's integrand for log Y!."""
            u = -np.expm1(-t)
            return np.exp(-t) * (rate + np.expm1(-rate * u) / u)

        exact = rate + entr(rate) + integrate_over_log(log_factorial, -42, 4)
        series = (1 / 12 + (1 / 24 + 19 / 360 / rate) / rate) / rate
        return np.where(rate < 500, exact, np.log(rate) / 2 + LOG_SQRT_2PI + 0.5 - series)
