"""A network that was picked as the best on a few rows does worse on new ones, so it is widened."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd

from skprob._model.fitting import Fitter
from skprob._model.history import FEW_ROWS
from skprob._model.model import Model
from skprob._model.residuals import held_out_raw, slopes
from skprob._typing import Array
from skprob._warn import warn

_LUCK, _PLENTY = 5, 1_000  # independent held-out rows
_SHARED = 3  # a design effect that unrelated rows seldom reach


def allowing_for_luck(fitter: Fitter, model: Model, rows: Array, raw: Array) -> Model:
    """`raw` is its members' on `rows`."""
    if not (model.doubt and fitter.settings.hidden and fitter.n_judges):
        return model
    effect = _design_effect(fitter, model, rows, raw)
    if effect.max() > _SHARED and (n_groups := len(pd.unique(fitter.train.groups))) < FEW_ROWS:
        warn(
            f"Rows in the same group share their errors, and {n_groups} groups are too few to show "
            "how much a new one may differ. Its distributions may be far too narrow. Use at least "
            f"{FEW_ROWS} groups, or treat the intervals with caution."
        )
    present = np.array([seen.rows.mean() or 1 for _, seen in model.heads.observed(fitter.train)])
    n_independent = fitter.n_judges * present / effect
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
