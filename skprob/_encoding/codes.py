"""Codes: numbers that act as labels, such as a shop's. Their own inputs serve training alone.

Ramps add up from left to right, so they are slow to give neighbouring values unrelated effects. An
input for each value learns those at once, and equals ramps with a knot at every value.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from skprob._data.dataset import Dataset
from skprob._data.schema import Schema
from skprob._data.table import Table
from skprob._encoding.clusters import Clusters
from skprob._encoding.derived import DerivedEncoder
from skprob._encoding.effects import by_level
from skprob._encoding.encoder import Inputs
from skprob._encoding.numeric import NumericEncoder, Ramps, nearest
from skprob._encoding.pockets import LARGEST
from skprob._typing import Array

_FEWEST, _MOST, _ROWS_A_VALUE = 4, 1_024, 4  # values: in a column, and in all of them together
_FALSE_FINDS, _MOST_FITTED = 0.2, 256  # expected among all the columns; columns in least squares
_DEGREES, _SCALE = 1 / 3, 1.15  # of the chi-squared with a turn's mean and variance by chance
_CLEAR = 12.0  # a turn that the scan for pockets would find


class Values(NamedTuple):
    """Those of one column, as the encoder softens them, and their shares of the rows."""

    knots: Array
    shares: Array


def repeated_values(numeric: NumericEncoder, data: Dataset, columns: Array) -> dict[int, Values]:
    """Those of the columns, at these positions, that have few enough to be codes.

    A group's rows at one value count once, as a value that names a group tells nothing of new ones.
    """
    found, units = {}, data.units()
    for j, u in zip(columns.tolist(), numeric.only(columns).filled(data.table), strict=True):
        knots, counts = np.unique(u, return_counts=True)
        if not _FEWEST <= len(knots) <= _MOST:
            continue
        n_rows = len(u) if data.groups is None else len(np.unique(units + 1j * u))
        if n_rows >= _ROWS_A_VALUE * len(knots):
            found[j] = Values(knots, counts / len(u))
    return found


def jagged(values: dict[int, Values], u: Array, targets: Array, groups: Array | None) -> Array:
    """Those among the columns `u` (columns, rows) along which the targets zigzag, beyond chance."""
    columns, errors = np.array(list(values)), _less_straight_effects(u, targets)
    places = (nearest(values[j].knots, u[j]) for j in columns)
    sizes, n_turns = np.transpose([_zigzag(each, errors) for each in places])
    sizes /= Clusters.of(groups, u[columns]).inflation(errors)
    chances = chdtrc(n_turns * _DEGREES, sizes / _SCALE) * len(columns) * errors.shape[1]
    order = np.argsort(-sizes)
    ranked = columns[order[chances[order] < _FALSE_FINDS]]
    return np.sort(ranked[np.cumsum([len(values[j].knots) for j in ranked]) <= _MOST])


def _less_straight_effects(u: Array, targets: Array) -> Array:
    """Strong columns would hide a code, and lend their zigzags to any that they go with."""
    if len(u) > min(_MOST_FITTED, len(targets) / 4):
        return targets
    x = u - u.mean(axis=1, keepdims=True)
    return np.asarray(targets - x.T @ np.linalg.lstsq(x @ x.T, x @ targets, rcond=None)[0])


def _zigzag(places: Array, errors: Array) -> tuple[float, int]:
    """The `turns` in the values' means, in standard errors, and how many there could be.

    It is that of the target where it is greatest. One rare value that clearly makes most of it is
    left to the scan for pockets, which serves variants without ramps too.
    """
    sums, counts = by_level(places, errors)
    sums, counts = sums[:, (seen := counts > 0)], counts[seen]
    means = sums / counts
    squares = by_level(places, errors**2)[0][:, seen]
    pooled = np.sum(squares - sums * means, axis=1, keepdims=True) / (len(errors) - len(counts))
    # A value's own rows may be noisier, and a lone one in a rare class shows nothing.
    noise = np.maximum(squares / counts, pooled.clip(1e-9)) / counts
    rises = np.diff(means) / np.sqrt(noise[:, 1:] + noise[:, :-1])
    each, is_rare = turns(rises[:, :-1], rises[:, 1:]), counts[1:-1] <= LARGEST * len(errors)
    sizes, lone = each.sum(axis=1), each[:, is_rare].max(axis=1, initial=0)
    return np.max(sizes * (lone <= np.maximum(sizes / 2, _CLEAR))), max(len(counts) - 2, 1)


def turns(before: Array, after: Array) -> Array:
    """The lesser side of each peak or trough, squared. A curve or a step has next to none."""
    return np.asarray(np.minimum(before**2, after**2) * (before * after < 0))


@dataclass
class CodedEncoder(DerivedEncoder):
    """With a one-hot table for each of some numbers, after the labels' tables.

    It must be the outermost encoder, as it counts the `plain` one's rows in the matrix.
    """

    coded: NumericEncoder
    values: list[Values]

    def table_centres(self) -> list[Array]:
        return self.plain.table_centres() + [each.shares for each in self.values]

    def sources(self, schema: Schema) -> Array:
        own = np.array(schema.numeric)[self.coded.columns].repeat(self._counts)
        return np.insert(self.plain.sources(schema), self._first_row, own)

    def ramps(self) -> Ramps:
        ends = [np.column_stack([knots[:-1], knots[1:]]) for knots, _ in self.values]
        means = [1 - shares.cumsum()[:-1] for _, shares in self.values]
        own = self.coded.columns.repeat(self._counts - 1), np.vstack(ends), np.hstack(means)
        return Ramps(*map(np.concatenate, zip(self.plain.ramps(), own, strict=True)))

    def _changed(self, inputs: Inputs, table: Table) -> Inputs:
        places = map(nearest, (knots for knots, _ in self.values), self.coded.filled(table))
        positions = np.column_stack([inputs.positions, *places])
        return inputs._replace(positions=np.ascontiguousarray(positions, inputs.dense.dtype))

    def _absorbed(self, matrix: Array) -> Array:
        before, *own, after = np.split(matrix, np.cumsum([self._first_row, *self._counts]))
        bent, labels = np.split(before, [self.n_dense + len(self.numeric.ramps().ends)])
        return np.vstack([bent, *(np.diff(each, axis=0) for each in own), labels, after])

    @property
    def _counts(self) -> Array:
        return np.array([len(each.knots) for each in self.values])

    @property
    def _first_row(self) -> int:
        """Of the first layer's matrix."""
        return self.n_dense + sum(map(len, self.plain.table_centres()))
