"""The normal family: a mean and a scale for each row."""

import math
from typing import Any, ClassVar

import numpy as np

from skprob._jit import jitable
from skprob._typing import Array
from skprob.distributions import Normal
from skprob.families._reweighting import weight_by_scale
from skprob.families._robust import winsorised, without_accidents
from skprob.families._special import HALF_LOG_TWO_PI, normal_tail
from skprob.families.base import _LOG_SCALE, Stage, _PooledFamily, bounded, kernel

_BEND, _LONG_TAIL = 3.0, 15.0  # in units of y's own spread


@kernel
def _normal(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    for i in range(len(raw)):
        log_scale, slope = bounded(raw[i, 1], *_LOG_SCALE)
        precision = math.exp(-log_scale)
        z = (y[i, 0] - raw[i, 0]) * precision
        nll[i] = 0.5 * z * z + log_scale + HALF_LOG_TWO_PI
        grad[i, 0] = -z * precision
        grad[i, 1] = (1.0 - z * z) * slope


@jitable
def _stretched(raw: Any, reach: float) -> tuple[Any, Any]:
    """A link and its slope: near the identity for usual values, then exponential to y's end."""
    inside = np.minimum(np.maximum(raw, -reach), reach)
    slope = np.cosh(inside / _BEND)
    return _BEND * np.sinh(inside / _BEND) + (raw - inside) * slope, slope


@kernel
def _stretched_normal(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        loc, loc_slope = _stretched(raw[i, 0], options[0])
        log_scale, slope = bounded(raw[i, 1], *_LOG_SCALE)
        precision = math.exp(-log_scale)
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
        z = (y[i, 0] - raw[i, 0]) * precision
        nll[i], hazard = normal_tail(z)
        grad[i, 0] = -hazard * precision
        grad[i, 1] = -hazard * z * slope


class NormalFamily(_PooledFamily[Normal]):
    """Real numbers with light-tailed, symmetric noise.

    NLL = ½ z² + log scale + ½ log 2π, where z = (y − loc) / scale. The network predicts loc
    and log scale. Members are pooled by matching their mixture's mean and variance.

    Where y spans orders of magnitude, as populations do, a network with hidden layers predicts the
    asinh of loc. It could not reach the largest values otherwise, and would call them noise.

    Parameters
    ----------
    constant : {"loc", "scale"} or list of them, optional
        The parameters that are learned once for all rows.
    """

    name = "normal"
    parameters = ("loc", "scale")
    kernel = _normal
    widening: ClassVar = {"scale": 1}
    _location = "loc"
    _total_slack = 0.02
    _tried_by_auto = True
    _training_kernels = (weight_by_scale,)
    reach_ = 0.0  # the raw output up to which loc is stretched

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        values = without_accidents(encoded[:, 0])
        loc = np.average(values, weights=sample_weight)
        variance = np.average((values - loc) ** 2, weights=sample_weight)
        loc = _BEND * math.asinh(loc / _BEND) if self.reach_ else loc
        return np.array([loc, max(0.5 * math.log(variance + 1e-300), _LOG_SCALE[0])])

    def pool(self, raw: Array) -> Normal:
        locs = _stretched(raw[..., 0], self.reach_)[0] if self.reach_ else raw[..., 0]
        loc = locs.sum(axis=0) / len(raw)
        variance = np.exp(2 * bounded(raw[..., 1], *_LOG_SCALE)[0])
        if "scale" not in self._constant_names():
            variance += (locs - loc) ** 2
        scale = np.sqrt(variance.sum(axis=0) / len(raw))
        return Normal(self.y_loc_ + self.y_scale_ * loc, self.y_scale_ * scale)

    def _reach(self, y: Array) -> None:
        farthest = np.abs(winsorised(self.encode(y))).max()
        if farthest > _LONG_TAIL and type(self) is NormalFamily:  # A subclass may read raw itself.
            self.reach_ = _BEND * math.asinh(farthest / _BEND)

    def _stages(self) -> list[Stage]:
        return [(_stretched_normal, np.array([self.reach_]))] if self.reach_ else super()._stages()
