"""Small fits that hold no rows out are repeated on folds, and widened by what those show."""

import math

import numpy as np

from skprob._model.check import Check
from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._network.layout import count_weights
from skprob._network.workers import Workers
from skprob._warn import warn

_ENOUGH_ROWS = 200  # held out, to measure a spread by
_FAR_TOO_NARROW = 2.0


def rechecked(fitter: Fitter, model: Model, workers: Workers) -> Model:
    """A fit that holds no rows out takes its overfitting for low noise. Refits show how much."""
    settings, train = fitter.settings, fitter.train
    if settings.early_stopping or not model.doubt:
        return model
    units, n = train.units(), train.n_independent
    n_units, n_weights = units.max() + 1, count_weights(model.members.net)
    has_few_rows = n_units >= 3 and n < 20 * n_weights and n < max(1_000, n_weights)
    has_spread = any(
        (family._widening()[1].any() or family._has_own_spread)
        and (seen.values != seen.values[:1]).any()
        for family, seen in model.heads.observed(train)
    )
    if not (has_few_rows and has_spread):
        return model
    n_folds = min(5 if settings.hidden else 10, n_units)
    fold_of_row = np.random.default_rng(0).permutation(n_units)[units] % n_folds
    n_used = min(n_folds, math.ceil(_ENOUGH_ROWS * n_folds / n))
    if settings.hidden and settings.solver == "lbfgs":  # Each refit costs as much as the fit.
        n_used = 1
    held_out = [np.flatnonzero(fold_of_row == k) for k in range(n_used)]
    raws = []
    for k, rows in enumerate(held_out):
        refit, _ = fitter.alone_on(np.flatnonzero(fold_of_row != k)).fit(model.heads, workers)
        raws.append(fitter.raw(refit, rows)[0])
    data = train.take(np.concatenate(held_out))
    check = Check.of(model.heads, data, np.concatenate(raws))
    if settings.hidden and (factor := np.exp(check.amounts.max())) > _FAR_TOO_NARROW:
        warn(
            f"The network has learned the noise in its {len(train)} rows, so its intervals were "
            f"{factor:,.1f} times too narrow on rows that a check held out. They have been "
            "widened, but may still be too narrow or too wide. Use solver='adam' with "
            "early_stopping=True, or raise alpha."
        )
    return model.checked(check)
