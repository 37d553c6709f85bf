"""The Poisson family: counts of independent events."""

import math
from typing import ClassVar

import numpy as np

from skprob._typing import Array
from skprob.distributions import Poisson
from skprob.families._counts import LOG_MEAN, CountFamily, counts_and_rate
from skprob.families.base import bounded, kernel


@kernel
def _poisson(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    """Half the deviance, y (eᵈ − 1 − d) with d = log(rate / y), which is small near a good fit."""
    for i in range(len(raw)):
        count = y[i, 0]
        log_rate, slope = bounded(raw[i, 0] + y[i, 1], *LOG_MEAN)
        if count == 0:
            nll[i] = excess = math.exp(log_rate)
        else:
            d = log_rate - math.log(count)
            excess = count * math.expm1(d)
            nll[i] = excess - count * d
        grad[i, 0] = excess * slope


class PoissonFamily(CountFamily):
    """Counts whose variance equals their mean.

    NLL = rate − y log rate + log y!. The network predicts log rate, for one unit of exposure.

    Parameters
    ----------
    constant : "rate", optional
        Learn one rate for all rows.

    Examples
    --------
    >>> PoissonFamily().distribution(np.log([[2.0], [5.0]])).mean()
    array([2., 5.])
    """

    name = "poisson"
    parameters = ("rate",)
    kernel = _poisson
    widening: ClassVar = {}
    _location = "rate"

    def start(self, encoded: Array, sample_weight: Array) -> Array:
        return np.log([counts_and_rate(encoded, sample_weight)[2]])

    def distribution(self, raw: Array) -> Poisson:
        return Poisson(np.exp(bounded(raw[:, 0], *LOG_MEAN)[0]))
