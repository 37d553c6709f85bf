"""One footing for densities and masses: the probability of the grid cell that holds y."""

from typing import Any, NamedTuple

import numpy as np

from skprob._typing import Array


class Grid(NamedTuple):
    """Cells (edge + (k − 1)·width, edge + k·width]. Zero shares its cell with no positive value."""

    edge: float
    width: float

    @classmethod
    def of(cls, y: Array) -> "Grid":
        lower, upper = np.quantile(y, [0.25, 0.75])
        width = float(upper - lower or y.std() or abs(y[0]) or 1) / 10
        return cls(0.5, max(1, round(width))) if (y == np.round(y)).all() else cls(0.0, width)

    def nll(self, dist: Any, y: Array) -> Array:
        """−log P(the cell that holds y), for each row."""
        cell = np.ceil((y - self.edge) / self.width)
        ends = self.edge + self.width * np.array([cell - 1, cell])
        below, above = dist.logcdf(ends), dist.logsf(ends)
        # Take the difference in whichever tail keeps its digits.
        less, more = np.where(below[0] < above[1], below, above[::-1])
        with np.errstate(divide="ignore", invalid="ignore"):
            log_mass = more + np.log(-np.expm1(less - more))
        return -np.where(np.isfinite(log_mass), log_mass, dist.log_prob(y) + np.log(self.width))
