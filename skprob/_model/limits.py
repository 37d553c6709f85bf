"""A limit on the spread, for families whose mean grows exponentially with it.

In an odd row that it never saw, one member's spread can be fifty times the others'. For a normal
that is one wide interval. For a log-normal it is a mean that outweighs the whole table.
"""

import math

import numpy as np

from skprob._model.model import Model
from skprob._typing import Array

_MOST_ODD, _ODD_SHARE = 10, 0.005  # of the rows: the fewer of the two do not set the limit
_MARGIN = math.log(2)


def spread_limits(model: Model, raw: Array) -> Array | None:
    """The least and greatest (2, k) raw outputs, given the members' for some training rows.

    A member may be twice as wide as most members are in the widest rows that are not odd. A GLM is
    left alone, so that its coefficients say all that it does.
    """
    families = model.heads.families
    wider = np.concatenate([np.sign(f._widening()[1]) * f._has_explosive_mean() for f in families])
    if not wider.any() or len(model.members.net.widths) == 1:
        return None
    n_odd = min(_MOST_ODD, int(_ODD_SHARE * raw.shape[1]))
    widest = np.sort(wider * np.median(raw, axis=0), axis=0)[-1 - n_odd] + _MARGIN
    return np.array([np.where(wider < 0, -widest, -np.inf), np.where(wider > 0, widest, np.inf)])
