"""What the distributions with point masses beside a density share."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions._special import log1mexp
from skprob.distributions.base import HasDensity
from skprob.distributions.univariate import UnivariateDistribution


class DensityWithAtoms(UnivariateDistribution, HasDensity):
    """Some values, the atoms, have a mass of their own, which `log_prob` and `entropy` use."""

    @abstractmethod
    def _is_atom(self, y: Array) -> Array:
        """Whether `log_prob` is a mass at each value, even one too small for a float."""

    @abstractmethod
    def _log_tails(self, y: Array) -> Any:
        """log P(Y ≤ y) and log P(Y > y), of which only the smaller need keep all its digits."""

    def _logcdf(self, y: Array) -> Array:
        below, above = self._log_tails(y)
        return np.where(below < above, below, log1mexp(above))

    def _logsf(self, y: Array) -> Array:
        below, above = self._log_tails(y)
        return np.where(below < above, log1mexp(below), above)

    @quietly
    def point_mass(self, y: ArrayLike) -> Array:
        """P(Y = y)."""
        y = self._values(y)
        return np.where(self._is_atom(y) | np.isnan(y), self.pdf(y), 0.0)
