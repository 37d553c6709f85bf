"""Keep the totals right for rows with a level that the members do not know, or with a new gap.

They read such a cell as a usual input, which does not give the average prediction: a count's
effects multiply, a median is no mean, and doubt draws a rare label toward a tie. In a sparse block
it is not even a usual input, as all the known levels can drift together.
"""

from dataclasses import replace

import numpy as np

from skprob._data.dataset import Dataset
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._model.observed import Observed
from skprob._model.telling import telling_in_pairs, telling_labels, telling_numbers
from skprob._model.totals import Totals, has_totals, outcomes
from skprob._model.unknowns import Pairs, Unknowns
from skprob._typing import Array

_MOST_LABELS, _MOST_NUMBERS = 8, 4  # columns
_MOST_ROWS, _MOST_HEADS = 500, 4  # The rows are for each head.
_APART = 0.15  # how far the rare levels' mean lies from the others', in the levels' own spreads
_CHANCE = 2.0  # standard errors


def in_need_of_offsets(fitter: Fitter, model: Model) -> tuple[Array, Array]:
    """The columns that matter most, and those that do in pairs, counted as in `Encoder.widths`."""
    labels = len(model.encoder.numeric.columns) + telling_labels(fitter, model)
    chief = np.append(labels[:_MOST_LABELS], telling_numbers(model)[:_MOST_NUMBERS])
    return chief, telling_in_pairs(model)


def with_unknown_cells(model: Model, table: Table, raw: Array, dtype: type) -> Array:
    """The raw outputs of a table, with those of rows that have such a cell predicted afresh."""
    if model.doubt and (cells := model.doubt.unknown_cells(model.encoder, table)):
        raw, rows = raw.copy(), np.unique(np.concatenate(list(cells.values())))
        raw[:, rows] = model._raw(table.take(rows), dtype).outputs
    return raw


def with_offsets(
    model: Model, sample: Dataset, raw: Array, chief: Array, paired: Array, dtype: type
) -> tuple[Model, Array]:
    """The model, and its raw outputs for the sample, of which `raw` are the present ones.

    Columns take turns, as the same rows may have rare levels in several. What a row then lacks with
    gaps in all the `paired` ones is shared among their pairs.
    """
    doubt, none = model.doubt, np.zeros(0, int)
    assert doubt
    assert doubt.unknowns
    cells = doubt.unknown_cells(model.encoder, sample.table)
    raw = with_unknown_cells(model, sample.table, raw, dtype)
    offsets = np.zeros(doubt.unknowns.variances.shape)
    unknowns = replace(doubt.unknowns, offsets=offsets, pairs=None)
    model = replace(model, doubt=replace(doubt, unknowns=unknowns))
    order = np.argsort(model.heads.centre(raw)[:, model.heads.locating().argmax()], kind="stable")
    most = _MOST_ROWS * min(len(model.heads.families), _MOST_HEADS)
    observed = [seen for _, seen in model.heads.observed(sample)]

    def lacking(columns: Array, rare: Array) -> Array:
        known = _standing_for(sample, order[~np.isin(order, rare)], most)
        return _lacking(model, sample, observed, raw, columns, known, rare, dtype)

    for j in chief:
        rare = cells.get(j, none)
        offsets[j] = lacking(np.array([j]), rare)
        raw[:, rare] += offsets[j]
    if len(paired):
        shift = lacking(paired, none) / _all_pairs(unknowns, model.encoder, sample.table, paired)
        unknowns = replace(unknowns, pairs=Pairs(paired, shift))
    return replace(model, doubt=replace(doubt, unknowns=unknowns)), raw


def _all_pairs(unknowns: Unknowns, encoder: Encoder, table: Table, columns: Array) -> float:
    """What a shift of one comes to in a row that lacks all those columns."""
    row = encoder.hiding(table.take(slice(1)), columns)
    unit = replace(unknowns, offsets=None, pairs=Pairs(columns, np.ones(1)))
    cells, inputs = unit.cells(encoder, row), encoder.transform(row, np.float64)
    return float(unit.allow_for(cells, encoder, row, inputs)[1][0, 0]) or np.inf


def _standing_for(sample: Dataset, rows: Array, most: int) -> tuple[Array, Array]:
    """A few of the rows, which are in the order of their predictions, and weights for those.

    At even steps of their weight and exposure, they give a total far better than random ones.
    """
    if len(rows) <= most:
        return rows, sample.weights[rows]
    sizes = np.prod([np.ones(len(sample)), *sample.table.sides.values()], axis=0)[rows]
    running = np.cumsum(sizes * sample.weights[rows])
    steps = np.searchsorted(running, (np.arange(most) + 0.5) / most * running[-1])
    at, counts = np.unique(steps, return_counts=True)
    return rows[at], counts / sizes[at]


def _lacking(
    model: Model, sample: Dataset, observed: list[Observed], raw: Array, columns: Array,
    standing: tuple[Array, Array], rare: Array, dtype: type,
) -> Array:  # fmt: skip
    """The shift (k,) that a row with unknown cells in those columns still lacks."""
    (known, known_weights), heads = standing, model.heads
    shift, rows = np.zeros(heads.spans[-1].stop), np.append(known, rare)
    if not len(known):
        return shift
    hidden = model.encoder.hiding(sample.table.take(known), columns)
    raws = raw[:, rows], np.hstack([model._raw(hidden, dtype).outputs, raw[:, rare]])
    data, is_known = sample.take(rows), np.arange(len(rows)) < len(known)

    parts = zip(heads.observed(data), observed, heads.spans, strict=True)
    for (family, seen), every, span in parts:
        if not has_totals(family, every):
            continue
        used = is_known | seen.rows  # Only the rare ones need a y.
        is_rare, weights = ~is_known[used], np.append(known_weights, sample.weights[rare])[used]
        sides = {role: values[used] for role, values in data.table.sides.items()}
        shares = weights / np.bincount(is_rare, weights)[is_rare.astype(int)]
        sighted, blind = (
            Totals(family, own[:, used, span], sides, shares * ~is_rare) for own in raws
        )
        # With those columns hidden, rows should keep their predicted total.
        aims = sighted.by_row().copy()
        shift[span] = blind.shift_to(blind.shares @ aims)
        if is_rare.any():  # These should meet their actual one, as far as they are enough to tell.
            aims[is_rare] = outcomes(family, seen.values[~is_known[seen.rows]])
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
