"""How much a level tells, and so how much is in doubt where the members do not know it."""

from dataclasses import replace

import numpy as np

from skprob._data.table import Labels
from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._model.monotone import of_labels
from skprob._typing import Array

_ROWS, _ALL_ROWS = (16, 400), 4_000  # for each column, and for them all
_ENOUGH = 100  # training rows with rare levels, that halve the doubt
_OF_LOGITS = 0.6  # Shrinkage draws the average level toward the overall rate already.
_UNKNOWN = "\0"


def level_variances(fitter: Fitter, model: Model, rows: Array, raw: Array) -> Array:
    """(columns of labels, k): the mean squared move of the location when one's level is hidden.

    `raw` is the members' on `rows`. Where many training rows had rare levels, the members have
    learned their spread already, and less of it counts.
    """
    table, k = fitter.train.table, raw.shape[2]
    if not (n_columns := len(table.labels)):
        return np.zeros((0, k))
    n_each = np.clip(_ALL_ROWS // n_columns, *_ROWS)
    some = np.random.default_rng(0).permutation(len(rows))[:n_each]
    copies = table.take(np.tile(rows[some], n_columns))
    hidden = np.arange(n_columns).repeat(len(some))
    labels = [
        Labels(name, np.where(hidden == j, len(levels), codes), [*levels, _UNKNOWN])
        for j, (name, codes, levels) in enumerate(copies.labels)
    ]
    inputs = model.encoder.transform(replace(copies, labels=labels), fitter.inputs.dense.dtype.type)
    blind = model.members.raw_as_trained(inputs, np.arange(len(hidden), dtype=np.int32))
    moves = blind.mean(axis=0).reshape(n_columns, -1, k) - raw[:, some].mean(axis=0)
    n_rare = table.n_rows * (1 - np.array([each.shares.sum() for each in model.encoder.categories]))
    shares = model.heads.locating() * np.where(of_labels(model.heads), _OF_LOGITS, 1)
    weights = np.outer(_ENOUGH / (_ENOUGH + n_rare), shares)
    return np.asarray(weights * np.mean(moves**2, axis=1))
