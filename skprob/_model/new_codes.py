"""A code that training lacked, such as a new shop's, is read as a gap.

Ramps would give it its neighbours' effect, with no doubt. A gap keeps the total, and has its doubt.
But it loses any trend along the column, such as a price's, so it must be the better guess.
"""

from dataclasses import replace

import numpy as np

from skprob._data.table import Table
from skprob._encoding.codes import CodedEncoder, turns
from skprob._model.model import Model
from skprob._model.team import Team
from skprob._typing import Array

_ROWS, _FEWEST = 500, 3  # The second is a new code's.
_UNRELATED = 0.15  # turns over squared moves, which is 0.38 where neighbours tell nothing at all


def with_known_codes(model: Model, team: Team, table: Table, dtype: type) -> Model:
    """Not in a column with gaps of its own, as those have an effect that a code need not share."""
    numeric, own = model.encoder.numeric, [each.encoder for each in team.entrants]
    coded = [j for each in own if isinstance(each, CodedEncoder) for j in each.coded.columns]
    codes = list(numeric.codes)
    for j in np.flatnonzero(np.isin(numeric.columns, coded) & (numeric.gap_rate == 0)).tolist():
        if _neighbours_mislead(model, table, j, dtype):
            codes[j] = np.unique(table.column(numeric.columns[j]))
    return _with_codes(model, codes)


def knowing(model: Model, table: Table) -> Model:
    """With the codes that a warm start adds. One pass of a stream is too little to learn any."""
    numeric = model.encoder.numeric
    codes = list(numeric.codes)
    for j, values in zip(numeric.coded, numeric.new_codes(table), strict=True):
        added, counts = np.unique(values, return_counts=True)
        codes[j] = np.union1d(codes[j], added[counts >= _FEWEST])
    return _with_codes(model, codes)


def _with_codes(model: Model, codes: list[Array]) -> Model:
    if not any(map(len, codes)):
        return model
    numeric = replace(model.encoder.numeric, codes=codes)
    return replace(model, encoder=replace(model.encoder, numeric=numeric))


def _neighbours_mislead(model: Model, table: Table, j: int, dtype: type) -> bool:
    """Whether the location zigzags along a column, so that its average would do better."""
    numeric, rng = model.encoder.numeric, np.random.default_rng(0)
    knots, rows = numeric.knots[j], rng.integers(table.n_rows, size=_ROWS)
    places = (rng.integers(1, len(knots) - 1, _ROWS) + np.arange(-1, 2)[:, None]).ravel()
    inputs = model.encoder.transform(table.take(np.tile(rows, 4)), dtype)
    inputs.dense[_ROWS:, j] = (knots[places] - numeric.mean[j]) / numeric.std[j]
    inputs.positions[_ROWS:, numeric.ramped.index(j)] = places
    own, left, middle, right = np.split(model.heads.centre(model.members.raw(inputs)), 4)
    moves = np.sum((middle - own) ** 2)  # twice the squared errors of the average
    zigzag, misses = turns(middle - left, right - middle), (middle - left / 2 - right / 2) ** 2
    return bool(zigzag.sum() > _UNRELATED * moves and 2 * misses.sum() > moves)
