"""Prediction's compiled twin gives what NumPy gives, and serves only many rows."""

import sys

import numpy as np
import pytest
from numba import config
from numpy.testing import assert_allclose, assert_array_equal

from skprob._data.table import Labels, Table
from skprob._encoding.encoder import Encoder
from skprob._network.ensemble import FEWEST_COMPILED, Ensemble
from skprob._network.layout import count_weights, lay_out
from skprob._network.numpy_net import Design, differentiate
from skprob._network.records import HARDSWISH, RELU, SMOOTH_RELU

ROWS = FEWEST_COMPILED + 1


def network(hidden, kind):
    """Ramps, ties and gaps; a table with an unknown level; and a sparse column."""
    rng = np.random.default_rng(0)
    numbers = np.where(rng.random((ROWS, 3)) < 0.1, np.nan, rng.normal(size=(ROWS, 3)))
    numbers[:, 2] = np.maximum(numbers[:, 2], 0)
    codes = np.append(rng.integers(4, size=ROWS - 1), 4), np.arange(ROWS) % 300
    table = Table(ROWS, numbers, [Labels("", c, list(map(str, range(300)))) for c in codes])
    encoder = Encoder.fit(table, 5, soften=True, whole=False)
    net = lay_out(encoder, hidden, kind, np.ones(2, bool), 3)
    return net, rng.normal(0, 0.3, (3, count_weights(net))), encoder.transform(table, np.float64)


@pytest.mark.parametrize(
    ("hidden", "kind"),
    [
        ((), RELU),
        ((7,), RELU),
        ((128,), HARDSWISH),
        ((41, 64), HARDSWISH),
        ((9, 70, 3), SMOOTH_RELU),
    ],
)
def test_outputs_depend_on_neither_the_form_nor_the_other_rows(hidden, kind):
    net, weights, inputs = network(hidden, kind)
    expected = np.stack([differentiate(net, own, Design(net, inputs))[0] for own in weights])
    members, shuffled = Ensemble(net, weights), np.random.default_rng(2).permutation(ROWS)
    assert_allclose(members.raw(inputs), expected, rtol=0, atol=1e-12)
    for rows in np.array([ROWS - 1]), shuffled[:0], shuffled[:5], shuffled[:600], shuffled:
        assert_allclose(members.raw(inputs, rows), expected[:, rows], rtol=0, atol=1e-12)
    assert bool(members._twin) == bool(hidden and not config.DISABLE_JIT)


def test_a_call_gives_the_same_bits_whatever_came_before():
    net, weights, inputs = network((41, 64), HARDSWISH)
    members, few = Ensemble(net, weights), np.arange(FEWEST_COMPILED - 1)
    before = members.raw(inputs, few)
    assert "_twin" not in vars(members)
    assert_array_equal(members.raw(inputs), Ensemble(net, weights).raw(inputs))
    assert_array_equal(members.raw(inputs, few), before)


def test_without_numba_numpy_serves_any_batch(monkeypatch):
    net, weights, inputs = network((7,), RELU)
    expected = Ensemble(net, weights).raw(inputs)
    monkeypatch.setitem(sys.modules, "numba", None)
    assert_allclose(Ensemble(net, weights).raw(inputs), expected, rtol=0, atol=1e-12)
