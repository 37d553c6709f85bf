"""A code that training lacked, such as a new shop's, is read as a gap.

Ramps would give it its neighbours' effect, with no doubt. A gap keeps the total, and has its doubt.
"""

from dataclasses import replace

import numpy as np

from skprob._data.table import Table
from skprob._encoding.codes import CodedEncoder, turns
from skprob._model.model import Model
from skprob._model.team import Team

_ROWS = 500
_UNRELATED = 0.15  # of `_zigzag_share`, which is 0.38 where neighbours tell nothing at all


def with_known_codes(model: Model, team: Team, table: Table, dtype: type) -> Model:
    """Not in a column with gaps of its own, as those have an effect that a code need not share."""
    numeric, own = model.encoder.numeric, [each.encoder for each in team.entrants]
    coded = [j for each in own if isinstance(each, CodedEncoder) for j in each.coded.columns]
    codes = list(numeric.codes)
    for j in np.flatnonzero(np.isin(numeric.columns, coded) & (numeric.gap_rate == 0)).tolist():
        if _zigzag_share(model, table, j, dtype) > _UNRELATED:
            codes[j] = np.unique(table.column(numeric.columns[j]))
    if not any(map(len, codes)):
        return model
    return replace(model, encoder=replace(model.encoder, numeric=replace(numeric, codes=codes)))


def _zigzag_share(model: Model, table: Table, j: int, dtype: type) -> float:
    """The location's `turns` along a column, over its squared move from a row's code to any."""
    numeric, rng = model.encoder.numeric, np.random.default_rng(0)
    knots, rows = numeric.knots[j], rng.integers(table.n_rows, size=_ROWS)
    places = (rng.integers(1, len(knots) - 1, _ROWS) + np.arange(-1, 2)[:, None]).ravel()
    inputs = model.encoder.transform(table.take(np.tile(rows, 4)), dtype)
    inputs.dense[_ROWS:, j] = (knots[places] - numeric.mean[j]) / numeric.std[j]
    inputs.positions[_ROWS:, numeric.ramped.index(j)] = places
    own, left, middle, right = np.split(model.heads.centre(model.members.raw(inputs)), 4)
    zigzag = turns(middle - left, right - middle).sum()
    return float(zigzag / (np.sum((middle - own) ** 2) or np.inf))
