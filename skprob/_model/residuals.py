"""The members' errors on the rows that they held out, in a form that any family has."""

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.folds import Fold
from skprob._model.heads import Heads
from skprob._typing import Array


def held_out_raw(folds: list[Fold], rows: Array, raw: Array) -> tuple[Array, Array]:
    """Those of the `rows` that a member held out, and that member's raw outputs for them."""
    member = np.full(len(rows), -1)
    for m, fold in enumerate(folds[: len(raw)]):
        member[np.isin(rows, fold.held_out)] = m
    found = np.flatnonzero(member >= 0)
    return rows[found], raw[member[found], found]


def slopes(heads: Heads, data: Dataset, raw: Array) -> Array:
    """Those (rows, heads) of the loss, in each head's location."""
    objective = heads.objective(data, "lbfgs")
    gradient = objective.score(raw, objective.loss.y)[1]
    firsts = [
        span.start + family._locating().argmax()
        for family, span in zip(heads.families, heads.spans, strict=True)
    ]
    return np.asarray(np.nan_to_num(gradient[:, firsts]))
