"""Members that overfit alike make errors which pooling neither cancels nor shows as disagreement.

Each member is widened by only a part of what its fold asks, and the rest is left to the pool. On a
table of many weak columns or rare levels, that is too little.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from skprob._data.dataset import Dataset
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads, Raw
from skprob._model.history import FEW_ROWS
from skprob._model.model import Model
from skprob._typing import Array, Sides
from skprob.families import Family
from skprob.families._labels import LabelFamily
from skprob.families._robust import quantiles

_FEW, _MANY = 300, 5_000  # rows, to measure disagreement and errors on
_OVERFITTED = 0.12  # a usual row's, below which little is left to find
_TOLERATED, _GAIN = 0.05, 1.3  # The estimate runs high where it is small, and low where large.


def allowing_for_shared_errors(fitter: Fitter, model: Model, rows: Array, raw: Array) -> Model:
    """`raw` is its tested members' on `rows`."""
    if not (model.doubt and fitter.n_judges) or fitter.retrains:
        return model
    some = slice(None, None, -(-len(rows) // _FEW))
    sides = {role: values[rows[some]] for role, values in fitter.train.table.sides.items()}
    apart = np.array([_apart(*each, sides) for each in model.heads.split(raw[:, some])])
    # Members that train on the same rows agree, however they overfit.
    least = 0.0 if fitter.validation else _OVERFITTED
    if not (is_overfitted := np.median(apart, axis=1) > least).any():
        return model
    step = -(-len(rows) // _MANY)
    data, unseen = fitter.unseen(model, rows[::step], raw[:, ::step])
    if len(data) < FEW_ROWS:
        return model
    unseen = model.doubt.with_disagreement(unseen, model.heads, data.table.sides)
    ratio = _excess(model.heads, data, unseen) ** 2
    if len(unseen) == 1:  # Pooling takes as much from one member's error as it adds to its spread.
        ratio = (ratio - apart.mean(axis=1)) / (1 + apart.mean(axis=1))
    lacking = 0.5 * np.log(np.fmax(ratio, 1)) - max(_TOLERATED, len(data) ** -0.5)
    amounts = model.doubt.amounts + is_overfitted * _GAIN * np.maximum(lacking, 0)
    return replace(model, doubt=replace(model.doubt, amounts=amounts))


def _apart(family: Family, raw: Array, sides: Sides) -> Array:
    """In each row, the variance of the members' locations over that of the noise."""
    if family.multivariate or not family._has_spread(True) or isinstance(family, LabelFamily):
        return np.zeros(raw.shape[1])
    return family._over_noise(raw.mean(axis=0)[None], raw.var(axis=0) * family._locating(), sides)


def _excess(heads: Heads, data: Dataset, raw: Array) -> Array:
    """How many times wider each head's 90% intervals should be. Wild rows would sway an NLL."""
    excess, dists = np.ones(len(heads.families)), heads.marginals(Raw(raw, data.table.sides))
    for j, ((_, seen), dist) in enumerate(zip(heads.observed(data), dists, strict=True)):
        if pits := seen.pit_range(dist):
            (low, high), weights = pits, data.weights[seen.rows]
            scores = -ndtri(np.clip(np.minimum(high, 1 - low), 1e-6, 0.5))
            excess[j] = quantiles(scores, weights, 0.9) / ndtri(0.95)
    return excess
