"""Members that know a rare class's few rows by heart expect too little of it in new ones."""

import numpy as np

from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._model.monotone import of_labels
from skprob._model.residuals import held_out_raw
from skprob._model.totals import Totals, outcomes
from skprob._typing import Array
from skprob.families._labels import LabelFamily


def for_new_rows(fitter: Fitter, model: Model, rows: Array, raw: Array) -> Model:
    """Bring each class's total within a standard error, on the rows that the members held out.

    `raw` is that of the tested members on `rows`. These must be all the training rows, as a part
    of them has a total of its own.
    """
    train, heads = fitter.train, model.heads
    is_whole = fitter.folds and not fitter.retrains and len(rows) == fitter.n_judges == len(train)
    if not (is_whole and of_labels(heads).any()):
        return model
    raw = heads.widened(raw, model.doubt.amounts) if model.doubt else raw
    _, unseen = held_out_raw(fitter.folds, rows, raw)
    if model.tested:  # Retrained members have seen every row, as has the member of another fold.
        raw = held_out_raw(fitter.folds, rows, np.roll(raw, 1, axis=0))[1][None]
    shift = np.zeros(raw.shape[-1])
    for (family, seen), span in zip(heads.observed(train), heads.spans, strict=True):
        if isinstance(family, LabelFamily) and seen.rows.any():
            totals = Totals.of(family, seen, raw[..., span], train.weights)
            shift[span] = _shift(totals, unseen[seen.rows, span], outcomes(family, seen.values))
    return model.shifted(shift)


def _shift(totals: Totals, unseen: Array, y: Array) -> Array:
    """What the `unseen` outputs still lack, once `totals` is balanced as the model was."""
    shares, is_absent = totals.shares, ~y.any(axis=0)
    actual = np.where(is_absent, shares @ totals.by_row(), shares @ y)
    held_out = totals._replace(raw=unseen[None] + totals.shift_to(actual / actual.sum()))
    expected = held_out.by_row()
    errors = np.linalg.norm(shares[:, None] * (y - expected), axis=0) + is_absent
    aim = np.clip(shares @ expected, actual - errors, actual + errors)
    return held_out.shift_to(aim / aim.sum())
