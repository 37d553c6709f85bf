"""Probabilities with their gradients, inside kernels, and the stage that puts them in the loss.

A mass is a vector: the gradient of −log P with respect to a row's raw outputs, and last log P.
That gradient is the mean of the family's own over the event, so masses add as weighted means do.
"""

import math

from skprob._jit import in_place
from skprob._typing import Array

_ROUNDING = 1e-16  # of a difference, as a share of what it was taken from


@in_place
def reset(mass: Array, log_prob: float) -> None:
    """Make it that of nothing, with −inf, or of everything, with 0."""
    for k in range(len(mass)):
        mass[k] = 0.0
    mass[-1] = log_prob


@in_place
def add(mass: Array, log_prob: float, gradient: Array) -> None:
    """Join a disjoint event to it."""
    if log_prob > -math.inf:
        ratio = math.exp(-abs(log_prob - mass[-1]))
        share = (1.0 if log_prob > mass[-1] else ratio) / (1.0 + ratio)
        for k in range(len(mass) - 1):
            mass[k] += share * (gradient[k] - mass[k])
        mass[-1] = max(log_prob, mass[-1]) + math.log1p(ratio)


@in_place
def remove(mass: Array, log_prob: float, gradient: Array) -> None:
    """Take a part of it away."""
    if log_prob > -math.inf:
        left = max(-math.expm1(log_prob - mass[-1]), _ROUNDING)
        odds = math.exp(min(log_prob - mass[-1], 0.0)) / left
        for k in range(len(mass) - 1):
            mass[k] += odds * (mass[k] - gradient[k])
        mass[-1] += math.log(left)


@in_place
def enter(mass: Array, is_condition: float, i: int, nll: Array, grad: Array) -> None:
    """Make it row i's likelihood or, for a condition, divide that likelihood by it."""
    nll[i] = nll[i] + mass[-1] if is_condition else -mass[-1]
    for k in range(grad.shape[1]):
        grad[i, k] = grad[i, k] - mass[k] if is_condition else mass[k]
