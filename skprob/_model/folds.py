"""Which rows each member trains on, and which it holds out."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, TimeSeriesSplit, check_cv

from skprob._data.dataset import Dataset
from skprob._model.settings import Settings
from skprob._typing import Array
from skprob._warn import warn


class Fold(NamedTuple):
    train: Array
    held_out: Array


def folds_for(data: Dataset, settings: Settings, stratified: bool, seed: int) -> list[Fold]:
    """The members' folds. A splitter's may be no partition."""
    y, cv = data.target.columns[0], settings.cv
    if not settings.deals_folds:
        folds = _given_folds(cv, y, data.groups, data.kept)
        if isinstance(cv, TimeSeriesSplit):
            _warn_unless_dates_advance(data, folds[0])
        return folds
    strata = pd.factorize(y)[0] if stratified else None
    n_folds, rng = int(cv or max(5, settings.n_members)), np.random.default_rng(seed)
    return _shuffled_folds(data.units(), n_folds, settings.n_members, strata, rng)


def _shuffled_folds(
    units: Array, n_folds: int, n_used: int, strata: Array | None, rng: np.random.Generator
) -> list[Fold]:
    """Deal shuffled rows, or whole groups, to the folds in turn, one stratum after another.

    Unlike scikit-learn's splitters this takes a class of one row, and fewer rows than folds.
    """
    n_rows, n_units = len(units), int(units.max()) + 1
    if n_units < 2:
        unit = "sample" if n_rows < 2 else "group"
        raise ValueError(
            f"Early stopping holds data out, but there is only 1 {unit}. Add more, pass X_val, "
            "or set early_stopping=False."
        )
    order = rng.permutation(n_units)
    if strata is not None:
        stratum_of_unit = np.bincount(units, strata) / np.bincount(units)
        order = order[np.argsort(stratum_of_unit[order], kind="stable")]
    n_folds = min(n_folds, n_units)
    fold_of_unit = np.empty(n_units, np.int32)
    fold_of_unit[order] = np.arange(n_units, dtype=np.int32) % n_folds
    fold_of_row, rows = fold_of_unit[units], np.arange(n_rows, dtype=np.int32)
    return [
        Fold(rows[fold_of_row != k], rows[fold_of_row == k]) for k in range(min(n_folds, n_used))
    ]


def _given_folds(cv: Any, y: Array, groups: Array | None, kept: Any) -> list[Fold]:
    """A splitter's folds, last first, over the rows that the mask `kept` left in `y`."""
    splitter, rows = check_cv(cv), np.arange(len(y), dtype=np.int32)
    splits = splitter.split(rows[:, None], y, groups)
    if splitter is not cv or isinstance(cv, PredefinedSplit):  # These count every row of X.
        rows = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    try:
        folds = [Fold(*(part[part >= 0] for part in (rows[a], rows[b]))) for a, b in splits]
    except IndexError as error:
        raise ValueError(f"cv does not fit X ({error}). Give positions of X's rows.") from error
    if not folds or not all(len(fold.train) and len(fold.held_out) for fold in folds):
        raise ValueError("cv must give splits with weighted rows on both sides. Use fewer splits.")
    if any(np.isin(fold.held_out, fold.train, kind="table").any() for fold in folds):
        warn(
            "A split of cv holds out rows that it also trains on. They reward learning the noise, "
            "so the intervals will be too narrow. Keep the two sides apart."
        )
    return folds[::-1]


def _warn_unless_dates_advance(data: Dataset, last: Fold) -> None:
    dates = pd.DataFrame(data.table.dense(np.array(data.schema.times, int)).T)
    before, after = dates.iloc[last.train].quantile(0.75), dates.iloc[last.held_out].median()
    if (after < before).any() and not (after >= before).any():
        warn(
            "TimeSeriesSplit takes the last rows for the latest, but X is not in the order of its "
            "dates. If they are the time of y, intervals for later rows will be too narrow: sort "
            "the rows by date, or leave cv out."
        )


def blocks_of_time(time: Array, n_blocks: int) -> list[Fold]:
    """Folds that each hold out a stretch of dates, last first. Rows without a date always train."""
    rows, known = np.arange(len(time), dtype=np.int32), ~np.isnan(time)
    dates, codes = np.unique(time[known], return_inverse=True)
    block = np.full(len(time), -1)
    block[known] = codes * min(n_blocks, len(dates)) // len(dates)
    return [Fold(rows[block != k], rows[block == k]) for k in range(block.max(), -1, -1)]


def with_groups_apart(blocks: list[Fold], units: Array) -> list[Fold]:
    """Folds that test only groups which they do not train on, where a block has such rows.

    Each block takes its share of the groups out of training, and holds out their rows in it.
    """
    turn, folds = np.random.default_rng(0).permutation(units.max() + 1) % len(blocks), []
    for k, block in enumerate(blocks):
        trained, tested = units[block.train], units[block.held_out]
        is_trained = ~np.isin(trained, tested[turn[tested] == k])
        fold = Fold(block.train[is_trained], block.held_out[~np.isin(tested, trained[is_trained])])
        folds.append(fold if len(fold.train) and len(fold.held_out) else block)
    return folds


def is_partition(folds: list[Fold], n_rows: int) -> bool:
    """Whether each row is held out exactly once."""
    held_out = np.concatenate([fold.held_out for fold in folds])
    return bool((np.bincount(held_out, minlength=n_rows) == 1).all())
