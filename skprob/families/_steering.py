"""Changes to the gradient that keep a spread from explaining what the location should."""

import math

import numpy as np

from skprob._typing import Array
from skprob.families._counts import LOG_MEAN
from skprob.families.base import _LOG_SCALE, Stage, bounded, kernel


@kernel
def _weight(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    output, total = int(options[0]), 0.0
    if output >= raw.shape[1]:  # A subclass may have fewer parameters.
        return
    for i in range(len(raw)):
        weight = math.exp(options[1] * bounded(raw[i, output], *_LOG_SCALE)[0])
        total += weight
        for k in range(grad.shape[1]):
            grad[i, k] *= weight
    for i in range(len(raw)):
        for k in range(grad.shape[1]):
            grad[i, k] *= len(raw) / total


def weight_by_scale(output: int = 1, beta: float = 0.5) -> Stage:
    """β-NLL (Seitzer et al. 2022): hard rows are fitted, not written off as noise.

    A row's weight is its scale to the power of 2β. `output` is the raw one that is a log scale or,
    with β negated, a log precision.
    """
    return _weight, np.array([output, 2 * beta])


@kernel
def _match_mean(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    usual = 0.0
    for i in range(len(raw)):
        usual += math.exp(bounded(raw[i, 0] + y[i, 1], *LOG_MEAN)[0]) / len(raw)
    for i in range(len(raw)):
        log_mean, slope = bounded(raw[i, 0] + y[i, 1], *LOG_MEAN)
        value = math.exp(y[i, 0]) * (1.0 - y[i, 2]) if options[0] else y[i, 0]
        mean = math.exp(log_mean)
        grad[i, 0] += slope * (mean - value) / (mean + usual)


def match_mean(*, in_logs: bool = False) -> Stage:
    """A vast dispersion explains a run of zeros as well as a small mean, which it leaves adrift.

    So the log mean, which is the first raw output, also follows an error that no dispersion damps.
    That error is zero on average at the true mean, and so biases nothing. The encoded y is the
    value and the log exposure or, `in_logs`, the value's log, that, and whether it is zero.
    """
    return _match_mean, np.array([in_logs], np.float64)
