"""The Weibull family: lifetimes, by their scale and shape."""

import math
from typing import ClassVar

import numpy as np
from scipy.special import logsumexp

from skprob._typing import Array
from skprob.distributions import Weibull
from skprob.families._amounts import AmountFamily
from skprob.families._robust import mean_and_variance, winsorised
from skprob.families._steering import weight_by_scale
from skprob.families.base import bounded, kernel

_LOG_SCALE = (-60.0, 60.0)  # in units of y's median
_LOG_SHAPE = (-3.0, 12.0)  # Any lower, and the variance would overflow.
_STEEPEST = 50.0  # Beyond this z, the loss goes on in a line where eᶻ would soon overflow.
_SUGGESTIVE_SKEW = -0.7  # of log y, which is −1.14 for a Weibull and 0 for a log-normal


@kernel
def _weibull(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    """The NLL of log y: eᶻ − z − log shape, with z = shape · log(y / scale)."""
    spread = options[0]
    for i in range(len(raw)):
        log_scale, scale_slope = bounded(spread * raw[i, 0], *_LOG_SCALE)
        log_shape, shape_slope = bounded(raw[i, 1], *_LOG_SHAPE)
        shape = math.exp(log_shape)
        z = shape * (y[i, 0] - log_scale)
        hazard = math.exp(min(z, _STEEPEST))
        nll[i] = hazard * (1.0 + max(z - _STEEPEST, 0.0)) - z - log_shape
        grad[i, 0] = (1.0 - hazard) * shape * scale_slope * spread
        grad[i, 1] = ((hazard - 1.0) * z - 1.0) * shape_slope


@kernel
def _weibull_tail(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """−log P(Y > y) is the cumulative hazard, eᶻ."""
    for i in range(len(raw)):
        log_scale, scale_slope = bounded(options[0] * raw[i, 0], *_LOG_SCALE)
        log_shape, shape_slope = bounded(raw[i, 1], *_LOG_SHAPE)
        shape = math.exp(log_shape)
        z = shape * (y[i, 0] - log_scale)
        d_z = hazard = math.exp(min(z, _STEEPEST))
        if y[i, -1] > 0:
            nll[i] = hazard * (1.0 + max(z - _STEEPEST, 0.0))
        elif z < -40.0:
            nll[i], d_z = -z, -1.0
        else:
            nll[i], d_z = -math.log(-math.expm1(-hazard)), -hazard / math.expm1(hazard)
        grad[i, 0] = -d_z * shape * scale_slope * options[0]
        grad[i, 1] = d_z * z * shape_slope


class WeibullFamily(AmountFamily):
    """Lifetimes whose hazard rises or falls with age: survival, time to failure.

    NLL = (y / scale)^shape − shape · log(y / scale) − log(shape / y). The network predicts
    log scale and log shape.

    Parameters
    ----------
    constant : {"scale", "shape"} or list of them, optional
        The parameters that are learned once for all rows.

    Attributes
    ----------
    y_loc_, y_scale_ : float
        The centre and spread of log y, in which the network measures the log scale.

    Examples
    --------
    The family of an accelerated failure time model, which also has proportional hazards:

    >>> WeibullFamily(constant="shape")
    WeibullFamily(constant='shape')
    """

    name = "weibull"
    parameters = ("scale", "shape")
    kernel = _weibull
    widening: ClassVar = {"shape": -1}
    _location = "scale"
    _total_slack = 0.02
    _exact_steering = (weight_by_scale(beta=-0.5),)  # The spread is 1 / shape.
    _steering = (weight_by_scale(beta=-0.25),)  # A censored or zero-inflated y bears less.

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        # The variance of log y is π² / (6 shape²), and given the shape the best scale is exact.
        log_y, shares = encoded[:, 0], sample_weight / sample_weight.sum()
        variance = max(mean_and_variance(log_y, sample_weight)[1], 0.01 * self.y_scale_**2)
        shape = math.pi / math.sqrt(6 * variance)
        log_scale = logsumexp(shape * winsorised(log_y), b=shares) / shape
        return np.array([log_scale / self.y_scale_, math.log(shape)])

    def distribution(self, raw: Array) -> Weibull:
        log_scale = self.y_loc_ + bounded(self.y_scale_ * raw[:, 0], *_LOG_SCALE)[0]
        return Weibull(np.exp(bounded(raw[:, 1], *_LOG_SHAPE)[0]), np.exp(log_scale))

    def _suits(self, y: Array) -> bool:
        if not self.support.contains(y).all():
            return False
        log_y = winsorised(np.log(y))
        return bool(np.mean((log_y - log_y.mean()) ** 3) < _SUGGESTIVE_SKEW * log_y.std() ** 3)
