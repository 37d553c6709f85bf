"""The gamma family: positive amounts, by their mean and concentration."""

import math
from typing import ClassVar

import numpy as np

from skprob._typing import Array
from skprob.distributions import Gamma
from skprob.families._amounts import AmountFamily
from skprob.families._robust import winsorised
from skprob.families._special import HALF_LOG_TWO_PI, stirling_error
from skprob.families.base import bounded, kernel

_LOG_MEAN = (-30.0, 60.0)  # in units of y's median
_LOG_CONCENTRATION = (-8.0, 24.0)


@kernel
def _gamma(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    """The NLL of log y: a (eᵈ − 1 − d) − ½ log a + S(a) + ½ log 2π, with d = log(y / mean)."""
    spread = options[0]
    for i in range(len(raw)):
        log_mean, mean_slope = bounded(spread * raw[i, 0], *_LOG_MEAN)
        log_a, a_slope = bounded(raw[i, 1], *_LOG_CONCENTRATION)
        a = math.exp(log_a)
        d = y[i, 0] - log_mean
        excess = math.expm1(d)
        error, d_error = stirling_error(a, log_a)
        nll[i] = a * (excess - d) - 0.5 * log_a + error + HALF_LOG_TWO_PI
        grad[i, 0] = -a * excess * mean_slope * spread
        grad[i, 1] = (a * (excess - d) - 0.5 + d_error) * a_slope


class GammaFamily(AmountFamily):
    """Positive numbers with a right skew: costs, durations, rainfall.

    NLL = rate · y − (a − 1) log y − a log rate + log Γ(a), where a is the concentration and
    rate = a / mean. The network predicts log mean and log a. The variance is mean² / a.

    Parameters
    ----------
    constant : {"mean", "concentration"} or list of them, optional
        The parameters that are learned once for all rows.

    Attributes
    ----------
    y_loc_, y_scale_ : float
        The centre and spread of log y, in which the network measures the log mean.

    Examples
    --------
    The family of a gamma GLM with a log link:

    >>> GammaFamily(constant="concentration")
    GammaFamily(constant='concentration')
    """

    name = "gamma"
    parameters = ("mean", "concentration")
    kernel = _gamma
    widening: ClassVar = {"concentration": -2}
    _location = "mean"
    _total_slack = 0.0
    _tried_by_auto = True

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        log_y = winsorised(encoded[:, 0])
        log_mean = math.log(np.average(np.exp(log_y), weights=sample_weight))
        gap = max(log_mean - np.average(log_y, weights=sample_weight), 1e-10)
        # The estimate solves log a − ψ(a) = gap, which this formula nearly does.
        a = (3 - gap + math.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        return np.array([log_mean / self.y_scale_, math.log(a)])

    def distribution(self, raw: Array) -> Gamma:
        log_mean = self.y_loc_ + bounded(self.y_scale_ * raw[:, 0], *_LOG_MEAN)[0]
        log_a = bounded(raw[:, 1], *_LOG_CONCENTRATION)[0]
        return Gamma(np.exp(log_a), np.exp(log_a - log_mean))
