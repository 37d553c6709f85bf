"""Rows in time order. Members with shuffled folds copy their neighbours, which later rows lack."""

from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from skprob._data.dataset import Dataset
from skprob._model.balance import balanced
from skprob._model.check import Check
from skprob._model.fitting import Fitter
from skprob._model.folds import blocks_of_time, with_groups_apart
from skprob._model.heads import Raw
from skprob._model.history import FEW_ROWS
from skprob._model.limits import spread_limits
from skprob._model.model import Later, Model
from skprob._model.residuals import held_out_raw, slopes
from skprob._network.workers import Workers
from skprob._typing import Array
from skprob._warn import warn

_FEWEST_DATES = 5
_SLIGHT, _STRONG = 0.1, 0.3  # correlations of neighbouring residuals
_DATE_MATTERS = 0.05  # nats
_UNDER_COVERED = 0.25  # nats, or the loss of a 90% interval that holds 80%
_FEW_INDEPENDENT_ROWS = 30
_WIDE_GAP = 0.05  # of the dates' range


def for_later_rows(
    fitter: Fitter, model: Model, rows: Array, raw: Array, workers: Workers
) -> Later | None:
    """A second model for new dates, if this one needs it. `raw` is its members' on `rows`."""
    settings, train = fitter.settings, fitter.train
    if not (fitter.folds and settings.deals_folds and model.doubt and len(train) >= FEW_ROWS):
        return None
    rows, held_out = held_out_raw(fitter.folds, rows, raw)
    data = train.take(rows)
    residuals = rankdata(slopes(model.heads, data, held_out), axis=0)
    if (column := _time_column(model, data, residuals)) is not None:
        return _later(fitter, model, column, workers)
    if train.groups is None:
        _warn_if_serial(fitter, model, data, residuals, workers)
    return None


def _correlations(residuals: Array) -> Array:
    """Each head's, between neighbouring rows, or zero where chance could give as much."""
    centred = residuals - residuals.mean(axis=0)
    found = (centred[1:] * centred[:-1]).sum(axis=0) / ((centred**2).sum(axis=0) + 1e-300)
    return np.where(found > 2.5 / np.sqrt(len(residuals)), found, 0)


def _time_column(model: Model, data: Dataset, residuals: Array) -> int | None:
    """The date along which residuals are correlated or, if the members fitted that, predictions."""
    rng, evidence = np.random.default_rng(0), {}
    for column in model.schema.times:
        time = data.table.dense(np.array([column]))[0]
        known = rng.permutation(np.flatnonzero(~np.isnan(time)))
        if len(np.unique(time[known])) < _FEWEST_DATES:
            continue
        correlation = _correlations(residuals[known[np.argsort(time[known], kind="stable")]]).max()
        if correlation > _SLIGHT:
            evidence[column] = True, correlation
        elif (loss := _loss_without(model, data.thinned(2_000), column, rng)) > _DATE_MATTERS:
            evidence[column] = False, loss
    return max(evidence, key=evidence.__getitem__, default=None)


def _loss_without(model: Model, data: Dataset, column: int, rng: np.random.Generator) -> float:
    table, model = data.table, replace(model, doubt=None)
    numbers = list(table.numbers)
    numbers[column] = rng.permutation(numbers[column])
    return model.nll(replace(data, table=replace(table, numbers=numbers))) - model.nll(data)


