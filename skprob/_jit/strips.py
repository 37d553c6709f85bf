"""Slices of arrays that compiled code keeps in vector registers.

    for s in strips(0, units):
        z[i, s] += share * table[k, s]

With the JIT off, `s` is a slice and this is NumPy. Compiled, each operation is a few of the
processor's widest instructions. A plain loop over so few units would spend as long on starting as
on arithmetic, and could keep no sum in registers.

Strips take +, −, * and `abs`. A short one is read with zeros after its end, which are never written
back. The row's index does not wrap round if it is negative.

Strips hold float32 for the network, and float64 for losses and prediction. They may fuse a
product with a sum. `vectors.py` teaches Numba what they mean.
"""

from typing import Any

import numpy as np

from skprob._typing import Array


def strip(start: int, stop: int) -> slice:
    """One strip, of at most `vectors.WIDTH` numbers."""
    return slice(start, stop)


def padded(s: slice) -> slice:
    """Its place at the start of a row with room for a whole strip: that or half, with no mask."""
    return slice(0, s.stop - s.start)


def strips(start: Any, stop: Any) -> list[slice]:
    """Strips that cover a range. For NumPy, one will do."""
    return [slice(start, stop)]


def prefetch(array: Array, place: Any) -> None:
    """Start to bring the strip at `array[place]` from memory, without waiting for it."""


def zeros(dtype: Any = np.float32) -> Any:
    """The start of a sum of strips."""
    return dtype(0)


def zeros_for(s: slice) -> Any:
    """The same in float32, for a helper that also takes a band."""
    return zeros()


def sum_of(values: Array) -> float:
    return np.sum(values)


def max_of(values: Array) -> float:
    return float(np.max(values))


def inverse_root(values: Array) -> Array:
    """1/√x for a positive, finite x, to within a few roundings."""
    return 1 / np.sqrt(values)


def if_above(values: Any, limit: Any, then: Any, otherwise: Any) -> Array:
    return np.where(values > limit, then, otherwise)
