"""The compiled optimiser against AdamW (Loshchilov and Hutter, 2019) and SciPy's matrix roots."""

import sys
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import fractional_matrix_power

from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._network.kernels.optimiser import new_optimiser
from skprob._network.layout import count_weights, lay_out
from skprob._network.numpy_net import layers_of
from skprob._network.objective import Head, Objective
from skprob._network.records import HARDSWISH
from skprob._network.trainer import Sample, Trainer
from skprob.families import LeastSquaresFamily


@pytest.fixture
def trainer():
    return trainer_for((45, 7), whitens=False)


def trainer_for(hidden, whitens):
    rng = np.random.default_rng(0)
    table = Table(50, rng.normal(size=(50, 3)), [])
    encoder = Encoder.fit(table, 4, soften=True, whole=False)
    net = lay_out(encoder, hidden, HARDSWISH, np.ones(1, bool), 1)
    stages = [(LeastSquaresFamily.kernel, np.zeros(0))]
    head = Head(stages, slice(0, 1), rng.normal(size=(50, 1)), np.zeros((2, 1)))
    inputs, rows = encoder.transform(table, np.float32), np.arange(50, dtype=np.int32)
    state = new_optimiser(net, rng.normal(0, 0.3, count_weights(net)), 0, whitens=whitens)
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


def cosine(a, b):
    return np.sum(a * b) / np.linalg.norm(a) / np.linalg.norm(b)


def inverse_root(moments):
    """Damped, so that no direction is raised over 64 times as much as another."""
    damping = np.trace(moments) / 64**2 * np.eye(len(moments))
    return fractional_matrix_power(moments + damping, -0.5)


@pytest.mark.parametrize("hidden", [(48, 32), (45, 7), (5, 33)])
def test_a_whitened_step_has_shampoos_direction_and_follows_adams_length(hidden):
    trainer = trainer_for(hidden, whitens=True)
    weights, gradient = (layers_of(trainer.net, each)[0][1] for each in trainer.state[:3:2])
    momentum = variance = left = right = 0
    for number in range(1, 150):
        before = weights.astype(float)
        step(trainer, number)
        g, moved = gradient.astype(float), before - weights
        momentum, variance = 0.9 * momentum + 0.1 * g, 0.99 * variance + 0.01 * (g**2 + 1e-16)
        if number % 8 == 0:
            left, right = left + g @ g.T, right + g.T @ g
        if number % 128 == 16:
            roots, left, right = (inverse_root(left), inverse_root(right)), left / 2, right / 2
        if number < 16:
            assert not moved.any()
            continue
        adam = 0.01 * momentum / (1 - 0.9**number) / np.sqrt(variance / (1 - 0.99**number))
        assert np.linalg.norm(moved) == pytest.approx(1.4 * np.linalg.norm(adam), rel=0.01)
        assert cosine(moved, roots[0] @ (0.9 * momentum + 0.1 * g) @ roots[1]) > 0.98
    assert cosine(moved, adam) < 0.9


def test_a_whitened_layer_with_no_gradient_stays_where_it_is():
    trainer = trainer_for((48, 32), whitens=True)
    trainer.net.varies[:] = False
    weights = layers_of(trainer.net, trainer.state.weights)[0][1]
    before = weights.copy()
    for number in range(1, 150):
        step(trainer, number)
    assert_allclose(weights, before, atol=1e-9)


def test_the_lasso_is_a_soft_threshold_on_the_first_layer_alone(trainer):
    free = deepcopy(trainer.state)
    shuffle, net = deepcopy(trainer.shuffle), trainer.net
    trainer.state = pruned = trainer.state._replace(lasso=10.0)
    step(trainer, 1)
    trainer.state, trainer.shuffle = free, shuffle
    step(trainer, 1)
    later = slice(net.matrix_at[0])
    assert_array_equal(pruned.weights[later], free.weights[later])
    sizes = 0.01 * free.rates[3:] * free.gains[:, 0]  # At step 1, Adam's corrections cancel.
    cuts, first = 10 * sizes.repeat(np.diff(free.segments[3:])), free.weights[later.stop :]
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
