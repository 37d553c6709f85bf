"""Changes to the gradient that keep a spread from explaining what the location should."""

import math

import numpy as np

from skprob._typing import Array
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

    A row's weight is its scale to the power of 2β. `output` is the raw one that is a log scale.
    """
    return _weight, np.array([output, 2 * beta])


@kernel
def _pull(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    if raw.shape[1] < 2:
        return
    usual = pull = 0.0
    for i in range(len(raw)):
        usual += raw[i, 1] / len(raw)
        pull += options[0] * (y[i, 0] != 0) / len(raw)
    for i in range(len(raw)):
        grad[i, 1] += pull * (raw[i, 1] - usual)


def pull_to_one_dispersion() -> Stage:
    """A vast dispersion explains a run of zeros as well as a small mean, which it leaves adrift.

    It is the second raw output. The pull is weaker where y is mostly zero, as the rows then hold
    their dispersion less firmly. Such a y must be encoded as a zero too.
    """
    return _pull, np.array([0.03])
