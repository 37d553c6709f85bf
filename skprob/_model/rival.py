"""Warn where a network by L-BFGS is far worse than the default solver would have made it.

One penalty cannot suit every table. It may wipe out all the levels of a column, or let the network
learn the noise, and the training rows show neither.
"""

from dataclasses import replace

import numpy as np

from skprob._model.fitting import Fitter
from skprob._model.history import FEW_ROWS
from skprob._model.model import Model
from skprob._model.refits import Refit
from skprob._network.workers import Workers
from skprob._warn import warn

_DEAR, _WILD = 0.2, 5.0  # nats a row: on average, and the most that one row may count
_STANDARD_ERRORS = 3
_LEAST_ROWS = 1.25 * FEW_ROWS  # as a refit goes without a fifth of them


def has_a_rival(fitter: Fitter) -> bool:
    """Whether the settings call for a comparison, and there are rows enough for one."""
    return fitter.settings.may_be_outdone and fitter.train.n_independent >= _LEAST_ROWS


def warn_if_outdone(fitter: Fitter, model: Model, refit: Refit, workers: Workers) -> None:
    """The rival trains on the refit's rows, and both are judged on the others."""
    train, data = fitter.train.take(refit.trained), fitter.train.take(refit.held_out)
    other = Fitter.of(fitter.settings.with_adam(), train, None, None, stratified=False)
    rival, _ = replace(other, may_link=False).fit(model.heads, workers)
    (theirs,) = rival.members.raw(rival.encoder.transform(data.table, other.dtype))
    gaps = model.nll_once_checked(data, refit.raw) - rival.nll_once_checked(data, theirs)
    parts = np.clip(gaps, -_WILD, _WILD) * data.weights / data.weights.sum()
    if (gap := parts.sum()) > max(_DEAR, _STANDARD_ERRORS * np.linalg.norm(parts)):
        warn(
            f"solver='lbfgs' has fitted this network poorly: in a check, its NLL was {gap:.1f} a "
            "row above that of solver='adam'. Use that, or choose alpha by cross-validation."
        )