def _later(fitter: Fitter, model: Model, column: int, workers: Workers) -> Later:
    """Members that each hold out a block of time, widened by all that those blocks ask for."""
    assert model.doubt
    train, n_members = fitter.train, fitter.settings.n_members
    time = train.table.dense(np.array([column]))[0]
    blocks = with_groups_apart(blocks_of_time(time, max(5, n_members)), train.units())
    fitter = fitter.with_folds(blocks, n_members)
    later, _ = fitter.fit(model.heads, workers)
    rows = fitter.some_rows(later)
    raw = fitter.raw(later, rows)
    doubt = replace(model.doubt, limits=spread_limits(later, raw))
    raw = doubt.limited(raw)
    # A constant spread cannot grow with the date. So it allows once and for all for the trend, and
    # must do for the last block, which is the most like the future.
    heads = later.heads
    is_constant = np.array([not family._has_spread(varying=True) for family in heads.families])
    drift = model.doubt.trends[model.encoder.numeric.columns == column].sum(axis=0)
    drift *= np.repeat(is_constant, [span.stop - span.start for span in heads.spans])
    checks = []
    for folds in (fitter.folds, fitter.folds[:1]):
        unseen, held_out = held_out_raw(folds, rows, raw)
        held_out += np.outer((-1) ** np.arange(len(unseen)), drift)
        checks.append(Check.of(heads, train.take(unseen), held_out))
    check = Check(*np.where(is_constant, np.fmax.reduce(checks), checks[0]))
    # Members that found no lasting trend have no reason to be surer than those that followed one.
    later = replace(later, doubt=doubt).checked(check)
    return Later(column, _spans(time), balanced(fitter, later, rows, raw, quiet=True))


def _spans(time: Array) -> Array:
    """The first and last date (spans, 2) of each stretch of time that has rows."""
    dates = np.unique(time[~np.isnan(time)])
    steps = np.diff(dates)
    gaps = np.flatnonzero((steps > _WIDE_GAP * np.ptp(dates)) & (steps > 5 * np.median(steps)))
    return np.column_stack([dates[np.append(0, gaps + 1)], dates[np.append(gaps, -1)]])


def _warn_if_serial(
    fitter: Fitter, model: Model, data: Dataset, residuals: Array, workers: Workers
) -> None:
    pairs = zip(_correlations(residuals), model.heads.observed(data), strict=True)
    r = max((r for r, (_, seen) in pairs if r and not _is_sorted(seen.values)), default=0.0)
    if r < _STRONG:
        return
    n_independent = len(data) * (1 - r) / (1 + r)
    if (
        n_independent < _FEW_INDEPENDENT_ROWS
        or _loss_at_the_ends(fitter, model, workers) > _UNDER_COVERED
    ):
        warn(
            f"Neighbouring rows have correlated errors ({r:.2f}), as rows in time order do, so the "
            "intervals hold for rows among these but will be too narrow for later ones. To "
            "forecast, give X the time as a date column, or pass cv=TimeSeriesSplit(). If the rows "
            "come in groups, pass groups. If their order means nothing, shuffle them."
        )


def _is_sorted(y: Array) -> bool:
    """Whether y is in order, up or down, or is so within each of a few stretches."""
    codes = np.unique(y if y.ndim == 1 else y[:, 0], return_inverse=True)[1]
    steps = np.diff(codes)
    rarer = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    n_changes = np.count_nonzero(steps)  # Labels may be together and yet in no order.
    return bool(rarer <= 0.1 * n_changes or n_changes <= codes.max() < len(y) / 2)


def _loss_at_the_ends(fitter: Fitter, model: Model, workers: Workers) -> float:
    """How much worse the last and the first rows are predicted without their neighbours."""
    last, *_, first = blocks_of_time(np.arange(len(fitter.train), dtype=np.float64), 5)
    ends = np.concatenate([last.held_out, first.held_out])
    rows = np.intersect1d(fitter.some_rows(model), ends)
    probe = fitter.with_folds([last, first], 2)
    blocked, _ = probe.fit(model.heads, workers)
    losses = []
    for each, folds in [(blocked, probe.folds), (model, fitter.folds)]:
        rows, raw = held_out_raw(folds, rows, fitter.raw(each, rows))
        data = fitter.train.take(rows)
        check = Check.of(each.heads, data, raw)
        heads = each.checked(check).heads
        widened = Raw(heads.widened(raw[None], check.amounts), data.table.sides)
        losses.append(heads.nll(heads.marginals(widened), data))
    return losses[0] - losses[1]
