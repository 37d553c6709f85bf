"""A kernel that reweights the gradient of rows, for families with a log scale."""

import math

from skprob._typing import Array
from skprob.families.base import _LOG_SCALE, bounded, kernel


@kernel
def weight_by_scale(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """β-NLL with β = ½ (Seitzer et al. 2022): hard rows are fitted, not written off as noise.

    It suits any family whose second raw output is a log scale.
    """
    total = 0.0
    for i in range(len(raw)):
        scale = math.exp(bounded(raw[i, 1], *_LOG_SCALE)[0])
        total += scale
        for k in range(grad.shape[1]):
            grad[i, k] *= scale
    for i in range(len(raw)):
        for k in range(grad.shape[1]):
            grad[i, k] *= len(raw) / total
