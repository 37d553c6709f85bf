"""Validation rows that would mislead the members about when to stop and how sure to be."""

from typing import Any

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.copies import warn_if_shared
from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._model.observed import Observed
from skprob._typing import Array
from skprob._warn import warn

_ROWS, _MOST_COLUMNS = 10_000, 200  # that are looked at
_ENOUGH = 20  # rows, to tell a spread by


def warn_if_misleading(fitter: Fitter, model: Model, validation: Dataset) -> None:
    """Look for rows that were trained on, or that missed a transformation which those had."""
    if any(family.scaling for family in model.heads.families):
        _warn_if_y_is_rescaled(model, fitter.train, validation)
    _warn_if_x_is_rescaled(fitter, validation)
    if fitter.settings.early_stopping:
        warn_if_shared(fitter, validation)


def _warn_if_y_is_rescaled(model: Model, train: Dataset, validation: Dataset) -> None:
    heads, validation = model.heads, validation.thinned(_ROWS)
    dists: list[Any] = model.marginals(validation.table)
    parts = zip(heads.observed(train), heads.observed(validation), dists, strict=True)
    for (family, seen), (_, held_out), dist in parts:
        y, y_val = seen.values, held_out.values
        if not family.scaling or not (len(y) and len(y_val)):
            continue
        low, high = np.quantile(y, [0.01, 0.99])
        below, middle, above = np.quantile(y_val, [0.01, 0.5, 0.99])
        span, span_val = high - low, above - below
        is_narrow = len(y_val) >= _ENOUGH and 0 < 30 * span_val < span and not low <= middle <= high
        is_far = span_val > 10 * span > 0 or not low - span <= middle <= high + span
        if is_narrow or is_far:
            warn(
                f"y_val is on a very different scale ({below:.3g} to {above:.3g}) from y "
                f"({low:.3g} to {high:.3g}), so stopping on it will mislead. "
                "TransformedTargetRegressor does not transform y_val: do that yourself.",
            )
        elif _is_missed(dist, held_out, y):
            warn(
                "Most of y_val lies far to one side of its predictions, so stopping on it will "
                "mislead. Either its rows differ from those of y, or it missed a transformation. "
                "TransformedTargetRegressor does not transform y_val: do that yourself.",
            )


def _is_missed(dist: Any, held_out: Observed, y: Array) -> bool:
    """Whether most of y_val lies to one side of its predictions, by more than the spread of y."""
    if held_out.bounds is not None or len(held_out.values) < _ENOUGH or y.ndim > 1 or dist._period:
        return False
    miss = np.median(held_out.values - dist[held_out.rows].median())
    return bool(abs(miss) > np.ptp(np.quantile(y, [0.1, 0.9])) / 2 > 0)


def _warn_if_x_is_rescaled(fitter: Fitter, validation: Dataset) -> None:
    """Dates may well lie later, and a column may be narrower, as in one season's rows."""
    train, encoder = fitter.train, fitter.encoder
    sources = np.array(train.schema.numeric, int)
    is_plain = ~(encoder.of_dates(train.schema) | encoder.of_differences(train.schema))
    columns = encoder.numeric.columns[is_plain][:_MOST_COLUMNS]
    x, x_val = (data.thinned(_ROWS).table.dense(columns) for data in (train, validation))
    if odd := [j for j, *pair in zip(sources[columns], x, x_val, strict=True) if _is_far(*pair)]:
        warn(
            f"{train.subject(odd)} on a very different scale in X_val, so stopping on it will "
            "mislead. A Pipeline transforms X_val only with metadata routing and "
            "transform_input=['X_val']. Otherwise, transform it yourself."
        )


def _is_far(x: Array, x_val: Array) -> bool:
    """Whether a quarter of `x_val` lies beyond the range of `x` by twice that range or more."""
    x, x_val = x[~np.isnan(x)], x_val[~np.isnan(x_val)]
    if min(len(x), len(x_val)) < _ENOUGH:
        return False
    middle, half = x.max() / 2 + x.min() / 2, x.max() / 2 - x.min() / 2
    return bool(np.mean(np.abs(x_val / 5 - middle / 5) > half) >= 0.25)
