"""Judge a fit's spread on rows that its members never saw, and widen it to match."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.model import Model
from skprob._network.layout import count_weights
from skprob._network.trainer import damped
from skprob._network.workers import Workers
from skprob._typing import Array
from skprob._warn import warn

_AMOUNTS = np.append(np.arange(0, 1, 0.05), np.geomspace(1, 12, 26))
_ENOUGH_ROWS = 200  # held out, to measure a spread by
_FAR_TOO_NARROW = 2.0


def rechecked(fitter: Fitter, model: Model, workers: Workers) -> Model:
    """A fit that holds no rows out takes its overfitting for low noise. Refits show how much."""
    settings, train, n = fitter.settings, fitter.train, len(fitter.train)
    n_weights = count_weights(model.members.net)
    has_few_rows = 3 <= n < 20 * n_weights and n < max(1_000, n_weights)
    has_spread = any(f._widening()[1].any() or f._has_own_spread for f in model.heads.families)
    if settings.early_stopping or not (has_few_rows and has_spread and model.doubt):
        return model
    n_folds = min(5 if settings.hidden else 10, n)
    fold_of_row = np.random.default_rng(0).permutation(n) % n_folds
    n_used = min(n_folds, -(-_ENOUGH_ROWS * n_folds // n))
    if settings.hidden and settings.solver == "lbfgs":  # Each refit costs as much as the fit.
        n_used = 1
    held_out = [np.flatnonzero(fold_of_row == k) for k in range(n_used)]
    raws = []
    for k, rows in enumerate(held_out):
        refit, _ = fitter.alone_on(np.flatnonzero(fold_of_row != k)).fit(model.heads, workers)
        raws.append(fitter.raw(refit, rows.astype(np.int32))[0])
    data = train.take(np.concatenate(held_out))
    heads, amounts = calibrated(model.heads, data, np.concatenate(raws))
    if settings.hidden and (factor := np.exp(amounts.max())) > _FAR_TOO_NARROW:
        warn(
            f"The network has learned the noise in its {n} rows, so its intervals were "
            f"{factor:.2g} times too narrow on rows that a check held out. They have been widened, "
            "but may still be too narrow or too wide. Use solver='adam' with early_stopping=True, "
            "or raise alpha."
        )
    return replace(model, heads=heads, doubt=replace(model.doubt, amounts=amounts))


def calibrated(heads: Heads, data: Dataset, raw: Array) -> tuple[Heads, Array]:
    """The heads settled on unseen rows' raw outputs (n, k), and the widening that each needs."""
    objective = heads.objective(data, "lbfgs")
    pointers, shares = objective.pointers(), data.weights / data.weights.sum()
    each = np.ones(len(heads.families))
    losses = np.array([
        objective.score(pointers, heads.widened(raw, amount * each), objective.loss.y)[0]
        for amount in _AMOUNTS
    ])  # fmt: skip
    # As the spread is still unknown, the only losses that are damped are the very largest.
    caps = np.maximum(np.quantile(losses, 0.99, axis=2, keepdims=True, method="lower"), 10)
    criteria = np.nan_to_num(damped(losses, caps) @ shares, nan=np.inf)
    heads, present = deepcopy(heads), heads.presence(data, slice(None))
    heads.settle(losses[0] @ shares / np.where(present, present, np.nan))
    return heads, _AMOUNTS[criteria.argmin(axis=0)]
