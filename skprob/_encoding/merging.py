"""Members that trained on inputs of their own, rewritten exactly for one encoder.

A step is a steep ramp, and a ramp is a sum of ramps between finer knots. So the merged encoder has
every member's knots, and a member has weights of zero for the columns that it left out.
"""

from dataclasses import replace

import numpy as np

from skprob._data.table import Table
from skprob._encoding.contrasts import ContrastEncoder
from skprob._encoding.encoder import Encoder, sample_of
from skprob._encoding.numeric import Ramps
from skprob._encoding.steps import SteppedEncoder, rise
from skprob._typing import Array


def merged(whole: Encoder, encoders: list[Encoder], table: Table) -> Encoder:
    """The `whole` encoder, with the knots of all those that were made from it."""
    columns, ends, _ = (np.concatenate(each) for each in zip(*map(_ramps, encoders), strict=True))
    knots = [np.unique(ends[columns == column]) for column in whole.numeric.columns]
    return replace(whole, numeric=whole.numeric.with_knots(knots, sample_of(table)))


def rewritten(matrix: Array, own: Encoder, common: Encoder) -> tuple[Array, Array]:
    """A first layer's matrix for the `common` encoder, and what to add to its biases."""
    if isinstance(own, ContrastEncoder):
        return rewritten(own.unmixed(matrix), own.plain, common)
    if isinstance(own, SteppedEncoder):
        matrix = own.unmixed(matrix)
    numeric, old, new = common.numeric, _ramps(own), common.numeric.ramps()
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


def _ramps(encoder: Encoder) -> Ramps:
    """Its steps and then its ramps, as in the first layer."""
    if isinstance(encoder, ContrastEncoder):
        return _ramps(encoder.plain)
    if not isinstance(encoder, SteppedEncoder):
        return encoder.numeric.ramps()
    return Ramps(*map(np.concatenate, zip(encoder.steps, encoder.numeric.ramps(), strict=True)))
