"""Differences that tell nothing are not read.

Their range is so narrow that a slight drift between two columns, such as a new rate of tax, takes
them far outside it. A slope that was fitted to noise would then move every prediction.
"""

from dataclasses import replace

import numpy as np

from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._network.trainer import damped, error_of
from skprob._typing import Array

_MOST_ROWS, _ERRORS = 10_000, 2.0
_SLIGHT = 0.01  # nats a row


def without_idle_differences(fitter: Fitter, model: Model) -> Model:
    """One goes if the held-out rows lose no more by that than chance would, and that is little."""
    schema = model.schema
    if not (schema.differences and fitter.races) or fitter.retrains:
        return model
    rows, sources = fitter.some_rows(model), model.encoder.sources(schema)
    rows = rows[:: -(-len(rows) // _MOST_ROWS)].copy()
    usual, idle = _losses(fitter, model.as_tested(), rows), []
    for j in range(len(schema.kinds), schema.n_columns):
        costs = _losses(fitter, _without(model.as_tested(), sources == j), rows) - usual
        if costs.sum() <= _ERRORS * error_of(costs) <= _SLIGHT:
            idle.append(j)
    return _without(model, np.isin(sources, idle))


def _without(model: Model, inputs: Array) -> Model:
    tested = model.tested and model.tested.without(inputs)
    return replace(model, members=model.members.without(inputs), tested=tested)


def _losses(fitter: Fitter, model: Model, rows: Array) -> Array:
    """Each held-out row's part of the mean."""
    data, raw = fitter.unseen(model, rows, fitter.raw(model, rows))
    objective = model.heads.objective(data, "lbfgs")
    losses = objective.score(raw.mean(axis=0), objective.loss.y)[0]
    return np.asarray(damped(losses).sum(axis=0) * data.weights / data.weights.sum())
