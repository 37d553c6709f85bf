"""The compiled network against a twin that expands every input and multiplies it out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from skprob._data.table import Labels, Table
from skprob._encoding.encoder import Encoder
from skprob._network.ensemble import Ensemble
from skprob._network.kernels import loop
from skprob._network.kernels.layers import new_batch
from skprob._network.kernels.optimiser import new_optimiser
from skprob._network.layout import count_weights, lay_out
from skprob._network.numpy_net import Design, differentiate, layers_of
from skprob._network.objective import Head, Objective
from skprob._network.records import ACTIVATIONS
from skprob._network.trainer import Sample, Trainer
from skprob.families import LeastSquaresFamily

ROWS = 900
FORMULAS = {
    "hardswish": lambda z: z * np.clip(z / 4 + 0.5, 0, 1),
    "relu": lambda z: np.maximum(z, 0),
    "smooth_relu": lambda z: np.select([z < -1, z < 1], [0, (z + 1) ** 2 / 4], z) - 0.25,
}


def expand(net, inputs):
    """The design matrix that the network never builds."""
    blocks = [inputs.dense]
    for j, is_ramp in enumerate(net.is_ramp):
        start, stop = net.table_rows[j : j + 2]
        position, levels = inputs.positions[:, [j]], np.arange(stop - start)
        if is_ramp:
            blocks.append(np.clip(position - levels, 0, 1) - net.centres[start:stop])
        else:
            blocks.append(
                ((position == levels) - net.centres[start:stop]) * (position < len(levels))
            )
    if net.n_sparse:
        parts = inputs.sparse_values, inputs.sparse_columns, inputs.sparse_starts
        blocks.append(sparse.csr_array(parts, (ROWS, net.n_sparse)).toarray())
    return np.hstack(blocks)


def twin(net, weights, design):
    matrices, biases = layers_of(net, weights)
    z = design @ matrices[0] + biases[0]
    for matrix, bias in zip(matrices[1:], biases[1:], strict=True):
        z = FORMULAS[ACTIVATIONS[net.activation]](z) @ matrix + bias
    return z


def labels(codes):
    return Labels("", codes, [str(level) for level in range(codes.max() + 1)])


@pytest.mark.parametrize(
    ("hidden", "activation", "n_outputs"),
    [
        ((), "hardswish", 2),
        ((7,), "hardswish", 1),
        ((41,), "hardswish", 2),
        ((48,), "hardswish", 2),
        ((64,), "relu", 1),
        ((19,), "relu", 3),
        ((9, 6), "hardswish", 6),
        ((5, 3, 8), "relu", 2),
        ((5, 2, 8), "relu", 2),
        ((41,), "smooth_relu", 2),
        ((9, 6), "smooth_relu", 3),
    ],
)
@pytest.mark.long
def test_outputs_and_gradient_agree_with_the_twin(hidden, activation, n_outputs):
    rng = np.random.default_rng(0)
    numbers = np.where(rng.random((ROWS, 3)) < 0.1, np.nan, rng.normal(size=(ROWS, 3)))
    few, many = np.append(rng.integers(4, size=ROWS - 1), 4), np.arange(ROWS) % 300
    table = Table(ROWS, numbers, [labels(few), labels(many)])
    encoder = Encoder.fit(table, 5, soften=True, whole=False)
    inputs = encoder.transform(table, np.float32)
    net = lay_out(encoder, hidden, ACTIVATIONS.index(activation), np.ones(n_outputs, bool), 1)
    assert (net.is_ramp.tolist(), net.n_sparse) == ([True, True, True, False], 300)

    weights = rng.normal(0, 0.4, count_weights(net)).astype(np.float32)
    y, shares = rng.normal(size=(ROWS, n_outputs)), rng.uniform(0.1, 3, ROWS)
    design, exact = expand(net, inputs), weights.astype(np.float64)
    expected = twin(net, exact, design)

    def loss(weights):
        return np.average(((twin(net, weights, design) - y) ** 2).sum(axis=1) / 2, weights=shares)

    steps = 1e-7 * np.eye(len(weights))[: net.matrix_at[0] + 30 * net.widths[0]]
    slopes = np.array([loss(exact + step) - loss(exact - step) for step in steps]) / 2e-7

    rows, raw = np.arange(ROWS, dtype=np.int32), np.empty(y.shape)
    loop.predict_raw(net, weights, inputs, rows, raw)
    assert_allclose(raw, expected, atol=2e-5)
    assert_allclose(Ensemble(net, weights[None]).raw(inputs)[0], expected, atol=1e-6)

    _, pull_back = differentiate(net, exact, Design(net, inputs))
    in_numpy = pull_back((expected - y) * shares[:, None] / shares.sum())
    assert_allclose(in_numpy[: len(slopes)], slopes, atol=1e-6)

    # After one step on all the rows, with no clipping, Adam's momentum is a tenth of the gradient.
    stage = LeastSquaresFamily.kernel, np.zeros(0)
    heads = [Head([stage], slice(k, k + 1), y[:, [k]], np.zeros((2, 1))) for k in range(n_outputs)]
    state = new_optimiser(net, weights, alpha=0)
    state.running_norm[:] = 1e9
    trainer = Trainer(net, state, Sample(inputs, Objective.of(heads, shares), rows), ROWS, rng)
    list(trainer.train(range(1), lambda steps: 0.0 * steps, np.zeros(n_outputs)))
    assert_allclose(10 * state.momentum, in_numpy, atol=2e-5)


def test_the_end_of_the_last_ramp_reads_nothing_that_the_room_held_before(monkeypatch):
    def spoilt_batch(net, size):
        batch = new_batch(net, size)
        batch.lookups.stack[:] = np.nan
        return batch

    monkeypatch.setattr(loop, "new_batch", spoilt_batch)
    rng = np.random.default_rng(0)
    table = Table(ROWS, rng.integers(9, size=(ROWS, 2)).astype(float), [])
    encoder = Encoder.fit(table, 5, soften=True, whole=False)
    inputs, net = encoder.transform(table, np.float32), lay_out(encoder, (), 0, np.ones(1, bool), 1)
    assert inputs.positions[:, -1].max() == np.diff(net.table_rows)[-1]
    weights, raw = rng.standard_normal(count_weights(net), np.float32), np.empty((ROWS, 1))
    loop.predict_raw(net, weights, inputs, np.arange(ROWS, dtype=np.int32), raw)
    assert_allclose(raw, twin(net, weights, expand(net, inputs)), atol=2e-5)
