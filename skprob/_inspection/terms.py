"""A GLM's terms, in X's own columns and units, as combinations of its weights."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skprob._data.columns import DAY, NUMBERS
from skprob._encoding.encoder import Encoder
from skprob._model.model import Model
from skprob._typing import Array

_Combination = dict[int, float]  # from places among the intercept and the weights, to factors


class Terms(NamedTuple):
    names: list[str]
    combinations: Any  # sparse (terms, 1 + inputs); the row of a column that never varies is empty


def terms_of(
    model: Model, names: list[str], levels: list[dict[str | None, str]], scaling: Array
) -> Terms:
    """The intercept, then each column's terms.

    The model saw each column as ``scaling[0] + scaling[1] * column``. `levels` has each categorical
    column's, in order.
    """
    schema, encoder = model.schema, model.encoder
    sources, places_of = encoder.sources(schema).tolist(), defaultdict(list)
    for place, j in enumerate(sources, start=1):
        places_of[j].append(place)
    slopes, at_zero, at_gap = _straight_lines(encoder, 1 + len(sources))
    categories = {j: number for number, j in enumerate(schema.categorical)}

    intercept: _Combination = {0: 1.0}
    terms = [("intercept", intercept)]
    for j in schema._features:
        name, places = names[j], places_of[j]
        if not places:
            terms.append((name, {}))
        elif j in categories:
            place_of = dict(zip(encoder.categories[categories[j]].levels, places, strict=True))
            shown = levels[categories[j]]
            shown = shown | {None: "<missing>" if "missing" in shown else "missing"}
            (_, first), *others = [(shown[key], place_of[key]) for key in shown if key in place_of]
            intercept[first] = 1.0
            terms += [(f"{name}[{level}]", {own: 1.0, first: -1.0}) for level, own in others]
        else:
            own, unit = places[0], 1.0 if schema.kinds[j] == NUMBERS else DAY
            intercept[own] = at_zero[own] + slopes[own] * scaling[0, j]
            terms.append((name, {own: slopes[own] * scaling[1, j] * unit}))
            for indicator in places[1:]:
                intercept[indicator] = -encoder.numeric.gap_rate[own - 1]
                gap = {indicator: 1.0, own: at_gap[own] - intercept[own]}
                terms.append((f"{name}[missing]", gap))

    cells = [(row, *cell) for row, (_, each) in enumerate(terms) for cell in each.items()]
    rows, columns, factors = zip(*cells, strict=True)
    matrix = sparse.csr_array((factors, (rows, columns)), (len(terms), 1 + len(sources)))
    return Terms([name for name, _ in terms], matrix)


def _straight_lines(encoder: Encoder, n_places: int) -> Array:
    """For each place that holds a number: its slope in X's column, and its value at 0 and a gap."""
    numeric, lines = encoder.numeric, np.zeros((3, n_places))
    slopes, at_gap = 1 / numeric.spread / numeric.std, -numeric.mean / numeric.std
    lines[:, 1 : 1 + len(slopes)] = slopes, at_gap - slopes * numeric.median, at_gap
    lines[0, n_places - len(encoder.thin_scales) :] = 1 / encoder.thin_scales
    return lines
