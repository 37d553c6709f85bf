"""Lay out a network for an encoding, and choose the weights that training does not."""

from itertools import pairwise

import numpy as np

from skprob._encoding.encoder import Encoder, Inputs
from skprob._network.numpy_net import Design, activate, layers_of
from skprob._network.records import Network
from skprob._network.signs import project
from skprob._typing import Array

MAX_WEIGHTS = 500_000_000  # in all members together
_FIRST_SCALE, _LAST_SCALE, _VOID_SCALE = 0.7, 0.1, 2.0


def lay_out(
    encoder: Encoder, hidden: tuple[int, ...], activation: int, varies: Array, n_members: int
) -> Network:
    """The network from the encoder's inputs to one raw output for each flag in `varies`."""
    centres = encoder.table_centres()
    table_rows = np.cumsum([encoder.n_dense, *map(len, centres)], dtype=np.int64)
    widths = [*map(int, hidden), len(varies)]
    sizes = [sum(widths), *(a * b for a, b in pairwise(widths))]
    total = n_members * (sum(sizes) + (int(table_rows[-1]) + encoder.n_sparse) * widths[0])
    if total > MAX_WEIGHTS:
        raise ValueError(
            f"The members would have {total:,} weights, and the limit is {MAX_WEIGHTS:,}. Use "
            "smaller hidden_layer_sizes, a smaller n_bins, or fewer columns or members."
        )
    ends = np.cumsum(sizes, dtype=np.int64)
    return Network(
        widths=np.array(widths, dtype=np.int64),
        bias_at=np.cumsum([0, *widths], dtype=np.int64),
        matrix_at=np.roll(ends, 1),
        table_rows=table_rows,
        is_ramp=np.arange(len(centres)) < len(encoder.numeric.ramped),
        centres=np.concatenate([np.zeros(encoder.n_dense), *centres]).astype(np.float32),
        n_sparse=encoder.n_sparse,
        activation=activation,
        varies=varies,
        signs=np.zeros(0, np.float32),
    )


def count_weights(net: Network) -> int:
    return int(net.matrix_at[0] + (net.table_rows[-1] + net.n_sparse) * net.widths[0])


def initial_weights(
    net: Network, inputs: Inputs, rows: Array, start: Array, rng: np.random.Generator
) -> Array:
    """Weights whose outputs lie close to `start` in every row.

    Ramps and sparse inputs begin at zero, so the network starts smooth, and each hidden unit's
    bend lies on one of the training `rows`, so none starts dead.
    """
    weights = np.zeros(count_weights(net), inputs.dense.dtype)
    matrices, biases = layers_of(net, weights)
    biases[-1][:] = start
    if len(matrices) == 1:
        return weights

    n_dense, units = net.table_rows[0], net.widths[0]
    one_hot = n_dense + np.flatnonzero(np.repeat(~net.is_ramp, np.diff(net.table_rows)))
    shares = net.centres[one_hot]
    variance = max(n_dense + np.sum(shares * (1 - shares)), 1)
    drawn = np.concatenate([np.arange(n_dense), one_hot])
    matrices[0][drawn] = rng.normal(0, _FIRST_SCALE * variance**-0.5, (len(drawn), units))
    for matrix in matrices[1:-1]:
        matrix[:] = rng.normal(0, (2 / len(matrix)) ** 0.5, matrix.shape)
    last = matrices[-1]
    last[:] = rng.normal(0, _LAST_SCALE * len(last) ** -0.5, last.shape) * net.varies
    project(net, weights)

    design = Design(net, inputs, rng.choice(rows, 128))
    z = design.times(matrices[0])
    if net.n_sparse:  # With sparse inputs alone, every bend would lie at zero.
        z += rng.normal(0, 0.5, z.shape)
    for matrix, bias in zip(matrices[1:], biases, strict=False):
        unit = np.arange(len(bias))
        bias[:] = -np.clip(z[unit % len(z), unit], -10, 10)
        z = activate(z + bias, net.activation) @ matrix
    return weights


def scatter_in_voids(
    encoder: Encoder, net: Network, inputs: Inputs, members: Array, rng: np.random.Generator
) -> None:
    """Make members differ in each untrained void, as much as its column moves their units."""
    numeric = encoder.numeric
    scale = _VOID_SCALE if len(members) > 1 else 0
    for row, j in enumerate(numeric.voided, start=encoder.n_dense - len(numeric.voided)):
        if inputs.dense[:, row].max() > np.ptp(numeric.voids[j], axis=1).max() / 4:
            continue  # A warm start has brought rows to learn from.
        for weights in members:
            first = layers_of(net, weights)[0][0]
            variance = first[j] ** 2
            if j in numeric.ramped:
                start, stop = net.table_rows[numeric.ramped.index(j) :][:2]
                variance += first[start:stop].cumsum(axis=0).var(axis=0)
            first[row] = rng.normal(0, scale * np.sqrt(variance))
