"""The normal distribution."""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr, ndtri

from skprob._typing import Array
from skprob.distributions._location_scale import SymmetricDistribution
from skprob.distributions._special import LOG_SQRT_2PI, normal_mean_distance


class Normal(SymmetricDistribution):
    """The normal distribution: p(y) = exp(−z²/2) / (scale·√(2π)), with z = (y − loc) / scale.

    Parameters
    ----------
    loc : float or array-like of shape (n,)
        The mean.
    scale : float or array-like of shape (n,)
        The standard deviation, positive.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> from skprob.distributions import Normal
    >>> Normal(loc=[0, 1], scale=2).interval(0.95).upper.round(2)
    array([3.92, 4.92])
    """

    domains: ClassVar = {"loc": "real", "scale": "positive"}

    def __init__(
        self, loc: ArrayLike, scale: ArrayLike, *, index: Any = None, name: Hashable = None
    ) -> None:
        super().__init__(loc=loc, scale=scale, index=index, name=name)

    def _log_prob(self, y: Array) -> Array:
        return -(self._standardise(y) ** 2) / 2 - np.log(self.scale) - LOG_SQRT_2PI

    def _cdf(self, y: Array) -> Array:
        return ndtr(self._standardise(y))

    def _standard_logcdf(self, z: Array) -> Array:
        return log_ndtr(z)

    def _standard_ppf(self, q: Array) -> Array:
        return ndtri(q)

    def _from_score(self, z: Array) -> Array:
        return self.loc + self.scale * z

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self._from_score(rng.standard_normal(shape))

    def _crps(self, y: Array) -> Array:
        return normal_mean_distance(y - self.loc, self.scale) - self.scale / np.sqrt(np.pi)

    def var(self) -> Array:
        return self.scale**2

    def std(self) -> Array:
        return self.scale.copy()

    def entropy(self) -> Array:
        return np.log(self.scale) + LOG_SQRT_2PI + 0.5
