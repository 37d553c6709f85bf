"""An increasing map of probability levels, worked in normal scores to be exact in both tails."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from skprob._typing import Array
from skprob.distributions._checks import quietly
from skprob.distributions.univariate import UnivariateDistribution


def normal_score(dist: UnivariateDistribution, y: Array) -> Array:
    """Φ⁻¹(cdf(y)), from whichever tail is the smaller."""
    below, above = dist._tails(y)
    return np.where(below < above, 1, -1) * ndtri_exp(np.minimum(below, above))


class ScoreMap(NamedTuple):
    """Straight lines between knots. Beyond an end, the tail's probability is scaled evenly."""

    old: Array
    new: Array

    @quietly
    def forward(self, z: Array) -> Array:
        result = np.asarray(np.interp(z, self.old, self.new))
        for side, beyond, gain in self._tails(z):
            result[beyond] = side * ndtri_exp(log_ndtr(side * z[beyond]) + gain)
        return result

    def inverse(self, z: Array) -> Array:
        return ScoreMap(self.new, self.old).forward(z)

    @quietly
    def log_gain(self, z: Array) -> Array:
        """The log of the factor by which the map multiplies a density at the score `z`."""
        slopes, new = np.diff(self.new) / np.diff(self.old), np.interp(z, self.old, self.new)
        result = (z - new) * (z + new) / 2 + np.log(slopes)[np.digitize(z, self.old[1:-1])]
        for _, beyond, gain in self._tails(z):
            result[beyond] = gain
        return result

    def _tails(self, z: Array) -> list[tuple[int, Array, float]]:
        """For each tail: the sign that makes it the lower, the scores in it, and its log gain."""
        return [
            (side, side * z < side * old, log_ndtr(side * new) - log_ndtr(side * old))
            for side, old, new in [(1, self.old[0], self.new[0]), (-1, self.old[-1], self.new[-1])]
        ]
