"""The Laplace family: least absolute deviations, with a scale for each row."""

import math
from typing import ClassVar

import numpy as np

from skprob._typing import Array
from skprob.distributions import Laplace
from skprob.families._robust import quantiles, winsorised
from skprob.families._steering import weight_by_scale
from skprob.families._stretching import StretchingFamily, located, mean_with_disagreement
from skprob.families.base import _LOG_SCALE, bounded, kernel


@kernel
def _laplace(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    for i in range(len(raw)):
        log_scale, slope = bounded(raw[i, 1], *_LOG_SCALE)
        precision = math.exp(-log_scale)
        loc, loc_slope = located(raw[i, 0], options, 0)
        z = (y[i, 0] - loc) * precision
        nll[i] = abs(z) + log_scale + math.log(2.0)
        grad[i, 0] = -np.sign(z) * precision * loc_slope
        grad[i, 1] = (1.0 - abs(z)) * slope


@kernel
def _laplace_tail(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        log_scale, slope = bounded(raw[i, 1], *_LOG_SCALE)
        precision = y[i, -1] * math.exp(-log_scale)
        loc, loc_slope = located(raw[i, 0], options, 0)
        z = (y[i, 0] - loc) * precision
        nll[i], hazard = z + math.log(2.0), 1.0
        if z < 0:
            other = 0.5 * math.exp(z)
            nll[i], hazard = -math.log1p(-other), other / (1.0 - other)
        grad[i, 0] = -hazard * precision * loc_slope
        grad[i, 1] = -hazard * z * slope


class LaplaceFamily(StretchingFamily):
    """Real numbers with symmetric noise and some outliers.

    NLL = |y − loc| / scale + log(2 scale). The network predicts loc, which is the median, and
    log scale.

    Parameters
    ----------
    constant : {"loc", "scale"} or list of them, optional
        The parameters that are learned once for all rows.

    Examples
    --------
    Median regression:

    >>> LaplaceFamily(constant="scale")
    LaplaceFamily(constant='scale')
    """

    name = "laplace"
    parameters = ("loc", "scale")
    kernel = _laplace
    widening: ClassVar = {"scale": 1}
    _tried_by_auto = True
    _steering = (weight_by_scale(beta=0.25),)

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        loc = quantiles(encoded[:, 0], sample_weight, 0.5)
        scale = np.average(np.abs(winsorised(encoded[:, 0]) - loc), weights=sample_weight)
        return np.array([self._raw_for(loc), math.log(scale or 1.0)])

    def distribution(self, raw: Array) -> Laplace:
        scale = np.exp(bounded(raw[:, 1], *_LOG_SCALE)[0])
        loc = self._located(raw[:, 0])[0]
        return Laplace(self.y_loc_ + self.y_scale_ * loc, self.y_scale_ * scale)

    def pool(self, raw: Array) -> Laplace:
        return self.distribution(mean_with_disagreement(self, raw))
