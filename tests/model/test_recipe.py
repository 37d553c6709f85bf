"""Each part of the training recipe has a test that fails without it.

Voids are in `tests/estimators/test_training.py`, the pull on a Student-t's df in
`tests/families/test_training.py`, the variants in `test_race.py`, `test_contrasts.py` and
`test_screening.py`, retraining in `test_retraining.py`, the room left for large values in
`test_totals.py`, the matching of a mean in `test_segments.py`, the sparse inputs that stand out in
`test_standouts.py`, columns' tails and pockets in `test_few_rows_apart.py`, their differences in
`test_differences.py`, codes in `test_codes.py`, days of the month in `test_calendar.py`, and y's
unit in `test_precision_weights.py`.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from scipy import sparse, stats

from skprob import DistributionRegressor, GaussianNLLRegressor, HeteroscedasticRegressor
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._model.variants import Variants
from skprob._network.ensemble import Ensemble
from skprob._network.kernels.optimiser import new_optimiser
from skprob._network.layout import initial_weights, lay_out
from skprob._network.numpy_net import Design, layers_of
from skprob._network.objective import Head, Objective
from skprob._network.records import RELU
from skprob._network.schedule import Schedule
from skprob._network.trainer import Sample, Trainer
from skprob.families import LeastSquaresFamily, NormalFamily, SinhArcsinhFamily
from tests.robustness.helpers import nll

rng = np.random.default_rng(0)
X, NOISE = rng.normal(size=(400, 6)), rng.normal(size=400)


def trainer_for(y, X=X, alpha=0.2, start=0.0, n_bins=0):
    table, rng = Table(len(X), X, []), np.random.default_rng(0)
    encoder = Encoder.fit(table, n_bins, soften=True, whole=False)
    net = lay_out(encoder, (16,), RELU, np.ones(1, bool), 1)
    head = Head(
        [(LeastSquaresFamily.kernel, np.zeros(0))], slice(0, 1), y[:, None], np.zeros((2, 1))
    )
    sample = Sample.of(encoder.transform(table, np.float32), Objective.of([head], np.ones(len(y))))
    weights = initial_weights(net, sample.inputs, sample.rows, np.array([start]), rng)
    return Trainer(net, new_optimiser(net, weights, alpha), sample, 16, rng), sample


def train(trainer, n_steps, rate=0.02):
    list(trainer.train(range(n_steps), lambda steps: rate + 0 * steps, np.zeros(1)))
    return trainer.state


def test_the_first_weights_are_smooth_alive_and_near_the_fit_that_ignores_x():
    trainer, sample = trainer_for(NOISE, X=np.exp(X), start=7.0, n_bins=8)
    net, weights = trainer.net, trainer.state.weights
    matrices, biases = layers_of(net, weights)
    z = Design(net, sample.inputs).times(matrices[0]) + biases[0]
    assert not matrices[0][net.table_rows[0] :].any()
    assert np.abs(z).min(axis=0).max() < 1e-5  # Each unit bends at a row.
    raw = Ensemble(net, weights[None]).raw(sample.inputs)
    np.testing.assert_allclose(raw, 7, atol=0.5)


def test_the_step_size_warms_up_and_falls_to_zero():
    rates = Schedule("adam", 1_000, 32, 0.02, 0.2).rates(np.arange(1_000))
    assert 45 <= rates.argmax() <= 50
    assert rates[[0, 500, 999]] == pytest.approx([0.0004, 0.01, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("n", "epochs"), [(1_000, 2_400 * 32 / 1_000), (16_000, 4_800 * 128 / 16_000)]
)
def test_a_longer_table_gets_more_and_larger_steps_but_fewer_epochs(n, epochs):
    x = np.linspace(0, 1, n)
    model = GaussianNLLRegressor(hidden_layer_sizes=(), n_members=1, early_stopping=False)
    assert model.fit(x[:, None], x).n_iter_ == pytest.approx(epochs, rel=0.03)


def test_the_average_of_the_weights_beats_the_last_ones():
    trainer, sample = trainer_for(X[:, 0] + NOISE)
    state = train(trainer, 1_500, rate=0.1)
    last, average = (trainer.score(w, sample).criterion for w in (state.weights, state.average))
    assert average < last - 0.02


def test_gains_silence_useless_features():
    gains = train(trainer_for(2 * X[:, 0] + 0.3 * NOISE)[0], 2_000).gains[:, 0]
    assert gains[0] > 3 * gains[1:].max()


def test_a_straight_effect_stays_straight_along_a_tail():
    rng = np.random.default_rng(0)
    amounts = rng.gamma(2, size=(2_000, 4))
    total = amounts.sum(axis=1)
    model = HeteroscedasticRegressor(random_state=0)
    model.fit(amounts[:1_000], rng.normal(total[:1_000], 0.05))
    assert np.sqrt(np.mean((model.predict(amounts[1_000:]) - total[1_000:]) ** 2)) < 0.05


def test_a_wide_table_starts_with_small_gains():
    wide = np.random.default_rng(0).normal(size=(400, 1_024))
    assert trainer_for(NOISE, X=wide)[0].state.gains[:, 0] == pytest.approx(1 / 8, rel=0.05)


def test_decay_shrinks_weights_and_yields_to_a_large_gradient():
    def shrinkage(running_norm):
        weights = []
        for alpha in (0, 1):
            trainer, _ = trainer_for(running_norm * NOISE, alpha=alpha)
            trainer.state.running_norm[:] = running_norm
            weights.append(layers_of(trainer.net, train(trainer, 1).weights)[0][1].copy())
        return np.abs(weights[0] - weights[1]).sum()

    assert shrinkage(1.0) > 5 * shrinkage(10.0) > 0


def test_clipping_keeps_one_wild_row_from_stalling_training():
    y = X[:, 0].copy()
    y[0] = 1e6
    trainer, sample = trainer_for(y)
    clean = sample._replace(rows=sample.rows[1:].copy())
    loss = trainer.score(train(trainer, 600).average, clean).losses[0]
    assert loss + stats.norm.logpdf(0) < 0.05  # half the squared error, against 0.5 at the start


def test_on_pure_noise_training_stops_early_and_keeps_the_fit_that_ignores_x():
    model = HeteroscedasticRegressor(random_state=0).fit(X, NOISE)
    assert model.predict(X).std() < 0.01
    assert model.n_iter_ < 0.25 * 2_400 / 10


class Unwidened(NormalFamily):
    widening: ClassVar = {}


class Unweighted(NormalFamily):
    _steering = ()


class Unpulled(SinhArcsinhFamily):
    _steering = NormalFamily._steering


def fit(family, X, y, **params):
    return DistributionRegressor(family, random_state=0, **params).fit(X, y)


def loss_on_rare_columns(family, n, d, noise, seed):
    """One member's test NLL, where each of n rows has ten of d columns."""
    rng = np.random.default_rng(seed)
    cells = rng.integers(d, size=20 * n)
    X = sparse.csr_array((np.ones(20 * n), cells, np.arange(0, 20 * n + 1, 10)))
    y = rng.normal(X @ rng.normal(size=d) / 10**0.5, noise)
    return nll(fit(family, X[:n], y[:n], n_members=1), X[n:], y[n:])


