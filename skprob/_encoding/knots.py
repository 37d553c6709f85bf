"""Where values lie among their columns' knots: 2.5 is halfway from the third to the fourth."""

import numpy as np

from skprob._typing import Array

_FEW_HEIGHTS = 4_096  # rows times ramps


class Knots:
    """Those of all the columns, of which at least one has some."""

    def __init__(self, knots: list[Array]) -> None:
        self.own = {j: each for j, each in enumerate(knots) if len(each)}
        counts = [len(each) - 1 for each in self.own.values()]
        self.starts = np.cumsum([0, *counts[:-1]])  # of each column's ramps
        self.columns = np.repeat(list(self.own), counts)  # This and the rest are for each ramp.
        self.lows = np.concatenate([each[:-1] for each in self.own.values()])
        self.widths = np.concatenate([np.diff(each) for each in self.own.values()])

    def locate(self, u: Array, positions: Array) -> None:
        """Fill in the `positions` (rows, columns with knots) of values (columns, rows)."""
        if len(positions) * len(self.lows) <= _FEW_HEIGHTS:
            # A position is the sum of its ramps' heights, which takes no step for each column.
            risen = np.maximum(u.take(self.columns, axis=0).T - self.lows, 0.0)
            heights = np.minimum(risen, self.widths) / self.widths
            positions[:] = np.add.reduceat(heights, self.starts, axis=1)
        else:
            for place, (j, knots) in enumerate(self.own.items()):
                positions[:, place] = np.interp(u[j], knots, np.arange(float(len(knots))))
