"""Small fits that hold no rows out are repeated on folds, and widened by what those show."""

import math

import numpy as np
import pandas as pd

from skprob._data.dataset import Dataset
from skprob._model.check import Check
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.model import Model
from skprob._model.rival import warn_if_outdone
from skprob._network.layout import count_weights
from skprob._network.workers import Workers
from skprob._typing import Array
from skprob._warn import warn
from skprob.families import Family
from skprob.families._labels import LabelFamily

_ENOUGH_ROWS = 200  # held out, to measure a spread by
_FAR_TOO_NARROW = 2.0
_LUCK, _DEAR = 3.0, 0.1  # nats, over all those rows and in each


def rechecked(fitter: Fitter, model: Model, workers: Workers) -> Model:
    """A fit that holds no rows out takes its overfitting for low noise. Refits show how much."""
    settings, train = fitter.settings, fitter.train
    if settings.early_stopping or not model.doubt:
        return model
    units, n = train.units(), train.n_independent
    n_units, n_weights = units.max() + 1, count_weights(model.members.net)
    may_overfit = n < 20 * n_weights
    has_few_rows = may_overfit and n < max(1_000, n_weights)
    observed = model.heads.observed(train)
    varying = [family for family, seen in observed if (seen.values != seen.values[:1]).any()]
    widens = has_few_rows and any(_can_widen(each, bool(settings.hidden)) for each in varying)
    compares = settings.may_be_outdone and len(varying) == len(model.heads.families)
    if n_units < 3 or not (widens or compares):
        return model
    n_folds = min(5 if settings.hidden else 10, n_units)
    fold_of_row = np.random.default_rng(0).permutation(n_units)[units] % n_folds
    n_used = min(n_folds, math.ceil(_ENOUGH_ROWS * n_folds / n))
    if settings.hidden and settings.solver == "lbfgs":  # Each refit costs as much as the fit.
        n_used = 1
    is_fair, held_out, raws = _are_learnable(model.heads, train, fold_of_row), [], []
    for k in np.unique(fold_of_row[is_fair])[:n_used]:
        rest = np.flatnonzero(fold_of_row != k)
        refit = fitter.alone_on(rest).fit(model.heads, workers)[0] if may_overfit else model
        held_out.append(np.flatnonzero((fold_of_row == k) & is_fair))
        raws.append(fitter.raw(refit, held_out[-1])[0])
    if not raws:
        return model
    data, raw = train.take(np.concatenate(held_out)), np.concatenate(raws)
    if compares:
        warn_if_outdone(fitter, model, rest, data, raw, workers)
    return _widened(fitter, model, data, raw) if widens else model


def _widened(fitter: Fitter, model: Model, data: Dataset, raw: Array) -> Model:
    """By what the refits' `raw` outputs for these held-out rows show."""
    heads, check = model.heads, Check.of(model.heads, data, raw)
    # A few labels say little of how sure to be, and by chance might wipe out a weak signal.
    is_logit = np.array([family._has_only_logits() for family in heads.families])
    amounts = np.where(is_logit & ~(check.gains * data.n_independent > _LUCK), 0, check.amounts)
    factors = np.exp(np.where(is_logit & ~(check.gains > _DEAR), 0, amounts))
    if fitter.settings.hidden and (factor := factors.max()) > _FAR_TOO_NARROW:
        what, fault = ("logits", "large") if is_logit[factors.argmax()] else ("intervals", "narrow")
        times = f"{factor:.1f}" if factor < 100 else "over 100"
        warn(
            f"The network has learned the noise in its {len(fitter.train)} rows, so its {what} "
            f"were {times} times too {fault} on rows that a check held out. That has been allowed "
            "for, but it may still be too sure or too unsure. Use solver='adam' with "
            "early_stopping=True, or raise alpha."
        )
    return model.checked(check._replace(amounts=amounts))


def _are_learnable(heads: Heads, train: Dataset, fold_of_row: Array) -> Array:
    """A mask of the rows whose classes some other fold has too, as the whole fit had them."""
    is_learnable = np.ones(len(train), bool)
    for family, seen in heads.observed(train):
        if isinstance(family, LabelFamily):
            folds = pd.Series(fold_of_row[seen.rows]).groupby(family.encode(seen.values)[:, 0])
            is_learnable[seen.rows] &= folds.transform("nunique").to_numpy() > 1
    return is_learnable


def _can_widen(family: Family, is_network: bool) -> bool:
    """A linear model's logits are left as its penalty makes them."""
    if family._has_only_logits():
        return is_network
    return bool(family._widening()[1].any() or family._has_own_spread)
