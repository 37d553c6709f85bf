"""One footing for densities and masses: the probability of the grid cell that holds y."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skprob._typing import Array
from skprob.distributions._censored import is_censored
from skprob.families._censoring.bounds import stand_ins
from skprob.families.support import REAL


class Grid(NamedTuple):
    """Cells (edge + (k − 1)·width, edge + k·width]. Zero shares its cell with no positive value."""

    edge: float
    width: float

    @classmethod
    def of(cls, y: Array) -> "Grid":
        lower, upper = np.quantile(y, [0.25, 0.75])
        width = float(upper - lower or y.std() or abs(y[0]) or 1) / 10
        return cls(0.5, max(1, np.round(width))) if (y == np.round(y)).all() else cls(0.0, width)

    @classmethod
    def for_censored(cls, y: Array, counts: bool) -> "Grid":
        """Fine cells, of which few straddle a bound."""
        lower, upper = np.quantile(values := stand_ins(y, REAL), [0.25, 0.75])
        width = float(upper - lower or values.std() or abs(values[0]) or 1) / 300
        return cls(0.5, 1) if counts else cls(0.0, width)

    def losses(self, dist: Any, y: Array) -> Array:
        """Each row's `nll` and CRPS (2, n), or zeros for a gap. A censored y has no CRPS."""
        if is_censored(y):
            return np.array([self.nll(dist, y), np.full(len(y), np.nan)])
        y = np.where(gaps := pd.isna(y), 0, y).astype(float)
        return np.where(gaps, 0.0, [self.nll(dist, y), dist.crps(y)])

    def nll(self, dist: Any, y: Array) -> Array:
        """For each row, −log P(the cell that holds y), or of its bounds."""
        if not is_censored(y):
            return self._of_cells(dist, y)
        start = np.maximum(np.nextafter(y["lower"] - self.edge, -np.inf), y["entry"] + self.edge)
        between = -dist._log_between(start, y["upper"] + self.edge)
        exact = y["lower"] == y["upper"]
        loss = np.where(exact, self._of_cells(dist, np.where(exact, y["lower"], 0)), between)
        return np.where(loss < np.inf, loss + dist.logsf(y["entry"] + self.edge).clip(-1e300), loss)

    def _of_cells(self, dist: Any, y: Array) -> Array:
        cell = np.ceil((y - self.edge) / self.width)
        log_mass = dist._log_between(*(self.edge + self.width * np.array([cell - 1, cell])))
        return -np.where(np.isfinite(log_mass), log_mass, dist.log_prob(y) + np.log(self.width))
