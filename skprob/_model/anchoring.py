"""Members that hold out blocks of time know how far the future may stray, but lag behind today.

They stop before they have followed a recent change, and member 0 never saw the last block. So a
forecast starts at the first set's location, and fades to halfway between that and the others'.
"""

import numpy as np

from skprob._model.heads import Heads, Raw
from skprob._typing import Array


def anchored(raw: Raw, heads: Heads, later: Raw, first: Raw, distance: Array) -> Raw:
    """The later members' `raw` outputs, moved by how the two sets differ at the edge of the data.

    Beyond it the first members may run off along their last slope.
    """
    every, recent, sharp = (
        np.hstack([family._level(part, raw.sides) for family, part in heads.split(members)])
        for members in (later.plain, later.plain[min(len(later.plain) - 1, 1) :], first.plain)
    )
    share = (1 + np.exp(-distance[:, None])) / 2
    shift = np.nan_to_num(share * sharp + (1 - share) * recent - every, posinf=0, neginf=0)
    return Raw(raw.outputs + shift, raw.sides, raw.plain + shift)
