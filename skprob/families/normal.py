"""The normal family: a mean and a scale for each row."""

import math
from typing import ClassVar

import numpy as np

from skprob._typing import Array
from skprob.distributions import Normal
from skprob.families._robust import without_accidents
from skprob.families._special import HALF_LOG_TWO_PI, normal_tail
from skprob.families._steering import weight_by_scale
from skprob.families._stretching import StretchingFamily, located
from skprob.families.base import _LOG_SCALE, _PooledFamily, bounded, kernel


@kernel
def _normal(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    for i in range(len(raw)):
        log_scale, slope = bounded(raw[i, 1], *_LOG_SCALE)
        precision = math.exp(-log_scale)
        loc, loc_slope = located(raw[i, 0], options, 0)
        z = (y[i, 0] - loc) * precision
        nll[i] = 0.5 * z * z + log_scale + HALF_LOG_TWO_PI
        grad[i, 0] = -z * precision * loc_slope
        grad[i, 1] = (1.0 - z * z) * slope


@kernel
def _normal_tail(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        log_scale, slope = bounded(raw[i, 1], *_LOG_SCALE)
        precision = y[i, -1] * math.exp(-log_scale)
        loc, loc_slope = located(raw[i, 0], options, 0)
        z = (y[i, 0] - loc) * precision
        nll[i], hazard = normal_tail(z)
        grad[i, 0] = -hazard * precision * loc_slope
        grad[i, 1] = -hazard * z * slope


class NormalFamily(StretchingFamily, _PooledFamily[Normal]):
    """Real numbers with light-tailed, symmetric noise.

    NLL = ½ z² + log scale + ½ log 2π, where z = (y − loc) / scale. The network predicts loc
    and log scale. Members are pooled by matching their mixture's mean and variance.

    Where y spans orders of magnitude, a network with hidden layers predicts the asinh of loc.

    Parameters
    ----------
    constant : {"loc", "scale"} or list of them, optional
        The parameters that are learned once for all rows.
    """

    name = "normal"
    parameters = ("loc", "scale")
    kernel = _normal
    widening: ClassVar = {"scale": 1}
    _total_slack = 0.02
    _tried_by_auto = True
    _steering = (weight_by_scale(),)

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        values = without_accidents(encoded[:, 0])
        loc = np.average(values, weights=sample_weight)
        variance = np.average((values - loc) ** 2, weights=sample_weight)
        return np.array([self._raw_for(loc), max(0.5 * math.log(variance + 1e-300), _LOG_SCALE[0])])

    def pool(self, raw: Array) -> Normal:
        locs = self._located(raw[..., 0])[0]
        loc = locs.sum(axis=0) / len(raw)
        variance = np.exp(2 * bounded(raw[..., 1], *_LOG_SCALE)[0])
        if "scale" not in self._constant_names():
            variance += (locs - loc) ** 2
        scale = np.sqrt(variance.sum(axis=0) / len(raw))
        return Normal(self.y_loc_ + self.y_scale_ * loc, self.y_scale_ * scale)
