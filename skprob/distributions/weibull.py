"""The Weibull distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gamma, gammainc, gammaln, xlogy, zeta

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._special import log1mexp
from skprob.distributions.continuous import ContinuousDistribution

# log Γ(1 + 2t) − 2 log Γ(1 + t) = t² · this polynomial in t, whose first-order terms cancelled.
_SPREAD_SERIES = [(-1) ** k * zeta(k) * (2**k - 2) / k for k in range(10, 1, -1)]


class Weibull(ContinuousDistribution):
    """A lifetime whose hazard is a power of time: P(Y > y) = exp(−(y / scale)^shape).

    Parameters
    ----------
    shape : float or array-like of shape (n,)
        Positive. The hazard falls with time below 1, is steady at 1, and rises above.
    scale : float or array-like of shape (n,)
        Positive: the time by which 63% have ended.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Weibull
    >>> Weibull(shape=[0.5, 2], scale=10).sf(5).round(3)
    array([0.493, 0.779])
    """

    domains: ClassVar = {"shape": "positive", "scale": "positive"}
    _range = 0.0, np.inf
    shape: Array
    scale: Array

    def __init__(
        self, shape: ArrayLike, scale: ArrayLike, *, index: Any = None, name: Hashable = None
    ) -> None:
        super().__init__(shape=shape, scale=scale, index=index, name=name)

    def _cumulative_hazard(self, y: Array) -> Array:
        return (y / self.scale) ** self.shape

    def _log_prob(self, y: Array) -> Array:
        log_hazard = np.log(self.shape / self.scale) + xlogy(self.shape - 1, y / self.scale)
        so_far = self._cumulative_hazard(y)
        return np.where(so_far == np.inf, -np.inf, log_hazard - so_far)

    def _logcdf(self, y: Array) -> Array:
        so_far = self._cumulative_hazard(y)
        return np.where(so_far < 1e-300, self.shape * np.log(y / self.scale), log1mexp(-so_far))

    def _logsf(self, y: Array) -> Array:
        return -self._cumulative_hazard(y)

    def _ppf(self, q: Array) -> Array:
        return self.scale * (-np.log1p(-q)) ** (1 / self.shape)

    def _isf(self, q: Array) -> Array:
        return self.scale * (-np.log(q)) ** (1 / self.shape)

    def _crps(self, y: Array) -> Array:
        t = 1 / self.shape
        share_of_mean = gammainc(1 + t, self._cumulative_hazard(np.maximum(y, 0)))
        return y * (2 * self.cdf(y) - 1) + self.mean() * (2**-t - 2 * share_of_mean)

    @quietly
    def mean(self) -> Array:
        return self.scale * gamma(1 + 1 / self.shape)

    def mode(self) -> Array:
        return self.scale * np.maximum(1 - 1 / self.shape, 0) ** (1 / self.shape)

    @quietly
    def var(self) -> Array:
        t = 1 / self.shape
        direct = gammaln(1 + 2 * t) - 2 * gammaln(1 + t)
        series = t * t * np.polyval(_SPREAD_SERIES, t)
        return self.mean() ** 2 * np.expm1(np.where(t < 0.01, series, direct))

    def entropy(self) -> Array:
        return np.euler_gamma * (1 - 1 / self.shape) + np.log(self.scale / self.shape) + 1
