"""What the symmetric distributions on the real line share."""

from abc import abstractmethod

import numpy as np

from skprob._typing import Array
from skprob.distributions.continuous import ContinuousDistribution


class SymmetricDistribution(ContinuousDistribution):
    """Y = loc + scale·Z, for a Z that is symmetric about its peak at zero."""

    _range = -np.inf, np.inf
    loc: Array
    scale: Array

    @abstractmethod
    def _standard_logcdf(self, z: Array) -> Array: ...

    @abstractmethod
    def _standard_ppf(self, q: Array) -> Array: ...

    def _standardise(self, y: Array) -> Array:
        return (y - self.loc) / self.scale

    def _logcdf(self, y: Array) -> Array:
        return self._standard_logcdf(self._standardise(y))

    def _logsf(self, y: Array) -> Array:
        return self._standard_logcdf(-self._standardise(y))

    def _ppf(self, q: Array) -> Array:
        return self.loc + self.scale * self._standard_ppf(q)

    def _isf(self, q: Array) -> Array:
        return self.loc - self.scale * self._standard_ppf(q)

    def mean(self) -> Array:
        return self.loc.copy()

    def median(self) -> Array:
        return self.loc.copy()

    def mode(self) -> Array:
        return self.loc.copy()
