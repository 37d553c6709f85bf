"""A network that was picked as the best on a few rows does worse on new ones, so it is widened."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd

from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._model.residuals import held_out_raw, slopes
from skprob._typing import Array

_LUCK, _PLENTY = 5, 1_000  # independent held-out rows


def allowing_for_luck(fitter: Fitter, model: Model, rows: Array, raw: Array) -> Model:
    """`raw` is its members' on `rows`."""
    if not (model.doubt and fitter.settings.hidden and fitter.n_judges):
        return model
    n_independent = fitter.n_judges / _design_effect(fitter, model, rows, raw)
    amounts = _LUCK / (n_independent + _LUCK) * (n_independent < _PLENTY)
    heads = deepcopy(model.heads)
    for family, amount in zip(heads.families, amounts, strict=True):
        family._widen_settled(amount)
    return replace(model, heads=heads, doubt=replace(model.doubt, amounts=amounts))


def _design_effect(fitter: Fitter, model: Model, rows: Array, raw: Array) -> Array:
    """For each head, how many rows count as one, because those of a group share their errors."""
    groups, unrelated = fitter.train.groups, np.ones(len(model.heads.families))
    if groups is None or not len((found := held_out_raw(fitter.folds, rows, raw))[0]):
        return unrelated
    errors = pd.DataFrame(slopes(model.heads, fitter.train.take(found[0]), found[1]))
    totals = errors.groupby(groups[found[0]], sort=False, dropna=False).sum()
    effect = (totals**2).sum() / (errors**2).sum()
    # A sample has only part of each group.
    return np.fmax(1 + (effect.to_numpy() - 1) * len(fitter.train) / len(rows), unrelated)
