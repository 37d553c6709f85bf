"""Errors that neighbours in time share, and a warning where X has no date to forecast by."""

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.fitting import Fitter
from skprob._model.folds import blocks_of_time
from skprob._model.model import Model
from skprob._model.residuals import held_out_raw
from skprob._network.workers import Workers
from skprob._typing import Array
from skprob._warn import warn

SLIGHT, _STRONG = 0.1, 0.3  # correlations of neighbouring residuals
BLOCKS = 5
_UNDER_COVERED = 0.25  # nats, or the loss of a 90% interval that holds 80%
_FEW_INDEPENDENT_ROWS = 30
_DRIFT = 0.6  # standard deviations


def _correlations(residuals: Array) -> Array:
    """Each head's, between neighbouring rows, or zero where chance could give as much."""
    centred = residuals - residuals.mean(axis=0)
    found = (centred[1:] * centred[:-1]).sum(axis=0) / ((centred**2).sum(axis=0) + 1e-300)
    return np.where(found > 2.5 / np.sqrt(len(residuals)), found, 0)


def correlation_in_time(time: Array, residuals: Array, rng: np.random.Generator) -> float:
    """The largest of any head's, with the rows of one date in no order."""
    known = rng.permutation(np.flatnonzero(~np.isnan(time)))
    return float(_correlations(residuals[known[np.argsort(time[known], kind="stable")]]).max())


def warn_if_serial(
    fitter: Fitter, model: Model, data: Dataset, residuals: Array, workers: Workers
) -> None:
    if data.dates is not None and not model.schema.times:
        r = correlation_in_time(data.dates, residuals, np.random.default_rng(0))
        if r > SLIGHT and (
            _has_drifted(data.dates, residuals)
            or _ends_suffer(fitter, model, fitter.train.dates, workers)
        ):
            warn(
                f"Rows whose dates in X's index are close have correlated errors ({r:.2f}), so the "
                "intervals will be too narrow for later rows. The index is no feature. To "
                "forecast, give X the time as a date column, as with X.reset_index()."
            )
            return
    pairs = zip(_correlations(residuals), model.heads.observed(data), strict=True)
    r = max((r for r, (_, seen) in pairs if r and not _is_sorted(seen.values)), default=0.0)
    if r < _STRONG:
        return
    n_independent = len(data) * (1 - r) / (1 + r)
    if n_independent < _FEW_INDEPENDENT_ROWS or _ends_suffer(fitter, model, None, workers):
        warn(
            f"Neighbouring rows have correlated errors ({r:.2f}), as rows in time order do, so the "
            "intervals hold for rows among these but will be too narrow for later ones. To "
            "forecast, give X the time as a date column, or pass cv=TimeSeriesSplit(). If the rows "
            "come in groups, pass groups. If their order means nothing, shuffle them."
        )


def _has_drifted(time: Array, residuals: Array) -> bool:
    """Whether the latest rows' errors lie well to one side."""
    latest = residuals[blocks_of_time(time, BLOCKS)[0].held_out].mean(axis=0)
    return bool((np.abs(latest - residuals.mean(axis=0)) > _DRIFT * residuals.std(axis=0)).any())


def _is_sorted(y: Array) -> bool:
    """Whether y is in order, up or down, or is so within each of a few stretches."""
    codes = np.unique(y if y.ndim == 1 else y[:, 0], return_inverse=True)[1]
    steps = np.diff(codes)
    rarer = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    n_changes = np.count_nonzero(steps)  # Labels may be together and yet in no order.
    return bool(rarer <= 0.1 * n_changes or n_changes <= codes.max() < len(y) / 2)


def _ends_suffer(fitter: Fitter, model: Model, time: Array | None, workers: Workers) -> bool:
    """Whether the last and the first rows are predicted much worse without their neighbours."""
    time = np.arange(len(fitter.train), dtype=np.float64) if time is None else time
    last, *_, first = blocks_of_time(time, BLOCKS)
    ends = np.concatenate([last.held_out, first.held_out])
    rows = np.intersect1d(fitter.some_rows(model), ends)
    probe = fitter.with_folds([last, first], 2)
    blocked, _ = probe.fit(model.heads, workers)
    losses = []
    for each, folds in [(blocked, probe.folds), (model, fitter.folds)]:
        rows, raw = held_out_raw(folds, rows, fitter.raw(each, rows))
        data = fitter.train.take(rows)
        losses.append(np.average(each.nll_once_checked(data, raw), weights=data.weights))
    return bool(losses[0] - losses[1] > _UNDER_COVERED)
