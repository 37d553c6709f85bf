"""Members that hold out blocks of time know how far the future may stray, but lag behind today.

They stop before they have followed a recent change, and member 0 never saw the last block. So a
forecast starts at the first set's location, and fades to halfway between that and the others'.
"""

from functools import partial

import numpy as np

from skprob._model.heads import Heads, Raw
from skprob._typing import Array


def anchored(raw: Raw, heads: Heads, past: list[tuple[Array, Array]], distance: Array) -> Raw:
    """The later members' `raw` outputs, moved by how they differ from the first in the `past`.

    That has both sets' outputs for the same rows: at the edge of the data, for a forecast's start,
    and a little before it, for the rest. Beyond it the first may run off along their last slope.
    """
    level = partial(heads.level, sides=raw.sides)
    (later_at_edge, first_at_edge), (later, first) = past
    start = level(first_at_edge) - level(later_at_edge)
    recent = later[1:] if len(later) > 1 else later
    rest = (level(first) + level(recent)) / 2 - level(later)
    near = np.exp(-distance[:, None])
    shift = np.nan_to_num(near * start + (1 - near) * rest, posinf=0, neginf=0)
    return raw.shifted(shift)
