"""Hidden units, forward and back: ReLU, or the hardswish z·clip(z/4 + ½, 0, 1).

Most families have one or two raw outputs. For those the activations are never stored: they are
fused with the last product, at half the cost of separate passes.
"""

import numpy as np

from skprob._jit import jitable
from skprob._typing import Array

MOST_FUSED = 2  # outputs
_ZERO, _QUARTER, _HALF, _ONE, _TWO = np.array([0, 0.25, 0.5, 1, 2], np.float32)


@jitable
def _activation(z: np.float32, relu: bool) -> np.float32:
    return max(z, _ZERO) if relu else z * min(max(z * _QUARTER + _HALF, _ZERO), _ONE)


@jitable
def _slope(z: np.float32, relu: bool) -> np.float32:
    bend = _ZERO if relu else _TWO
    slope = _ONE if z > bend else z * _HALF + _HALF
    return slope if z > -bend else _ZERO


@jitable
def activate(z: Array, bias: Array, relu: bool, activation: Array) -> None:
    for i in range(len(z)):
        for h in range(z.shape[1]):
            activation[i, h] = _activation(z[i, h] + bias[h], relu)


@jitable
def activate_back(z: Array, bias: Array, relu: bool, delta: Array, bias_gradient: Array) -> None:
    """Replace `z` by the gradient at z, given the one at the activations."""
    for i in range(len(z)):
        for h in range(z.shape[1]):
            passed = delta[i, h] * _slope(z[i, h] + bias[h], relu)
            z[i, h] = passed
            bias_gradient[h] += passed


@jitable
def fused(z: Array, bias: Array, relu: bool, matrix: Array, outputs: Array) -> None:
    """Activate, and multiply by a matrix of one or two rows."""
    last = np.uint64(len(matrix) - 1)
    for i in range(len(z)):
        first_total = last_total = _ZERO
        for h in range(z.shape[1]):
            activation = _activation(z[i, h] + bias[h], relu)
            first_total += activation * matrix[0, h]
            last_total += activation * matrix[last, h]
        outputs[i, 0], outputs[i, last] = first_total, last_total


@jitable
def fused_back(
    z: Array, bias: Array, relu: bool, matrix: Array, delta: Array,
    bias_gradient: Array, gradient: Array,
) -> None:  # fmt: skip
    """Add to both gradients, and replace `z` by the gradient at z, given the outputs' `delta`."""
    last = np.uint64(len(matrix) - 1)
    for i in range(len(z)):
        # In one loop, so many arrays would stop older compilers from vectorising.
        first_delta, last_delta = delta[i, 0], delta[i, last] if last else _ZERO
        if last:
            for h in range(z.shape[1]):
                activation = _activation(z[i, h] + bias[h], relu)
                gradient[0, h] += first_delta * activation
                gradient[last, h] += last_delta * activation
        else:
            for h in range(z.shape[1]):
                gradient[0, h] += first_delta * _activation(z[i, h] + bias[h], relu)
        for h in range(z.shape[1]):
            passed = first_delta * matrix[0, h] + last_delta * matrix[last, h]
            passed *= _slope(z[i, h] + bias[h], relu)
            z[i, h] = passed
            bias_gradient[h] += passed
