"""Members that trained on inputs of their own, rewritten exactly for one encoder.

A step is a steep ramp, and a ramp is a sum of ramps between finer knots. So the merged encoder has
every member's knots, and a member has weights of zero for the columns that it left out.
"""

from dataclasses import replace

import numpy as np

from skprob._data.table import Table
from skprob._encoding.encoder import Encoder, sample_of
from skprob._encoding.steps import rise
from skprob._typing import Array


def merged(whole: Encoder, encoders: list[Encoder], table: Table) -> Encoder:
    """The `whole` encoder, with the knots of all those that were made from it."""
    ramps = [encoder.ramps() for encoder in encoders]
    columns, ends, _ = map(np.concatenate, zip(*ramps, strict=True))
    knots = [np.unique(ends[columns == column]) for column in whole.numeric.columns]
    return replace(whole, numeric=whole.numeric.with_knots(knots, sample_of(table)))


def rewritten(matrix: Array, own: Encoder, common: Encoder) -> tuple[Array, Array]:
    """A first layer's matrix for the `common` encoder, and what to add to its biases."""
    matrix, numeric, old, new = own.unmixed(matrix), common.numeric, own.ramps(), common.ramps()
    dense, bent, rest = np.split(matrix, np.cumsum([own.numeric.n_dense, len(old.ends)]))
    kept = np.isin(numeric.columns, own.numeric.columns)
    spread = np.zeros((numeric.n_dense, matrix.shape[1]))
    spread[np.concatenate([kept, kept[numeric.gapped], kept[numeric.voided]])] = dense
    ramps = np.zeros((len(new.ends), matrix.shape[1]))
    for column in np.unique(old.columns):
        fine, coarse = new.columns == column, old.columns == column
        low, high = rise(new.ends[fine].T[..., None], old.ends[coarse])
        ramps[fine] = (high - low) @ bent[coarse]
    shift = new.means @ ramps - old.means @ bent
    return np.concatenate([spread, ramps, _with_all_levels(rest, own, common)]), shift


def _with_all_levels(matrix: Array, own: Encoder, common: Encoder) -> Array:
    """For the inputs that follow the ramps: tabled levels, sparse ones, and thin columns."""
    pairs = list(zip(common.categories, own.categories, strict=True))
    kept = np.concatenate([
        *(np.full(len(each.levels), mine.is_table) for each, mine in pairs if each.is_table),
        *(np.full(len(each.levels), mine.is_sparse) for each, mine in pairs if each.is_sparse),
        np.ones(len(common.thin_columns), bool),
    ])  # fmt: skip
    spread = np.zeros((len(kept), matrix.shape[1]))
    spread[kept] = matrix
    return spread
