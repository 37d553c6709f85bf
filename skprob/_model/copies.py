"""Tables whose rows are no separate draws, so that shuffled folds mislead the members.

A held-out row whose copy was trained on rewards learning the noise. In a table of counts it is the
other way round: a held-out row's twins in training all have another y, so nothing seems learnable.
Both show in the rows that share their X, whose y agree far more, or far less, than by chance.
"""

import numpy as np
import pandas as pd

from skprob._data.dataset import Dataset
from skprob._encoding.encoder import Inputs
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.history import FEW_ROWS
from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions._censored import is_censored

_MANY = 0.2  # of the rows, as repeats of an earlier one
_CLEAR = 10  # rows that chance would give, of which fewer than a tenth are found
_MOST_COLUMNS = 50  # of numbers, and of labels, to tell rows apart by


def warn_if_copied(fitter: Fitter, heads: Heads, rows: Array) -> None:
    """Judge by these `rows` of the training data."""
    if not (fitter.folds and fitter.settings.deals_folds) or fitter.train.groups is not None:
        return
    data, n, rng = fitter.train.take(rows), len(rows), np.random.default_rng(0)
    x = _codes(columns := data.as_numbers(_MOST_COLUMNS))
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
    """Warn if many validation rows have one twin in X, and its y too, which is no accident.

    A panel's later rows have such twins as well, but some of them differ in y.
    """
    train, n_sparse = fitter.train, fitter.encoder.n_sparse
    own = _hashes(fitter.inputs, n_sparse)
    single = np.flatnonzero(~own.duplicated(keep=False))
    others = _hashes(fitter.encoder.transform(validation.table, fitter.dtype), n_sparse)
    rows = np.flatnonzero((found := own[single].get_indexer(others)) >= 0)
    if (share := len(rows) / len(validation)) < _MANY + 1 - len(single) / len(train):
        return
    twins, y_val = single[found[rows]], validation.target.take(rows).columns

    def n_unlike(twins: Array) -> int:
        pairs = zip(train.target.take(twins).columns, y_val, strict=True)
        return sum(int(np.sum((a != b) & _is_known(a) & _is_known(b))) for a, b in pairs)

    if not n_unlike(twins) and n_unlike(np.random.default_rng(0).permutation(twins)) >= _CLEAR:
        warn(
            f"{share:.0%} of the rows of X_val and y_val are in X and y too. They reward learning "
            "the noise, so the intervals will be too narrow. Take them out of X, or leave X_val "
            "out."
        )


def _is_known(y: Array) -> Array:
    return np.ones(len(y), bool) if is_censored(y) else ~pd.isna(y)


def _hashes(inputs: Inputs, n_sparse: int) -> pd.Index:
    """A hash of some of each row's inputs."""
    columns = [*inputs.dense.T[:_MOST_COLUMNS], *inputs.positions.T[-_MOST_COLUMNS:]]
    hashes = np.zeros(len(inputs.dense), np.uint64)
    if n_sparse:  # One sum stands for each row's sparse inputs.
        columns.append(inputs.sparse_block(n_sparse) @ np.cos(np.arange(n_sparse)))
    for column in columns:
        hashes = 31 * hashes + pd.util.hash_array(column, categorize=False)
    return pd.Index(hashes)


def _codes(columns: Array) -> Array:
    """A number for each row, which only equal rows share."""
    bits = columns.astype(np.float64).view(np.uint64)
    factors = np.random.default_rng(0).integers(2**64, size=len(bits), dtype=np.uint64)
    return np.asarray(pd.factorize(factors @ (bits ^ bits >> 32))[0])


def _count(codes: Array) -> int:
    return len(pd.unique(codes))
