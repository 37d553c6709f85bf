"""Matrix products in float32, for the sizes of one batch.

BLAS would first repack both matrices, which pays only for larger ones. Here one strip of the right
matrix is copied to a panel that stays in the nearest cache, and six rows of sums stay in registers.
"""

import numpy as np
from numba import types

from skprob._jit import in_place
from skprob._jit.calls import part
from skprob._jit.strips import padded, strip, zeros_for
from skprob._jit.vectors import WIDTH
from skprob._network.kernels.bands import BAND, band
from skprob._network.kernels.blocks import BLOCK, flip_block
from skprob._network.kernels.signatures import MATRIX
from skprob._network.kernels.views import between
from skprob._typing import Array

PANEL_ROWS = 128


@part(types.float32[:, :], MATRIX, types.boolean, MATRIX, MATRIX, wrapped=False)
def multiply(a: Array, b: Array, transposed: bool, panel: Array, out: Array) -> None:
    """Set `out` to a @ b, or to a @ b.T."""
    if out.shape[1] == BAND and not transposed:  # Such a matrix is a panel already.
        return _add_product(a, 0, between(b, 0, a.shape[1]), out, band())
    for top in range(0, max(a.shape[1], 1), PANEL_ROWS):
        depth = min(a.shape[1] - top, PANEL_ROWS)
        for left in range(0, out.shape[1], WIDTH):
            width = min(out.shape[1] - left, WIDTH)
            s = strip(left, left + width)
            for k in range(depth):  # Zeros fill up a narrow panel, so that it is read in one way.
                panel[k, padded(s)] = zeros_for(s) if transposed else b[top + k, s]
            if transposed:
                _transpose(between(b, left, left + width), top, depth, panel)
            _add_product(a, top, between(panel, 0, depth), out, s)


@in_place
def _transpose(b: Array, top: int, depth: int, panel: Array) -> None:
    """Set the panel's columns to the rows of `b`, from their element `top` on."""
    in_rows, in_columns = len(b) - len(b) % BLOCK, depth - depth % BLOCK
    for h in range(0, in_rows, BLOCK):
        for k in range(0, in_columns, BLOCK):
            flip_block(b, h, top + k, panel, k, h)
    for h in range(len(b)):
        for k in range(in_columns if h < in_rows else 0, depth):
            panel[np.uint64(k), h] = b[h, np.uint64(top + k)]


@in_place
def _add_product(a: Array, top: int, panel: Array, out: Array, s: slice) -> None:
    """Add the terms of the panel that was cut at row `top`. The topmost one overwrites."""
    whole, last = padded(s), len(a) - 1
    for i0 in range(0, len(a), 6):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        i4, i5 = min(i0 + 4, last), min(i0 + 5, last)
        t0 = t1 = t2 = t3 = t4 = t5 = zeros_for(s)
        if top:
            t0, t1, t2 = out[i0, s], out[i1, s], out[i2, s]
            t3, t4, t5 = out[i3, s], out[i4, s], out[i5, s]
        for k in range(len(panel)):
            row, j = panel[k, whole], np.uint64(top + k)
            t0, t1, t2 = t0 + a[i0, j] * row, t1 + a[i1, j] * row, t2 + a[i2, j] * row
            t3, t4, t5 = t3 + a[i3, j] * row, t4 + a[i4, j] * row, t5 + a[i5, j] * row
        out[i0, s], out[i1, s], out[i2, s] = t0, t1, t2
        out[i3, s], out[i4, s], out[i5, s] = t3, t4, t5
