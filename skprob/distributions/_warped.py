"""What the increasing functions of a standard normal variable share."""

from abc import abstractmethod

import numpy as np
from scipy.special import log_ndtr, ndtri

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions.continuous import ContinuousDistribution


class WarpedNormal(ContinuousDistribution):
    """Y = g(Z), for a standard normal Z and an increasing g, which is `_from_score`."""

    @abstractmethod
    def _from_score(self, z: Array) -> Array: ...

    @abstractmethod
    def _to_score(self, y: Array) -> Array:
        """The inverse of g."""

    def _logcdf(self, y: Array) -> Array:
        return log_ndtr(self._to_score(y))

    def _logsf(self, y: Array) -> Array:
        return log_ndtr(-self._to_score(y))

    def _ppf(self, q: Array) -> Array:
        return self._from_score(ndtri(q))

    def _isf(self, q: Array) -> Array:
        return self._from_score(-ndtri(q))

    @quietly
    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self._from_score(rng.standard_normal(shape))
