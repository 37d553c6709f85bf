"""Rows in time order. Members with shuffled folds copy their neighbours, which later rows lack."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import rankdata

from skprob._data.dataset import Dataset
from skprob._model.balance import balanced
from skprob._model.check import Check
from skprob._model.fitting import Fitter
from skprob._model.folds import Fold, blocks_of_time, with_groups_apart
from skprob._model.heads import Heads, Raw
from skprob._model.history import FEW_ROWS
from skprob._model.limits import raw_limits
from skprob._model.model import Later, Model
from skprob._model.monotone import of_labels
from skprob._model.newcomers import Newcomers
from skprob._model.pruning import without_idle_differences
from skprob._model.residuals import held_out_raw, slopes
from skprob._model.serial import BLOCKS, SLIGHT, correlation_in_time, warn_if_serial
from skprob._model.spans import FEWEST_DATES, Spans, early_ends, range_of
from skprob._model.telling import telling_labels
from skprob._network.workers import Workers
from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions import Distribution

_DATE_MATTERS = 0.05  # nats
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
        warn_if_serial(fitter, model, data, residuals, workers)
    return None


def _time_column(model: Model, data: Dataset, residuals: Array) -> int | None:
    """The date along which residuals are correlated or, if the members fitted that, predictions.

    Of several of the second kind it is the finest, as a shop's opening has one value a shop.
    """
    rng, evidence = np.random.default_rng(0), {}
    for column in model.schema.times:
        time = data.table.column(column)
        if (n_dates := len(np.unique(time[~np.isnan(time)]))) < FEWEST_DATES:
            continue
        correlation = correlation_in_time(time, residuals, rng)
        if correlation > SLIGHT:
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
    later = without_idle_differences(fitter, fitter.fit(model.heads, workers)[0])
    rows = fitter.some_rows(later)
    raw = fitter.raw(later, rows)
    doubt = replace(model.doubt, limits=raw_limits(later, raw, fitter.train))
    memory = _MEMORY * range_of(np.unique(time[~np.isnan(time)]))
    _warn_if_an_output_ends_early(train, later.heads, time, 2 * memory)
    labels, table = telling_labels(fitter, model)[:_MOST_LABELS].tolist(), train.table.take(rows)

    def gaps() -> Array:
        first, level = fitter.raw(model, rows), partial(later.heads.level, sides=table.sides)
        logits = (first.mean(axis=0) - raw.mean(axis=0)) * later.heads.locating()
        return np.where(of_labels(later.heads), logits, level(first) - level(raw))

    newcomers = Newcomers.of(table, time[rows], model.encoder, labels, gaps)
    raw = doubt.limited(raw) + newcomers.in_rows(table, model.encoder)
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
    spans = Spans.of(train.table, column, model.encoder, labels)
    # Members that are each monotone need not be so once they are moved by the others' mean.
    is_free = not (train.schema.directions or heads.are_labels)
    kept = {j: each * later.heads.kept(check.amounts) for j, each in newcomers.offsets.items()}
    later = balanced(fitter, later, rows, raw, quiet=True)
    return Later(spans, later, is_free * memory, Newcomers(kept))


def _warn_if_an_output_ends_early(train: Dataset, heads: Heads, time: Array, by: float) -> None:
    """One set of members serves all of a row's outputs."""
    if len(heads.families) == 1:
        return
    outputs, rows = np.nonzero([seen.rows for _, seen in heads.observed(train)])
    ends = early_ends(time[rows], outputs, last := np.nanmax(time))
    for j in ends.index[last - ends > by]:
        warn(
            f"{train.target.label(j)} ends before the other outputs do. Its intervals make no "
            "allowance for that, and are too narrow from then to the last date. To forecast it, "
            "fit it on its own."
        )


def _blocks(time: Array, n_members: int) -> list[Fold]:
    return blocks_of_time(time, max(BLOCKS, n_members))


def backtest(later: Later, train: Dataset) -> tuple[Dataset, list[Distribution]]:
    """Training rows, and each family's distribution from the member that held out their dates."""
    model, time = later.model, train.table.column(later.spans.column)
    blocks = _blocks(time, len(model.members))
    rows, raw = held_out_raw(blocks, np.arange(len(train)), model._raw(train.table).plain)
    unseen = train.take(rows)
    return unseen, model.heads.marginals(Raw(raw[None], unseen.table.sides))
