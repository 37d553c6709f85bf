"""Columns that move almost as one, such as a start and an end. Their difference is read too.

y often follows it, but it is lost in their range. A few gaps in one of them would hide it
altogether, and so would later dates, at which both level off. They would hide an age too, such as
an account's, so that is read however much it varies.
"""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from skprob._data.table import Difference, Table
from skprob._typing import Array

_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS, _MOST_PAIRS = 30, 1_000, 512, 16
_CLOSE = 0.01  # the share of a number's variance that another leaves unexplained
_ROUNDING = 1e-5  # of a number's size. A smaller difference would change with the dtype.
_STRAYS = 0.02  # of the rows, in which two dates may be out of their usual order
_LONG = 1_000  # rows. With fewer, numbers do better with contrasts.


def among_numbers(table: Table, columns: Array) -> list[Difference]:
    """What is left of one after a straight line on the other, so that their units do not matter."""
    if table.n_rows < _LONG or not _may_pair(table, columns):
        return []
    x, found = _sample(table, columns), []
    z, units = _standardised(x)
    for i, j in _nearest(1 - _correlations(z) ** 2, _CLOSE):
        both = np.ix_([i, j], ~np.isnan(z[i] + z[j]))
        own, other = z[both]
        slope, size = np.polyfit(other, own, 1)[0], np.abs(x[both].T / units[[i, j]]).max()
        in_units = float(slope) * float(units[i]) / float(units[j])
        if np.std(own - slope * other) > _ROUNDING * size and 0 < abs(in_units) < np.inf:
            found.append((int(columns[i]), int(columns[j]), in_units))
    return found[:_MOST_PAIRS]


def among_dates(table: Table, columns: Array) -> tuple[list[Difference], list[Difference]]:
    """The times between two that vary less than either; and ages, where one always leads."""
    if not _may_pair(table, columns):
        return [], []
    z, units = _standardised(x := _sample(table, columns))
    ratios = np.maximum.outer(units, units) / np.minimum.outer(units, units)
    variances = 1 + ratios**2 - 2 * ratios * _correlations(z)  # over the lesser of the dates'
    n_earlier = np.array([np.sum(each < x, axis=1) for each in x])
    is_ordered = np.minimum(n_earlier, n_earlier.T) <= _STRAYS * (n_earlier + n_earlier.T)
    paced, ages = list[Difference](), list[Difference]()
    for i, j in _nearest(variances, np.where(is_ordered, np.inf, 1))[:_MOST_PAIRS]:
        (paced if variances[i, j] < 1 else ages).append((int(columns[i]), int(columns[j]), 1.0))
    return paced, ages


def _may_pair(table: Table, columns: Array) -> bool:
    return 1 < len(columns) <= _MOST_COLUMNS and table.n_rows >= _FEWEST_ROWS


def _sample(table: Table, columns: Array) -> Array:
    return table.take(slice(None, None, -(-table.n_rows // _MOST_ROWS))).dense(columns)


def _standardised(x: Array) -> tuple[Array, Array]:
    """The columns (columns, rows), with gaps for wild values, and their standard deviations."""
    distinct = np.sort(x)  # A code for "none" may fill many rows.
    distinct[:, 1:][np.diff(distinct) == 0] = np.nan
    last = np.count_nonzero(~np.isnan(distinct), axis=1, keepdims=True) - 1
    places = np.round(last * [0.1, 0.5, 0.9]).astype(int)
    low, middle, high = np.take_along_axis(np.sort(distinct), places, axis=1).T[..., None]
    with np.errstate(all="ignore"):
        z = (x - middle) / (high - low)
        is_usual = np.abs(z) <= 3
        z[~is_usual], counts = 0, is_usual.sum(axis=1)
        std = np.sqrt((z**2).sum(axis=1) / counts - (z.sum(axis=1) / counts) ** 2)
        std[std == 0] = np.nan
        return np.where(is_usual, z / std[:, None], np.nan), std * (high - low)[:, 0]


def _correlations(z: Array) -> Array:
    """Over the rows that have both; NaN where those are too few."""
    present, z = 1.0 - np.isnan(z), np.nan_to_num(z)
    counts, sums = present @ present.T, z @ present.T
    with np.errstate(all="ignore"):
        squares = z**2 @ present.T - sums**2 / counts
        correlations = (z @ z.T - sums * sums.T / counts) / np.sqrt(squares * squares.T)
    is_known = (counts >= _FEWEST_ROWS) & (np.minimum(squares, squares.T) > 1e-6 * counts)
    return np.where(is_known, correlations, np.nan)


def _nearest(distances: Array, limit: Array | float) -> list[tuple[int, int]]:
    """The fewest pairs that join all the columns within the limit, the closest first."""
    edges = np.tril(np.where(distances < limit, 1 + distances, 0), -1)  # A zero is no edge.
    pairs = zip(*minimum_spanning_tree(edges).nonzero(), strict=True)
    return sorted(pairs, key=distances.__getitem__)
