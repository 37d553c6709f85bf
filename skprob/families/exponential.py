"""The exponential family: waiting times at a steady rate."""

import math
from typing import ClassVar

import numpy as np

from skprob._typing import Array
from skprob.distributions import Exponential
from skprob.families._robust import mean_and_variance
from skprob.families.base import Family, bounded, kernel
from skprob.families.support import POSITIVE

_LOG_MEAN = (-30.0, 60.0)  # in units of y's median


@kernel
def _exponential(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    for i in range(len(raw)):
        log_mean, slope = bounded(raw[i, 0], *_LOG_MEAN)
        ratio = y[i, 0] * math.exp(-log_mean)
        nll[i] = ratio + log_mean
        grad[i, 0] = (1.0 - ratio) * slope


class ExponentialFamily(Family):
    """Positive numbers whose standard deviation equals their mean.

    NLL = rate · y − log rate. The network predicts the log of the mean, 1 / rate.

    Parameters
    ----------
    constant : "rate", optional
        Learn one rate for all rows.

    Examples
    --------
    >>> ExponentialFamily().support.description
    'positive numbers'
    """

    name = "exponential"
    parameters = ("rate",)
    kernel = _exponential
    widening: ClassVar = {}
    _location = "rate"
    _total_slack = 0.0
    _is_amount = True
    _tried_by_auto = True
    support = POSITIVE
    scaling = "scale"

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        return np.log([mean_and_variance(encoded[:, 0], sample_weight)[0]])

    def distribution(self, raw: Array) -> Exponential:
        return Exponential(np.exp(-bounded(raw[:, 0], *_LOG_MEAN)[0]) / self.y_scale_)
