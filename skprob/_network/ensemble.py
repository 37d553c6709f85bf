"""Predict with all the members, in float64.

BLAS makes the products. What lies between them has a NumPy form and a compiled twin that gives the
same bits, so a process can take up the twin whenever it has predicted enough to repay the wait.
"""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from skprob._encoding.encoder import Inputs
from skprob._network.numpy_net import (
    Design,
    activate,
    commonest_entries,
    first_entries,
    layers_of,
    table_entries,
)
from skprob._network.records import Network, Tables
from skprob._typing import Array

Hidden = Callable[[Array, Design | None, Tables, Array, int], Array]

_UNITS_A_BLOCK = 2**15  # activations at a time, so that they stay in the processor's cache
_FEW_ROWS = 100  # Batches smaller than this never bring in the compiler, however many there are.
_WORTH_LOADING, _WORTH_IMPORTING = 2e8, 1e9  # operations, of which NumPy does about 1e9 a second


def hidden_in_numpy(
    z: Array, design: Design | None, tables: Tables, biases: Array, kind: int
) -> Array:
    """A layer's activations from its product (members, rows, units), with a `design`'s lookups."""
    if design:
        _add_lookups(z, design, tables)
    z += biases
    return activate(z, kind)


def _add_lookups(z: Array, design: Design, tables: Tables) -> None:
    if len(tables.firsts):
        for own, entries in zip(z, tables.entries, strict=True):
            own += design.interpolation @ entries


class Chooser:
    """Keeps count of the work that NumPy has done, and chooses the form for the next batch."""

    def __init__(self) -> None:
        self.hidden: Hidden = hidden_in_numpy
        self.work = 0.0

    def choose(self, n_rows: int, work_a_row: int) -> Hidden:
        if self.hidden is hidden_in_numpy and n_rows >= _FEW_ROWS:
            self.work += n_rows * work_a_row
            if self.work > (_WORTH_LOADING if sys.modules.get("numba") else _WORTH_IMPORTING):
                self.work = -math.inf  # One try is enough.
                with suppress(ImportError, AttributeError):  # Models outlive a broken Numba.
                    self.hidden = _compiled_twin()
        return self.hidden


def _compiled_twin() -> Hidden:
    from numba import config

    from skprob._network.kernels.prediction import hidden

    return hidden_in_numpy if config.DISABLE_JIT else hidden


_chooser = Chooser()


class Ensemble:
    """Members' weights, with a first axis for the member."""

    def __init__(self, net: Network, members: Array) -> None:
        matrices, biases = zip(*(layers_of(net, weights) for weights in members), strict=True)
        first, *later = zip(*matrices, strict=True)
        self.net, self.first = net, first
        self.dense = _stacked([matrix[: net.table_rows[0]] for matrix in first])
        self.later = [_stacked(each) for each in later]
        self.biases = [_stacked(each)[:, None] for each in zip(*biases, strict=True)]
        entries = _stacked([table_entries(net, matrix) for matrix in first])
        self.tables = Tables(entries, first_entries(net), commonest_entries(net))
        usual = entries[:, self.tables.blanks]
        entries -= usual.repeat(np.diff(net.table_rows) + 1, axis=1)
        self.biases[0] += usual.sum(axis=1, keepdims=True)
        self.widest = int(net.widths.max())
        self.work_a_row = len(members) * int(
            2 * len(net.is_ramp) * net.widths[0] + 4 * net.widths[:-1].sum()
        )

    def raw(self, inputs: Inputs, rows: Array | None = None) -> Array:
        """The raw outputs (members, rows, k)."""
        n_members, n_rows = len(self.first), len(inputs.dense if rows is None else rows)
        hidden = _chooser.choose(n_rows, self.work_a_row if self.later else 0)
        size = max(32, _UNITS_A_BLOCK // self.widest)
        blocks = [slice(start, start + size) for start in range(0, n_rows, size)]
        designs = [Design(self.net, inputs, b if rows is None else rows[b]) for b in blocks]
        raw = np.empty((n_members, n_rows, self.net.widths[-1]))
        # One member takes all of many rows in turn, so that its tables stay in the cache.
        together = max(size // max(n_rows, 1), 1)
        for start in range(0, n_members, together):
            members = slice(start, start + together)
            outputs_of = self._network(members, hidden)
            for block, design in zip(blocks, designs, strict=True):
                raw[members, block] = outputs_of(design)
        return raw

    def _network(self, members: slice, hidden: Hidden) -> Callable[[Design], Array]:
        """Some of the members, as a function from rows to raw outputs."""
        net, dense = self.net, self.dense[members]
        tables = Tables(self.tables.entries[members], *self.tables[1:])
        later, biases = ([each[members] for each in part] for part in (self.later, self.biases))

        def outputs_of(design: Design) -> Array:
            z = design.dense @ dense
            if net.n_sparse:
                block, used = design.thin
                z += [block @ matrix[used] for matrix in self.first[members]]
            if not later:
                _add_lookups(z, design, tables)
            for layer, matrix in enumerate(later):
                z = (
                    hidden(z, None if layer else design, tables, biases[layer], net.activation)
                    @ matrix
                )
            return np.asarray(z + biases[-1])

        return outputs_of


def _stacked(parts: Sequence[Array]) -> Array:
    """In float64, starting on a cache line, so that no wide load straddles two."""
    size = len(parts) * parts[0].size
    room = np.empty(size + 8)
    place = room[-room.ctypes.data // 8 % 8 :][:size]
    return np.stack(parts, out=place.reshape(len(parts), *parts[0].shape))
