"""How much each column tells, and so how much is in doubt where the members cannot read it."""

from functools import reduce

import numpy as np

from skprob._data.table import Table
from skprob._encoding.filling import Filler
from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._model.monotone import of_labels
from skprob._model.unknowns import Unknowns, unlearned_shares
from skprob._network.numpy_net import layers_of
from skprob._typing import Array

_FEWEST, _MOST_ROWS, _MOST_CELLS = 16, 4_000, 2**22  # rows for one column; for all the columns
_ENOUGH = 100  # training rows with rare levels, that halve the doubt
_OF_LOGITS = 0.6  # Shrinkage draws the average level toward the overall rate already.
_SLIGHT = 0.005  # A raw output that varies so little moves a total by under 1%, unless it drifts.
_MUCH = 0.02  # A number cannot drift, and one whose effect varies less moves a total by about 1%.


def unknowns_of(
    fitter: Fitter, model: Model, rows: Array, raw: Array, filler: Filler | None
) -> Unknowns:
    """`raw` is the members' on `rows`.

    Where many training rows had rare levels, the members have learned their spread already, and
    less of it counts.
    """
    schema, encoder = model.schema, model.encoder
    moves = _squared_moves(fitter, model, rows, raw, filler)
    numbers = np.array(schema.numeric, int)[encoder.numeric.columns]  # A date gives several.
    of_numbers = moves[:, numbers] / np.bincount(numbers)[numbers, None]
    of_levels = _counted(fitter, model) * moves[:, schema.categorical]
    variances, when_filled = np.hstack([of_numbers, of_levels])
    unlearned = unlearned_shares(encoder, len(fitter.train))
    return Unknowns(variances, filler, when_filled if filler else None, unlearned)


def telling_labels(fitter: Fitter, model: Model) -> Array:
    """The columns of labels that move a location by more than a little, the strongest first."""
    if not (unknowns := model.doubt and model.doubt.unknowns):
        return np.zeros(0, int)
    variances = unknowns.variances[len(model.encoder.numeric.columns) :]
    moves = (variances / _counted(fitter, model)).max(axis=1)
    return np.argsort(-moves, kind="stable")[: np.count_nonzero(moves > _SLIGHT)]


def telling_numbers(model: Model) -> Array:
    """Those in which a new gap would move a network's location much, the strongest first.

    A date is left out, as its gap is one in several of the encoder's columns.
    """
    unknowns, encoder = model.doubt and model.doubt.unknowns, model.encoder
    if not unknowns or len(model.members.net.widths) == 1:
        return np.zeros(0, int)
    gap_rate = encoder.numeric.gap_rate
    moves = (unknowns.variances.max(axis=1) * unknowns.unlearned)[: len(gap_rate)]
    if unknowns.when_filled is not None:
        moves = np.where(gap_rate, moves, unknowns.when_filled[: len(moves)].max(axis=1))
    moves[encoder.of_dates(model.schema)] = 0
    return np.argsort(-moves, kind="stable")[: np.count_nonzero(moves > _MUCH)]


def telling_in_pairs(model: Model) -> Array:
    """The numbers, dates aside, that a network of labels reads and has seen no gap in.

    Where y is a number, one shift for several gaps harms as often as it helps.
    """
    unknowns, encoder = model.doubt and model.doubt.unknowns, model.encoder
    if not (unknowns and model.heads.are_labels) or len(model.members.net.widths) == 1:
        return np.zeros(0, int)
    is_plain = (encoder.numeric.gap_rate == 0) & ~encoder.of_dates(model.schema)
    moves = unknowns.variances[: len(is_plain)].max(axis=1) * is_plain
    return np.flatnonzero(moves) if moves.sum() - moves.max(initial=0) > _MUCH else np.zeros(0, int)


def _counted(fitter: Fitter, model: Model) -> Array:
    """The share (columns of labels, k) of their squared moves that is in doubt."""
    known = np.array([each.shares.sum() for each in model.encoder.categories])
    n_rare = len(fitter.train) * (1 - known)
    return np.outer(_ENOUGH / (_ENOUGH + n_rare), np.where(of_labels(model.heads), _OF_LOGITS, 1))


def _squared_moves(
    fitter: Fitter, model: Model, rows: Array, raw: Array, filler: Filler | None
) -> Array:
    """The location's mean (2, columns of X, k) when one column is hidden, and when it is filled.

    Of a very wide table, only the columns with the largest weights are tried.
    """
    encoder, net, sources = model.encoder, model.members.net, model.encoder.sources(model.schema)
    table, dtype = fitter.train.table, fitter.dtype
    n_columns = model.schema.n_columns
    first = layers_of(net, model.members.weights[0])[0][0]
    sizes = np.bincount(sources, np.einsum("iu,iu->i", first, first), n_columns)
    most = min(_MOST_ROWS, _MOST_CELLS // n_columns)
    tried = np.argsort(-sizes, kind="stable")[: max(most // _FEWEST, 1)]
    n_rows = len(rows) * (1 if fitter.earlier else 4)  # A stream averages over its chunks.
    n_each = max(min(most, n_rows) // len(tried), _FEWEST)
    some = np.random.default_rng(0).permutation(len(rows))[:n_each]

    tiled = table.take(np.tile(rows[some], len(tried)))
    seen = encoder.transform(tiled, dtype)
    blank, hidden = encoder.transform(_blank_row(table), dtype), tried.repeat(len(some))
    of_tables, of_sparse = sources[net.table_rows[:-1]], sources[net.table_rows[-1] :]
    np.copyto(seen.dense, blank.dense, where=sources[: encoder.n_dense] == hidden[:, None])
    np.copyto(seen.positions, blank.positions, where=of_tables == hidden[:, None])
    if encoder.n_sparse:
        owners = hidden.repeat(np.diff(seen.sparse_starts))
        seen.sparse_values[of_sparse[seen.sparse_columns] == owners] = 0
    blind = np.array([model.heads.centre(model.members.raw(seen))] * 2)
    if filler and len(own := np.flatnonzero(np.isin(hidden, sources[filler.filled]))):
        gaps = sources[: len(encoder.numeric.columns), None] == hidden
        filler.fill(encoder.numeric, tiled, gaps, seen)
        blind[1, own] = model.heads.centre(model.members.raw(seen, own))
    changes = blind.reshape(2, len(tried), len(some), -1) - model.heads.centre(raw[:, some])
    # What gaps in training had in common is learned, and in no doubt.
    had_gaps = np.isin(tried, sources[encoder.numeric.gapped])
    changes[:, had_gaps] -= changes[:, had_gaps].mean(axis=2, keepdims=True)
    moves = np.zeros((2, n_columns, raw.shape[2]))
    moves[:, tried] = np.mean(changes**2, axis=2)
    return moves


def _blank_row(table: Table) -> Table:
    """With a gap for each number, and an unknown level for each label."""
    row = Table(1, np.full((1, table.n_numbers), np.nan), table.labels)
    return reduce(Table.with_new_level, range(len(row.labels)), row)