def test_widening_lets_a_network_go_on_learning_once_it_is_too_sure():
    widened, plain = (
        loss_on_rare_columns(family, 3_000, 1_500, 0.1, 0)
        for family in (NormalFamily(), Unwidened())
    )
    assert widened < plain - 0.1


def test_checks_at_the_ends_of_epochs_suit_rare_columns(monkeypatch):
    def loss():
        return np.mean([loss_on_rare_columns("normal", 10_000, 2_000, 0.5, s) for s in range(3)])

    at_ends, checks = loss(), Schedule.checks
    monkeypatch.setattr(Schedule, "checks", lambda self: checks(replace(self, steps_an_epoch=1)))
    assert at_ends < loss() - 0.003


def test_whitened_steps_fit_a_clean_target_more_closely(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (4_000, 4))
    y = rng.normal(np.sin(4 * X[:, 0] * X[:, 1]) + np.cos(3 * X[:, 2]) * X[:, 3], 0.003)

    def loss():
        return nll(fit("normal", X[:2_000], y[:2_000], n_members=2), X[2_000:], y[2_000:])

    whitened = loss()
    monkeypatch.setattr(Variants, "_may_whiten", False)
    assert whitened < loss() - 0.1


def test_beta_weighting_fits_hard_rows_that_plain_nll_calls_noise():
    x = np.random.default_rng(0).uniform(-1, 1, (1_000, 1))
    y = np.where(x[:, 0] > 0, np.sin(15 * x[:, 0]), 0) + 0.001 * np.resize(NOISE, 1_000)
    models = (fit(f, x, y, n_members=1, n_bins=0) for f in (NormalFamily(), Unweighted()))
    weighted, plain = (model.score(x, y) for model in models)
    assert weighted > plain + 0.1


def test_the_pull_to_the_normal_keeps_a_flexible_tail_from_growing_light():
    y = X[:, 0] + np.random.default_rng(0).uniform(-1, 1, 400)
    models = (fit(f, X, y, n_members=1) for f in (SinhArcsinhFamily(), Unpulled()))
    pulled, free = (np.median(model.predict_dist(X).tailweight) for model in models)
    assert pulled > 0.8 > free
