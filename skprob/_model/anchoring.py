"""Members that hold out blocks of time know how far the future may stray, but lag behind today.

They stop before they have followed a recent change, and member 0 never saw the last block. So a
forecast starts at the first set's location, and fades to halfway between that and the others'.
"""

from collections.abc import Callable

import numpy as np

from skprob._data.table import Table
from skprob._model.heads import Heads, Raw
from skprob._typing import Array

_Members = Callable[[Table], Raw]


def anchored(
    raw: Raw, heads: Heads, later: _Members, first: _Members, past: list[Table], distance: Array
) -> Raw:
    """The later members' `raw` outputs, moved by how the two sets differ in the recent `past`.

    That is the same rows at the edge of the data, for a forecast's start, and a little before
    it, for the rest. Beyond the edge the first members may run off along their last slope.
    """

    def levels(table: Table) -> list[Array]:
        every = later(table).plain
        return [
            np.hstack([family._level(part, raw.sides) for family, part in heads.split(members)])
            for members in (every, every[min(len(every) - 1, 1) :], first(table).plain)
        ]

    (every_at_edge, _, sharp_at_edge), (every, recent, sharp) = map(levels, past)
    near = np.exp(-distance[:, None])
    shift = near * (sharp_at_edge - every_at_edge) + (1 - near) * ((sharp + recent) / 2 - every)
    shift = np.nan_to_num(shift, posinf=0, neginf=0)
    return Raw(raw.outputs + shift, raw.sides, raw.plain + shift)
