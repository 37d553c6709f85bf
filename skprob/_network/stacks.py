"""The members' weights as prediction reads them: in float64, with a first axis for the member."""

import numpy as np

from skprob._network.numpy_net import (
    Design,
    activate,
    commonest_entries,
    first_entries,
    layers_of,
    table_entries,
)
from skprob._network.records import Network
from skprob._typing import Array

_FEW_ROWS = 8  # For more, a sparse matrix of lookups repays its making.


class Stack:
    """The first matrix is that of the dense inputs alone, and all tables share one of `entries`.

    Each table's commonest entry is *blank*: it is zero, as the biases have taken it over.
    """

    def __init__(self, net: Network, members: Array) -> None:
        matrices, biases = zip(*(layers_of(net, weights) for weights in members), strict=True)
        self.whole_first, *later = zip(*matrices, strict=True)
        dense = [matrix[: net.table_rows[0]] for matrix in self.whole_first]
        self.matrices = [aligned(np.stack(each)) for each in (dense, *later)]
        self.biases = [aligned(np.stack(each))[:, None] for each in zip(*biases, strict=True)]
        self.entries = aligned(np.stack([table_entries(net, each) for each in self.whole_first]))
        self.firsts, self.blanks = first_entries(net), commonest_entries(net)
        usual = self.entries[:, self.blanks]
        self.entries -= usual.repeat(np.diff(net.table_rows) + 1, axis=1)
        self.biases[0] += usual.sum(axis=1, keepdims=True)

    def outputs(self, design: Design) -> Array:
        """The raw outputs (members, rows, k), by NumPy."""
        if len(design.dense) <= _FEW_ROWS:
            used, shares = design.lookups(self.firsts)
            looked_up = (shares[:, None] @ self.entries.take(used, axis=1))[:, :, 0]
            return self._after_lookups(looked_up, design, slice(None))
        shares = design.interpolation.copy()
        shares.data[np.isin(shares.indices, self.blanks, kind="table")] = 0
        shares.eliminate_zeros()
        # One member at a time, so that its activations stay in the processor's cache.
        each = (shares @ entries for entries in self.entries)
        return np.stack([self._after_lookups(z, design, m) for m, z in enumerate(each)])

    def _after_lookups(self, z: Array, design: Design, members: int | slice) -> Array:
        z += design.dense @ self.matrices[0][members]
        if design.net.n_sparse:
            z += self.sparse_product(design, members)
        z += self.biases[0][members]
        for matrix, bias in zip(self.matrices[1:], self.biases[1:], strict=True):
            z = activate(z, design.net.activation) @ matrix[members]
            z += bias[members]
        return z

    def sparse_product(self, design: Design, members: int | slice) -> Array:
        """What the sparse inputs add to the first layer, whose rows for them are never copied."""
        block, used = design.thin
        if isinstance(members, int):
            return np.asarray(block @ self.whole_first[members][used])
        return np.stack([block @ matrix[used] for matrix in self.whole_first[members]])


def aligned(values: Array) -> Array:
    """A float64 copy that starts on a cache line, so that no wide load straddles two."""
    room = np.empty(values.size + 8)
    copy = room[-room.ctypes.data // 8 % 8 :][: values.size].reshape(values.shape)
    copy[:] = values
    return copy
