"""Keep the totals right for rows whose level the members do not know.

They read such a level as the average input, which does not give the average prediction: a count's
effects multiply, and doubt draws a rare label toward a tie. In a sparse block it is not even the
average input, as all the known levels can drift together.
"""

from dataclasses import replace

import numpy as np

from skprob._data.dataset import Dataset
from skprob._data.table import Table
from skprob._model.model import Model
from skprob._model.totals import Totals, has_totals, outcomes
from skprob._model.unknowns import unknown_level
from skprob._typing import Array

_MOST_COLUMNS, _MOST_ROWS = 8, 1_000
_APART = 0.15  # how far the rare levels' mean lies from the others', in the levels' own spreads
_CHANCE = 2.0  # standard errors


def with_rare_levels(model: Model, table: Table, raw: Array, dtype: type) -> Array:
    """The raw outputs of a table, with those of rows that have a rare level predicted afresh."""
    is_rare = np.zeros(table.n_rows, bool)
    for levels, column in zip(model.encoder.categories, table.labels, strict=True):
        is_rare[levels.unknown_rows(column)] = True
    if len(rows := np.flatnonzero(is_rare)):
        raw = raw.copy()
        raw[:, rows] = model._raw(table.take(rows), dtype).outputs
    return raw


def with_offsets(
    model: Model, sample: Dataset, raw: Array, columns: Array, dtype: type
) -> tuple[Model, Array]:
    """The model, and its raw outputs for the sample, of which `raw` are the present ones.

    Columns take turns, as the same rows may have rare levels in several.
    """
    assert model.doubt
    categories, raw = model.encoder.categories, with_rare_levels(model, sample.table, raw, dtype)
    offsets = np.zeros((len(categories), raw.shape[-1]))
    offsets += 0 if model.doubt.offsets is None else model.doubt.offsets
    model = replace(model, doubt=replace(model.doubt, offsets=offsets))
    for j in columns[:_MOST_COLUMNS]:
        rare = np.array(categories[j].unknown_rows(sample.table.labels[j]), int)
        shift = _lacking(model, sample, raw, j, rare, dtype)
        offsets[j] += shift
        raw[:, rare] += shift
    return model, raw


def _lacking(
    model: Model, sample: Dataset, raw: Array, column: int, rare: Array, dtype: type
) -> Array:
    """The shift (k,) that an unknown level in that column still lacks."""
    known = np.random.default_rng(0).permutation(np.delete(np.arange(len(sample)), rare))
    rows = np.append(known := known[:_MOST_ROWS], rare)
    data, hidden, heads = sample.take(rows), sample.table.take(known), model.heads
    hidden.labels[column] = unknown_level(hidden.labels[column], len(known))
    raws = raw[:, rows], np.hstack([model._raw(hidden, dtype).outputs, raw[:, rare]])

    shift = np.zeros(heads.spans[-1].stop)
    parts = zip(heads.observed(data), heads.observed(sample), heads.spans, strict=True)
    for (family, seen), (_, every), span in parts:
        is_rare, weights = np.flatnonzero(seen.rows) >= len(known), data.weights[seen.rows]
        if not has_totals(family, seen) or is_rare.all():
            continue
        shares = weights / np.bincount(is_rare, weights)[is_rare.astype(int)]
        sighted, blind = (
            Totals(family, own[:, seen.rows, span], seen.sides, shares * ~is_rare) for own in raws
        )
        # With their level hidden, rows should keep their predicted total.
        aims = sighted.by_row().copy()
        shift[span] = blind.shift_to(blind.shares @ aims)
        if is_rare.any():  # These should meet their actual one, as far as they are enough to tell.
            aims[is_rare] = outcomes(family, seen.values[is_rare])
            misses, y = aims - blind.by_row(shift[span]), outcomes(family, every.values)
            trust = _credibility(misses[is_rare], shares[is_rare], misses[~is_rare], y)
            shares *= np.where(is_rare, trust, 1 - trust)
            shift[span] = blind._replace(shares=shares).shift_to(shares @ aims)
    return shift


def _credibility(misses: Array, shares: Array, effects: Array, y: Array) -> float:
    """Bühlmann's weight for the rare levels' misses. The arrays are (rows, totals).

    Their mean is expected to be a part of the known levels' `effects`, unless it is clearly more.
    """
    error = max(_size(misses), _size(y - y.mean(axis=0))) * np.linalg.norm(shares)
    if not error:
        return 0.0
    expected, found = (_size(each) / error for each in (_APART * effects, shares[None] @ misses))
    return 1 - 1 / (1 + max(expected**2, found**2 - _CHANCE**2))


def _size(deviations: Array) -> float:
    return float(np.hypot.reduce(deviations.ravel(), initial=0) / len(deviations) ** 0.5)
