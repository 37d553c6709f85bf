"""Voids: wide stretches of a numeric column, between its values, that hold no training row.

Members that are left alone bridge a void alike, and so hide their ignorance. A column with voids
therefore has one more input, the depth into a void. It is zero in every training row, and each
member gets random weights for it.
"""

import numpy as np

from skprob._typing import Array

_NARROWEST = 0.1  # of the column's spread
_SPACINGS = 20  # A void is this many times as wide as the usual step between distinct values.


def find_voids(ordered: Array) -> Array:
    """The two ends (voids, 2) of each void in a sorted, scaled column. Its tails have none."""
    middle = ordered[len(ordered) // 20 : len(ordered) - len(ordered) // 20]
    steps = np.diff(middle / np.sqrt(1 + middle**2 / 16))  # Rows thin out toward a tail anyway.
    wide = np.flatnonzero(steps > _NARROWEST)
    if len(wide):
        wide = wide[steps[wide] > _SPACINGS * np.median(steps[steps > 0])]
    return np.column_stack([middle[wide], middle[wide + 1]])


def depth_in(voids: Array, u: Array) -> Array:
    """How far each value lies from the nearer end of its void, or zero if it is in none."""
    low, high = voids[np.maximum(np.searchsorted(voids[:, 0], u) - 1, 0)].T
    return np.maximum(np.minimum(u - low, high - u), 0)
