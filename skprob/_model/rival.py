"""Warn where a network by L-BFGS is far worse than the default solver would have made it.

One penalty cannot suit every table. It may wipe out all the levels of a column, or let the network
learn the noise, and the training rows show neither.
"""

from dataclasses import replace

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.fitting import Fitter
from skprob._model.history import FEW_ROWS
from skprob._model.model import Model
from skprob._network.workers import Workers
from skprob._typing import Array
from skprob._warn import warn

_DEAR, _WILD = 0.2, 5.0  # nats a row: on average, and the most that one row may count
_STANDARD_ERRORS = 3


def warn_if_outdone(
    fitter: Fitter, model: Model, rest: Array, data: Dataset, raw: Array, workers: Workers
) -> None:
    """`raw` is L-BFGS's for `data`, and the rival trains on the `rest` of the rows."""
    train = fitter.train.take(rest)
    if train.n_independent < FEW_ROWS:
        return
    other = Fitter.of(fitter.settings.with_adam(), train, None, None, stratified=False)
    rival, _ = replace(other, may_link=False).fit(model.heads, workers)
    (theirs,) = rival.members.raw(rival.encoder.transform(data.table, other.dtype))
    gaps = model.nll_once_checked(data, raw) - rival.nll_once_checked(data, theirs)
    parts = np.clip(gaps, -_WILD, _WILD) * data.weights / data.weights.sum()
    if (gap := parts.sum()) > max(_DEAR, _STANDARD_ERRORS * np.linalg.norm(parts)):
        warn(
            f"solver='lbfgs' has fitted this network poorly: in a check, its NLL was {gap:.1f} a "
            "row above that of solver='adam'. Use that, or choose alpha by cross-validation."
        )
