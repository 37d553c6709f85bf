"""The compiled optimiser against AdamW as Loshchilov and Hutter (2019) write it."""

import sys
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._network.kernels.optimiser import new_optimiser
from skprob._network.layout import count_weights, lay_out
from skprob._network.objective import Head, Objective
from skprob._network.records import HARDSWISH
from skprob._network.trainer import Sample, Trainer
from skprob.families import LeastSquaresFamily


@pytest.fixture
def trainer():
    rng = np.random.default_rng(0)
    table = Table(50, rng.normal(size=(50, 3)), [])
    encoder = Encoder.fit(table, 4, soften=True, whole=False)
    net = lay_out(encoder, (45, 7), HARDSWISH, np.ones(1, bool), 1)
    stages = [(LeastSquaresFamily.kernel, np.zeros(0))]
    head = Head(stages, slice(0, 1), rng.normal(size=(50, 1)), np.zeros((2, 1)))
    inputs, rows = encoder.transform(table, np.float32), np.arange(50, dtype=np.int32)
    state = new_optimiser(net, rng.normal(0, 0.3, count_weights(net)), alpha=0)
    return Trainer(net, state, Sample(inputs, Objective.of([head], np.ones(50)), rows), 10, rng)


def step(trainer, number):
    list(trainer.train(range(number - 1, number), lambda steps: 0.01 + 0 * steps, np.zeros(1)))


def test_weights_without_a_gain_follow_adam(trainer):
    state, plain = trainer.state, slice(trainer.net.matrix_at[0])
    weights, momentum, variance = state.weights[plain].astype(float), 0, 0
    for number in range(1, 20):
        step(trainer, number)
        gradient = state.gradient[plain].astype(float)
        momentum = 0.9 * momentum + 0.1 * gradient
        variance = 0.99 * variance + 0.01 * (gradient**2 + 1e-16)
        weights -= 0.01 * momentum / (1 - 0.9**number) / np.sqrt(variance / (1 - 0.99**number))
    assert_allclose(state.weights[plain], weights, atol=2e-6)


def test_the_lasso_is_a_soft_threshold_on_the_first_layer_alone(trainer):
    free = deepcopy(trainer.state)
    shuffle, net = deepcopy(trainer.shuffle), trainer.net
    trainer.state = pruned = trainer.state._replace(lasso=10.0)
    step(trainer, 1)
    trainer.state, trainer.shuffle = free, shuffle
    step(trainer, 1)
    later = slice(net.matrix_at[0])
    assert_array_equal(pruned.weights[later], free.weights[later])
    sizes = 0.01 * free.rates[2:-1] * free.gains[:, 0]  # At step 1, Adam's corrections cancel.
    cuts, first = 10 * sizes.repeat(np.diff(free.segments[2:])), free.weights[later.stop :]
    expected = np.sign(first) * np.maximum(np.abs(first) - cuts, 0)
    assert_allclose(pruned.weights[later.stop :], expected, atol=1e-6)
    assert 0.05 < np.mean(expected == 0) < 0.5


def test_a_step_holds_on_to_no_array(trainer):
    """Compiled helpers count no references, so one that they were handed would never be freed."""
    arrays = [*trainer.state[:5], *trainer.inputs, trainer.net.centres]
    step(trainer, 1)
    before = [sys.getrefcount(array) for array in arrays]
    step(trainer, 2)
    assert [sys.getrefcount(array) for array in arrays] == before
