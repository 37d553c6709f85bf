"""A fit that holds no rows out is repeated without each of a few folds, to see it on new rows."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from skprob._data.dataset import Dataset
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.model import Model
from skprob._network.layout import count_weights
from skprob._network.workers import Workers
from skprob._typing import Array
from skprob.families._labels import LabelFamily

_ENOUGH_ROWS = 200  # held out, to measure a spread by
ROWS_A_WEIGHT = 20  # With so many, a fit does as well on new rows as on its own.


class Refit(NamedTuple):
    trained: Array  # rows
    held_out: Array
    raw: Array  # for the held-out rows


def refits_of(fitter: Fitter, model: Model, workers: Workers) -> list[Refit]:
    """Enough to hold out 200 rows, if the table can be split at all."""
    settings, train = fitter.settings, fitter.train
    units, n = train.units(), train.n_independent
    if (n_units := units.max() + 1) < 3:
        return []
    n_folds = min(5 if settings.hidden else 10, n_units)
    fold_of_row = np.random.default_rng(0).permutation(n_units)[units] % n_folds
    n_used = min(n_folds, math.ceil(_ENOUGH_ROWS * n_folds / n))
    if settings.hidden and settings.solver == "lbfgs":  # Each refit costs as much as the fit.
        n_used = 1
    may_overfit = n < ROWS_A_WEIGHT * count_weights(model.members.net)
    is_fair, refits = _are_learnable(model.heads, train, fold_of_row), []
    for k in np.unique(fold_of_row[is_fair])[:n_used]:
        rest = np.flatnonzero(fold_of_row != k)
        held_out = np.flatnonzero((fold_of_row == k) & is_fair)
        refit = fitter.alone_on(rest).fit(model.heads, workers)[0] if may_overfit else model
        refits.append(Refit(rest, held_out, fitter.raw(refit, held_out)[0]))
    return refits


def _are_learnable(heads: Heads, train: Dataset, fold_of_row: Array) -> Array:
    """A mask of the rows whose classes some other fold has too, as the whole fit had them."""
    is_learnable = np.ones(len(train), bool)
    for family, seen in heads.observed(train):
        if isinstance(family, LabelFamily):
            folds = pd.Series(fold_of_row[seen.rows]).groupby(family.encode(seen.values)[:, 0])
            is_learnable[seen.rows] &= folds.transform("nunique").to_numpy() > 1
    return is_learnable
