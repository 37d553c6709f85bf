"""Tables whose rows are no separate draws, so that shuffled folds mislead the members.

A held-out row whose copy was trained on rewards learning the noise. In a table of counts it is the
other way round: a held-out row's twins in training all have another y, so nothing seems learnable.
Both show in the rows that share their X, whose y agree far more, or far less, than by chance.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from skprob._data.dataset import Dataset
from skprob._encoding.encoder import Inputs
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.history import FEW_ROWS
from skprob._typing import Array
from skprob._warn import warn

_MANY = 0.2  # of the rows, as repeats of an earlier one
_CLEAR = 10  # rows that chance would give, of which fewer than a tenth are found
_MOST_COLUMNS = 50  # of numbers, and of labels, to tell rows apart by


def warn_if_copied(fitter: Fitter, heads: Heads, rows: Array) -> None:
    """Judge by these `rows` of the training data."""
    if not (fitter.folds and fitter.settings.deals_folds) or fitter.train.groups is not None:
        return
    data, n, rng = fitter.train.take(rows), len(rows), np.random.default_rng(0)
    x = _codes(columns := _columns(data))
    if (n_x := _count(x)) > (1 - _MANY) * n:
        return
    y = _codes(heads.objective(data, "lbfgs").loss.y.T)
    found, by_chance = _count(x * n + y), _count(x * n + rng.permutation(y))
    # Columns with few values repeat anyway, and y may well follow from them.
    is_coarse = n - _count(_codes(rng.permuted(columns, axis=1))) > (n - n_x) / 2
    if not is_coarse and n_x >= FEW_ROWS and by_chance - n_x >= _CLEAR * max(found - n_x, 1):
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


def warn_if_shared(fitter: Fitter, validation: Dataset) -> None:
    """Warn if validation rows have twins in training far more often than training rows do."""
    inputs = fitter.encoder.transform(validation.table, fitter.dtype)
    own = _identities(fitter.train, fitter.inputs, fitter.encoder.n_sparse)
    others = _identities(validation, inputs, fitter.encoder.n_sparse)
    shared, by_chance = others.isin(own).mean(), own.duplicated(keep=False).mean()
    if shared > by_chance + max(_MANY, len(validation) ** -0.5):
        warn(
            f"{shared:.0%} of the rows of X_val and y_val are in X and y too. They reward learning "
            "the noise, so the intervals will be too narrow. Take them out of X, or leave X_val "
            "out."
        )


def _identities(data: Dataset, inputs: Inputs, n_sparse: int) -> pd.Series:
    """A hash of each row's y and some of its inputs."""
    blocks = [inputs.dense[:, :_MOST_COLUMNS], inputs.positions[:, -_MOST_COLUMNS:]]
    if n_sparse:  # One sum stands for each row's sparse inputs.
        *_, starts, columns, values = inputs
        block = sparse.csr_array((values, columns, starts), (len(data), n_sparse))
        blocks.append(block @ np.cos(np.arange(n_sparse)))
    parts = [pd.DataFrame(each) for each in blocks + data.target.columns]
    return pd.util.hash_pandas_object(pd.concat(parts, axis=1), index=False)


def _columns(data: Dataset) -> Array:
    """Some of X's (columns, rows) as numbers, with one for each date."""
    numeric = np.unique(data.schema.numeric, return_index=True)[1][:_MOST_COLUMNS]
    codes = [column.codes for column in data.table.labels[:_MOST_COLUMNS]]
    return np.vstack([data.table.dense(numeric), *codes])


def _codes(columns: Array) -> Array:
    """A number for each row, which only equal rows share."""
    bits = columns.astype(np.float64).view(np.uint64)
    factors = np.random.default_rng(0).integers(2**64, size=len(bits), dtype=np.uint64)
    return np.asarray(pd.factorize(factors @ (bits ^ bits >> 32))[0])


def _count(codes: Array) -> int:
    return len(pd.unique(codes))
