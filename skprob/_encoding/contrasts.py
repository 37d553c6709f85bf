"""Inputs that magnify the contrasts between correlated columns. They serve training alone.

Where columns move together, their differences are small, and so need large weights of opposite
signs. Gradient steps are slow to find those, and decay wears them down.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from skprob._data.table import Table
from skprob._encoding.derived import DerivedEncoder
from skprob._encoding.encoder import Encoder, Inputs
from skprob._typing import Array

_MOST_COLUMNS = 512  # The work grows with their cube.
_NIL, _FLOOR, _FAINT = 1e-9, 1e-3, 0.1  # variances of a direction, where a column's is 1
_LEAST_GAIN, _LEAST_ERRORS = 0.05, 4.0  # beyond chance: of what is left, and in standard errors
_FITTED = 0.75  # directions for each row, at most. The rest of the rows show what chance does.
_MUCH, _FALSE_FINDS = 0.05, 0.05  # of a target's variance; expected among all the columns


@dataclass
class ContrastEncoder(DerivedEncoder):
    """With the `plain` encoder's dense inputs multiplied by a square matrix."""

    mixing: Array

    @classmethod
    def of(cls, encoder: Encoder, x: Array) -> "ContrastEncoder":
        """From some rows `x` of its standardised numbers, which it whitens halfway.

        Wholly white inputs would be mostly noise. These are each still chiefly their own column.
        """
        variances, directions = np.linalg.eigh(x.T @ x / len(x))
        root = directions * (variances + _FLOOR) ** -0.25 @ directions.T
        mixing, spreads = np.eye(encoder.n_dense), (x @ root).std(axis=0)
        mixing[: len(root), : len(root)] = root / np.where(spreads > _FAINT, spreads, 1)
        return cls.upon(encoder, mixing)

    def _changed(self, inputs: Inputs, table: Table) -> Inputs:
        return inputs._replace(dense=inputs.dense @ self.mixing.astype(inputs.dense.dtype))

    def _absorbed(self, matrix: Array) -> Array:
        dense, rest = np.split(matrix, [self.n_dense])
        return np.vstack([self.mixing @ dense, rest])


class _LeastSquares(NamedTuple):
    """Of some targets on the leading directions of some columns."""

    variances: Array  # (directions,)
    whitening: Array  # (columns, directions)
    effects: Array  # (directions, targets): their squares are what each explains
    totals: Array  # (targets,): sums of squares
    by_chance: Array  # (targets,): what a useless direction explains

    @classmethod
    def of(cls, x: Array, targets: Array) -> "_LeastSquares":
        n, y = len(x), targets - targets.mean(axis=0)
        variances, directions = np.linalg.eigh(x.T @ x / n)
        kept = np.flatnonzero(variances > _NIL)[::-1][: int(_FITTED * (n - 2))]
        whitening = directions[:, kept] / np.sqrt(n * variances[kept])
        effects, totals = whitening.T @ (x.T @ y), np.sum(y**2, axis=0)
        left = np.maximum(totals - np.sum(effects**2, axis=0), 0)
        return cls(variances[kept], whitening, effects, totals, left / (n - len(kept) - 1))


def _telling_fit(x: Array, targets: Array) -> _LeastSquares | None:
    """Least squares, if contrasts tell."""
    n, d = x.shape
    if not (1 < d <= _MOST_COLUMNS and n > 2):
        return None
    fit = _LeastSquares.of(x, targets)
    faint = fit.effects[fit.variances < _FAINT] ** 2
    least = len(faint) + max(_LEAST_GAIN * n, _LEAST_ERRORS * (2 * len(faint)) ** 0.5)
    return fit if (faint.sum(axis=0) > least * fit.by_chance).any() else None


def contrasts_tell(x: Array, targets: Array) -> bool:
    """Whether some target's least squares gains from the directions in which `x` barely varies."""
    return _telling_fit(x, targets) is not None


def needed_for_contrasts(x: Array, targets: Array) -> Array:
    """If those tell, the columns without which least squares would lose much of some target.

    Too few rows for all the directions would spread one column's effect over many.
    """
    if x.shape[1] > _FITTED * (len(x) - 2) or not (fit := _telling_fit(x, targets)):
        return np.zeros(0, int)
    _, whitening, effects, totals, by_chance = fit
    alone = (whitening @ effects) ** 2 / (np.sum(whitening**2, axis=1)[:, None] + _NIL**2)
    least = np.maximum(_MUCH * totals, chdtri(1, _FALSE_FINDS / alone.size) * by_chance)
    return np.flatnonzero((alone > least).any(axis=1))
