"""Numba's types for what the parts of a training step hand to each other."""

from numba import types

from skprob._encoding.encoder import Inputs
from skprob._jit.compiler import numba_type
from skprob._network.records import Loss, Network, Optimiser, Shuffle

INPUTS, LOSS, NETWORK = numba_type(Inputs), numba_type(Loss), numba_type(Network)
OPTIMISER, SHUFFLE = numba_type(Optimiser), numba_type(Shuffle)
MATRIX, ROWS = types.float32[:, ::1], types.int32[::1]
