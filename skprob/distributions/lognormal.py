"""The log-normal distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erf, log_ndtr

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._special import LOG_SQRT_2PI, log1mexp
from skprob.distributions._warped import WarpedNormal


class LogNormal(WarpedNormal):
    """A positive Y whose logarithm is ``Normal(mu, sigma)``.

    Parameters
    ----------
    mu : float or array-like of shape (n,)
        The mean of log Y, so the median is exp(mu).
    sigma : float or array-like of shape (n,)
        The standard deviation of log Y, positive.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import LogNormal
    >>> wage = LogNormal(mu=3, sigma=[0.1, 1])
    >>> wage.median().round(1), wage.mean().round(1)
    (array([20.1, 20.1]), array([20.2, 33.1]))
    """

    domains: ClassVar = {"mu": "real", "sigma": "positive"}
    _range = 0.0, np.inf
    mu: Array
    sigma: Array

    def __init__(
        self, mu: ArrayLike, sigma: ArrayLike, *, index: Any = None, name: Hashable = None
    ) -> None:
        super().__init__(mu=mu, sigma=sigma, index=index, name=name)

    def _from_score(self, z: Array) -> Array:
        return np.exp(self.mu + self.sigma * z)

    def _to_score(self, y: Array) -> Array:
        return (np.log(y) - self.mu) / self.sigma

    def _log_prob(self, y: Array) -> Array:
        log_density = -(self._to_score(y) ** 2) / 2 - LOG_SQRT_2PI - np.log(self.sigma) - np.log(y)
        return np.where(y > 0, log_density, -np.inf)

    def _crps(self, y: Array) -> Array:
        z, log_mean = self._to_score(np.maximum(y, 0)), self.mu + self.sigma**2 / 2
        below = np.exp(log_mean + log_ndtr(z - self.sigma))
        least_of_two = np.exp(log_mean + log_ndtr(-self.sigma / np.sqrt(2)))
        return y * erf(z / np.sqrt(2)) + 2 * (least_of_two - below)

    @quietly
    def mean(self) -> Array:
        return np.exp(self.mu + self.sigma**2 / 2)

    @quietly
    def mode(self) -> Array:
        return np.exp(self.mu - self.sigma**2)

    @quietly
    def var(self) -> Array:
        return np.exp(2 * (self.mu + self.sigma**2) + log1mexp(-(self.sigma**2)))

    def entropy(self) -> Array:
        return self.mu + np.log(self.sigma) + LOG_SQRT_2PI + 0.5
