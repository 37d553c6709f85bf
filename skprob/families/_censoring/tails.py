"""P(start < Y ≤ stop) for the families whose tails have a closed form.

A tail is a kernel. Its y is an encoded bound and then a side, 1 for the values above the bound and
−1 for those up to it, and its loss is −log P of that side.
"""

import math

import numpy as np

from skprob._jit import WRAPPER_SIGNATURE, Compiled, compiled, run_kernel
from skprob._typing import Array, Sides
from skprob.families import (
    _over_bins,
    gaussian_mixture,
    laplace,
    least_squares,
    normal,
    sinh_arcsinh,
    weibull,
)
from skprob.families._censoring.masses import add, enter, remove, reset
from skprob.families.base import Family

_LOG_HALF = math.log(0.5)


def columns_for_tails(family: Family, start: Array, stop: Array, sides: Sides) -> Array:
    """For each end: its encoded value, and the side that it keeps, or 0 where it is open."""
    blocks = []
    for end, side in (start, 1), (stop, -1):
        closed = np.isfinite(end)
        encoded = family._encoded(end[closed], {name: each[closed] for name, each in sides.items()})
        blocks.append(np.zeros((len(end), encoded.shape[1] + 1)))
        blocks[-1][closed, :-1], blocks[-1][closed, -1] = encoded, side
    return np.hstack(blocks)


@compiled(WRAPPER_SIGNATURE)
def censor_by_tails(
    kernels: Array, calls: Array, raw: Array, y: Array, options: Array, nll: Array, grad: Array,
    scratch: Array,
) -> None:  # fmt: skip
    """y is whether the stage applies to the row, and then the `columns_for_tails`."""
    tail, own = kernels[calls[0, 0]], options[calls[0, 1] : calls[0, 2]]
    width = y.shape[1] // 2
    ends, twice = np.empty((2, width)), np.empty((2, raw.shape[1]))
    loss, slope, mass = np.empty(2), np.empty((2, raw.shape[1])), np.empty(raw.shape[1] + 1)
    for i in range(len(raw)):
        if not y[i, 0]:
            continue
        n = 0
        for at in (1, 1 + width):
            if y[i, at + width - 1]:
                for k in range(width):
                    ends[n, k] = y[i, at + k]
                for k in range(raw.shape[1]):
                    twice[n, k] = raw[i, k]
                n += 1
        # Between two ends, take the difference of the upper tails, or if they are large, the lower.
        for side in (1.0, -1.0):
            if n == 2:
                ends[0, -1] = ends[1, -1] = side
            run_kernel(tail, twice[:n], ends[:n], own, loss, slope, scratch)
            whole = int(n == 2 and side < 0)
            if n < 2 or -loss[0] < _LOG_HALF:
                break
        reset(mass, -math.inf if n else 0.0)
        if n:
            add(mass, -loss[whole], slope[whole])
        if n == 2:
            remove(mass, -loss[1 - whole], slope[1 - whole])
        enter(mass, options[0], i, nll, grad)


# By the kernel of the loss, which a subclass may inherit or replace.
TAILS: dict[Compiled, Compiled] = {
    normal._normal: normal._normal_tail,
    least_squares._squares: least_squares._squares_tail,
    laplace._laplace: laplace._laplace_tail,
    sinh_arcsinh._sinh_arcsinh: sinh_arcsinh._sinh_arcsinh_tail,
    _over_bins.over_bins: _over_bins.over_a_tail,
    weibull._weibull: weibull._weibull_tail,
    gaussian_mixture._gaussian_mixture: gaussian_mixture._gaussian_mixture_tail,
}
