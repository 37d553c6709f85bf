"""Rows in time order. Members with shuffled folds copy their neighbours, which later rows lack."""

from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from skprob._data.dataset import Dataset
from skprob._model.balance import balanced
from skprob._model.check import Check
from skprob._model.fitting import Fitter
from skprob._model.folds import Fold, blocks_of_time, with_groups_apart
from skprob._model.heads import Raw
from skprob._model.history import FEW_ROWS
from skprob._model.limits import spread_limits
from skprob._model.model import Later, Model
from skprob._model.residuals import held_out_raw, slopes
from skprob._model.spans import FEWEST_DATES, Spans, range_of
from skprob._model.unknowns import telling_labels
from skprob._network.workers import Workers
from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions import Distribution

_SLIGHT, _STRONG = 0.1, 0.3  # correlations of neighbouring residuals
_DATE_MATTERS = 0.05  # nats
_UNDER_COVERED = 0.25  # nats, or the loss of a 90% interval that holds 80%
_FEW_INDEPENDENT_ROWS = 30
_BLOCKS = 5
_MEMORY = 0.01  # of the dates' range
_MOST_LABELS = 8  # columns, whose levels may be series that end on dates of their own


def for_later_rows(
    fitter: Fitter, model: Model, rows: Array, raw: Array, workers: Workers
) -> Later | None:
    """A second model for new dates, if this one needs it. `raw` is its members' on `rows`."""
    train = fitter.train
    if not (fitter.may_block and model.doubt and len(train) >= FEW_ROWS):
        return None
    data, (held_out,) = fitter.unseen(model, rows, raw)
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
    """The date along which residuals are correlated or, if the members fitted that, predictions.

    Of several of the second kind it is the finest, as a shop's opening has one value a shop.
    """
    rng, evidence = np.random.default_rng(0), {}
    for column in model.schema.times:
        time = data.table.column(column)
        known = rng.permutation(np.flatnonzero(~np.isnan(time)))
        if (n_dates := len(np.unique(time[known]))) < FEWEST_DATES:
            continue
        correlation = _correlations(residuals[known[np.argsort(time[known], kind="stable")]]).max()
        if correlation > _SLIGHT:
            evidence[column] = True, correlation
        elif _loss_without(model, data.thinned(2_000), column, rng) > _DATE_MATTERS:
            evidence[column] = False, n_dates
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
    time = train.table.column(column)
    blocks = with_groups_apart(_blocks(time, n_members), train.units())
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
    labels = telling_labels(fitter, model)[:_MOST_LABELS].tolist()
    spans = Spans.of(train.table, column, model.encoder, labels)
    # Members that are each monotone need not be so once they are moved by the others' mean.
    is_free = not (train.schema.directions or heads.are_labels)
    memory = is_free * _MEMORY * range_of(np.unique(time[~np.isnan(time)]))
    return Later(spans, balanced(fitter, later, rows, raw, quiet=True), memory)


def _blocks(time: Array, n_members: int) -> list[Fold]:
    return blocks_of_time(time, max(_BLOCKS, n_members))


def backtest(later: Later, train: Dataset) -> tuple[Dataset, list[Distribution]]:
    """Training rows, and each family's distribution from the member that held out their dates."""
    model, time = later.model, train.table.column(later.spans.column)
    blocks = _blocks(time, len(model.members))
    rows, raw = held_out_raw(blocks, np.arange(len(train)), model._raw(train.table).plain)
    unseen = train.take(rows)
    return unseen, model.heads.marginals(Raw(raw[None], unseen.table.sides))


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
    last, *_, first = blocks_of_time(np.arange(len(fitter.train), dtype=np.float64), _BLOCKS)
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
