"""Tables whose rows are no separate draws, so that shuffled folds mislead the members.

A held-out row whose copy was trained on rewards learning the noise. In a table of counts it is the
other way round: a held-out row's twins in training all have another y, so nothing seems learnable.
Both show in the rows that share their X, whose y agree far more, or far less, than by chance.
"""

import numpy as np
import pandas as pd

from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.history import FEW_ROWS
from skprob._typing import Array
from skprob._warn import warn

_MANY = 0.2  # of the rows, as repeats of an earlier one
_CLEAR = 10  # rows that chance would give, of which fewer than a tenth are found
_MOST_COLUMNS = 50  # of each block of inputs, to tell rows apart by


def warn_if_copied(fitter: Fitter, heads: Heads, rows: Array) -> None:
    """Judge by these `rows` of the training data."""
    if not (fitter.folds and fitter.settings.deals_folds) or fitter.train.groups is not None:
        return
    inputs, n = fitter.inputs, len(rows)
    x = _codes(np.hstack([block[rows, :_MOST_COLUMNS] for block in inputs[:2]]))
    if (n_x := x.max() + 1) > (1 - _MANY) * n:
        return
    data = fitter.train.take(rows)
    y = _codes(heads.objective(data, "lbfgs").loss.y)
    found, by_chance = (
        len(pd.unique(x * n + each)) for each in (y, np.random.default_rng(0).permutation(y))
    )
    if n_x >= FEW_ROWS and by_chance - n_x >= _CLEAR * max(found - n_x, 1):
        warn(
            f"{1 - found / n:.0%} of the rows are copies of others, in both X and y. They reward "
            "learning the noise, so the model will be too sure of any new row that is not a copy. "
            "Keep one of each, with a sample_weight if need be, or give copies one label in groups."
        )
    elif found == n and n - by_chance >= _CLEAR and np.ptp(data.weights):
        warn(
            "Each pair of X and y has one weighted row, as in a table of counts. Members then "
            "hold out values of y that they never saw for that X, and may learn little. Repeat "
            "each row by its count, or use family='binomial' with trials for a y of 0 and 1."
        )


def _codes(matrix: Array) -> Array:
    """A number for each row, which only equal rows share."""
    bits = matrix.view(f"u{matrix.itemsize}").astype(np.uint64)
    factors = np.random.default_rng(0).integers(2**64, size=matrix.shape[1], dtype=np.uint64)
    return np.asarray(pd.factorize((bits ^ bits >> 32) @ factors)[0])
