"""Rows to which an unpenalised GLM gives a coefficient of their own, and so a spread near zero."""

import numpy as np

from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.history import FEW_ROWS
from skprob._typing import Array
from skprob._warn import warn

_FEW = 4  # rows, whose own mean and spread give a 90% interval that covers 70%
_NEARLY_ALL = 0.98  # of an input's sum of squares


def warn_if_spread_collapses(fitter: Fitter, heads: Heads) -> None:
    """The likelihood then has no maximum to speak of, and the search for one may stall."""
    if heads.spread_varies and len(fitter.train) > FEW_ROWS and (columns := _levering(fitter)):
        warn(
            f"{fitter.train.subject(columns)} marked by a rare level, a gap or an outlier in under "
            "five rows. Without a penalty their spread can collapse, and spoil the other "
            "coefficients too. Merge such levels or drop such rows, hold the spread constant with "
            "the family's constant=, or leave alpha='auto'."
        )


def _levering(fitter: Fitter) -> list[int]:
    """The columns of X in which so few rows outweigh the others."""
    train, encoder = fitter.train, fitter.encoder
    sources = encoder.sources(train.schema)
    deviations = (x - np.median(x) for x in fitter.inputs.dense.T)
    found = [j for j, x in zip(sources, deviations, strict=False) if _is_lever(x)]
    if n_thin := len(encoder.thin_columns):
        thin = train.table.sparse(encoder.thin_columns).tocsc()
        pairs = zip(sources[-n_thin:], np.split(thin.data, thin.indptr[1:-1]), strict=True)
        found += [j for j, x in pairs if _is_lever(x)]
    for j, column in zip(train.schema.categorical, train.table.labels, strict=True):
        counts = column.counts()
        found += [j] * bool(counts[counts > 0].min() <= _FEW)
    return sorted(set(found))


def _is_lever(deviations: Array) -> bool:
    squares = np.sort(deviations**2)
    return bool(squares[-_FEW:].sum() > _NEARLY_ALL * squares.sum())
