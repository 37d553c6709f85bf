"""Predict with all the members, in float64: a few rows by NumPy, and many by its compiled twin.

The two differ by rounding. So only the number of rows chooses between them, never what the process
has done before, and a call always gives the same bits.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from skprob._encoding.encoder import Inputs
from skprob._network.numpy_net import Design
from skprob._network.records import Network
from skprob._network.stacks import Stack
from skprob._network.workers import one_blas_thread
from skprob._typing import Array

FEWEST_COMPILED = 1_000  # rows. For fewer, nobody waits for Numba.
_UNITS_A_BLOCK = 2**15  # NumPy's activations at a time, so that they stay in the processor's cache
_ROWS_A_CALL = 4_096  # of the twin, which lists their lookups once for all members


class Ensemble:
    """Members' weights, ready to predict."""

    def __init__(self, net: Network, members: Array) -> None:
        self.net, self.stack = net, Stack(net, members)
        self._rows_a_block = max(_UNITS_A_BLOCK // int(net.widths.max()), 32)

    def raw(self, inputs: Inputs, rows: Array | None = None) -> Array:
        """The raw outputs (members, rows, k)."""
        n_rows = len(inputs.dense if rows is None else rows)
        if n_rows <= 1:  # Limiting BLAS's threads would take longer than the products.
            return self.stack.outputs(
                Design(self.net, inputs, slice(None) if rows is None else rows)
            )
        outputs: Callable[[Design], Array] = self.stack.outputs
        size = self._rows_a_block
        if n_rows >= FEWEST_COMPILED and self._twin:
            outputs, size = self._twin, _ROWS_A_CALL
        blocks = [slice(start, start + size) for start in range(0, n_rows, size)]
        designs = (Design(self.net, inputs, b if rows is None else rows[b]) for b in blocks)
        with one_blas_thread():
            return np.concatenate(list(map(outputs, designs)), axis=1)

    @cached_property
    def _twin(self) -> Callable[[Design], Array] | None:
        if len(self.net.widths) == 1:
            return None
        try:
            from numba import config

            from skprob._network.kernels.prediction import Twin
        except (ImportError, AttributeError):  # Models outlive a broken Numba.
            return None
        return None if config.DISABLE_JIT else Twin(self.stack)
