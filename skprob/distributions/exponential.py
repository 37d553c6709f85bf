"""The exponential distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._special import log1mexp
from skprob.distributions.continuous import ContinuousDistribution


class Exponential(ContinuousDistribution):
    """The waiting time for an event of constant hazard: p(y) = rate·exp(−rate·y), for y ≥ 0.

    Parameters
    ----------
    rate : float or array-like of shape (n,)
        The reciprocal of the mean, positive.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Exponential
    >>> Exponential(rate=[0.5, 2]).sf(1).round(3)
    array([0.607, 0.135])
    """

    domains: ClassVar = {"rate": "positive"}
    _range = 0.0, np.inf
    rate: Array

    def __init__(self, rate: ArrayLike, *, index: Any = None, name: Hashable = None) -> None:
        super().__init__(rate=rate, index=index, name=name)

    def _log_prob(self, y: Array) -> Array:
        return np.log(self.rate) - self.rate * y

    def _logcdf(self, y: Array) -> Array:
        return log1mexp(-self.rate * y)

    def _logsf(self, y: Array) -> Array:
        return -self.rate * y

    def _ppf(self, q: Array) -> Array:
        return -np.log1p(-q) / self.rate

    def _isf(self, q: Array) -> Array:
        return -np.log(q) / self.rate

    def _crps(self, y: Array) -> Array:
        return np.abs(y) + (0.5 - 2 * self.cdf(y)) / self.rate

    def mean(self) -> Array:
        return 1 / self.rate

    def mode(self) -> Array:
        return np.zeros(len(self))

    def var(self) -> Array:
        return self.rate**-2

    def entropy(self) -> Array:
        return 1 - np.log(self.rate)
