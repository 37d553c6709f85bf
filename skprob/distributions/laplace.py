"""The Laplace distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._location_scale import SymmetricDistribution


class Laplace(SymmetricDistribution):
    """The Laplace distribution: p(y) = exp(−|y − loc| / scale) / (2·scale).

    Parameters
    ----------
    loc : float or array-like of shape (n,)
        The median, which is also the mean.
    scale : float or array-like of shape (n,)
        The mean distance from `loc`, positive.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Laplace
    >>> Laplace(loc=0, scale=[1, 2]).sf(2).round(3)
    array([0.068, 0.184])
    """

    domains: ClassVar = {"loc": "real", "scale": "positive"}

    def __init__(
        self, loc: ArrayLike, scale: ArrayLike, *, index: Any = None, name: Hashable = None
    ) -> None:
        super().__init__(loc=loc, scale=scale, index=index, name=name)

    def _log_prob(self, y: Array) -> Array:
        return -np.abs(self._standardise(y)) - np.log(2 * self.scale)

    def _standard_logcdf(self, z: Array) -> Array:
        return np.where(z < 0, z - np.log(2), np.log1p(-np.exp(-z) / 2))

    def _standard_ppf(self, q: Array) -> Array:
        return np.where(q < 0.5, np.log(2 * q), -np.log(2 - 2 * q))

    def _crps(self, y: Array) -> Array:
        return np.abs(y - self.loc) + self.scale * (np.exp(-np.abs(self._standardise(y))) - 0.75)

    def var(self) -> Array:
        return 2 * self.scale**2

    def std(self) -> Array:
        return np.sqrt(2) * self.scale

    def entropy(self) -> Array:
        return 1 + np.log(2 * self.scale)
