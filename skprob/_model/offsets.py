"""Keep the totals right for rows whose level the members do not know.

They read such a level as the average input, which does not give the average prediction: a count's
effects multiply, and doubt draws a rare label toward a tie. In a sparse block it is not even the
average input, as all the known levels can drift together.
"""

from dataclasses import replace

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.balance import balanced
from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._model.totals import Totals, has_totals, outcomes
from skprob._model.unknowns import telling_labels, unknown_level
from skprob._typing import Array

_MOST_COLUMNS, _MOST_ROWS = 8, 1_000
_APART = 0.15  # how far the rare levels' mean lies from the others', in the levels' own spreads
_CHANCE = 2.0  # standard errors


def with_offsets(fitter: Fitter, model: Model, rows: Array) -> Model:
    """Columns take turns, as the same rows may have rare levels in several."""
    if not len(columns := telling_labels(fitter, model)[:_MOST_COLUMNS]):
        return model
    model, sample = balanced(fitter, model, rows, quiet=True), fitter.train.take(rows)
    assert model.doubt
    offsets = np.zeros((len(model.encoder.categories), len(model.doubt.spreads)))
    model = replace(model, doubt=replace(model.doubt, offsets=offsets))
    for column in columns:
        offsets[column] = _offset(model, sample, column, fitter.dtype)
    return model


def _offset(model: Model, sample: Dataset, column: int, dtype: type) -> Array:
    """The shift (k,) for rows whose level in that column is unknown."""
    rare = np.array(model.encoder.categories[column].unknown_rows(sample.table.labels[column]), int)
    known = np.random.default_rng(0).permutation(np.delete(range(len(sample)), rare))[:_MOST_ROWS]
    data, heads = sample.take(np.append(known, rare)), model.heads
    labels = list(data.table.labels)
    labels[column] = unknown_level(labels[column], len(data))
    raws = [model._raw(t, dtype).outputs for t in (data.table, replace(data.table, labels=labels))]

    shift = np.zeros(heads.spans[-1].stop)
    parts = zip(heads.observed(data), heads.observed(sample), heads.spans, strict=True)
    for (family, seen), (_, every), span in parts:
        is_rare, weights = np.flatnonzero(seen.rows) >= len(known), data.weights[seen.rows]
        if not has_totals(family, seen) or is_rare.all():
            continue
        shares = weights / np.bincount(is_rare, weights)[is_rare.astype(int)]
        sighted, blind = (
            Totals(family, raw[:, seen.rows, span], seen.sides, shares * ~is_rare) for raw in raws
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
