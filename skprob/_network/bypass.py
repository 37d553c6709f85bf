"""A model without hidden layers, carried through a network's by units of its own.

Each activation has f(z) − f(−z) = z. So a pair of units passes any number on exactly.
"""

import numpy as np
from scipy.linalg import block_diag

from skprob._encoding.encoder import Encoder
from skprob._network.layout import count_weights, lay_out
from skprob._network.members import Members
from skprob._network.numpy_net import layers_of
from skprob._typing import Array


def with_bypass(encoder: Encoder, members: Members, additive: Members, share: Array) -> Members:
    """Wider members, whose raw outputs have this `share` (k,) of the `additive` ones'."""
    net = members.net
    split = np.kron(np.eye(len(net.varies))[:, net.varies], [1, -1])  # (outputs, units)
    hidden = tuple(net.widths[:-1] + split.shape[1])
    wider = lay_out(encoder, hidden, net.activation, net.varies, len(members))
    weights = np.zeros((len(members), count_weights(wider)), members.weights.dtype)
    for joined, own, direct in zip(weights, members.weights, additive.weights, strict=True):
        (first, *middle, last), own_biases = layers_of(net, own)
        (slopes,), (intercepts,) = layers_of(additive.net, direct)
        matrices, biases = layers_of(wider, joined)
        matrices[0][:] = np.hstack([first, slopes @ split])
        for matrix, inner in zip(matrices[1:-1], middle, strict=True):
            matrix[:] = block_diag(inner, split.T @ split)
        matrices[-1][:] = np.vstack([(1 - share) * last, share * split.T])
        for bias, inner in zip(biases, own_biases, strict=True):
            bias[: len(inner)] = inner
        biases[-1] += share * (intercepts - biases[-1])
    return Members(wider, weights)
