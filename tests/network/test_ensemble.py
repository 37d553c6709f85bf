"""Prediction's compiled step gives what NumPy gives, and is brought in only when it pays."""

import platform
import sys

import numpy as np
import pytest
from numba import config
from numpy.testing import assert_allclose, assert_array_equal

from skprob._data.table import Labels, Table
from skprob._encoding.encoder import Encoder
from skprob._network import ensemble
from skprob._network.ensemble import Chooser, Ensemble, hidden_in_numpy
from skprob._network.kernels import prediction
from skprob._network.layout import count_weights, lay_out
from skprob._network.records import HARDSWISH, RELU, SMOOTH_RELU

ROWS = 900
# On other processors, SciPy's own loop may fuse a product with a sum.
ROUNDING = 0 if platform.machine() in ("x86_64", "AMD64") else 1e-12


def encoded():
    """Ramps, ties and gaps; a table with an unknown level; and a sparse column."""
    rng = np.random.default_rng(0)
    numbers = np.where(rng.random((ROWS, 3)) < 0.1, np.nan, rng.normal(size=(ROWS, 3)))
    numbers[:, 2] = np.maximum(numbers[:, 2], 0)
    codes = np.append(rng.integers(4, size=ROWS - 1), 4), np.arange(ROWS) % 300
    table = Table(ROWS, numbers, [Labels("", c, list(map(str, range(300)))) for c in codes])
    encoder = Encoder.fit(table, 5, soften=True, whole=False)
    return encoder, encoder.transform(table, np.float64)


@pytest.mark.parametrize(
    ("hidden", "kind"),
    [((), RELU), ((7,), RELU), ((128,), HARDSWISH), ((41, 64), HARDSWISH), ((41,), SMOOTH_RELU)],
)
def test_outputs_depend_on_neither_the_form_nor_the_other_rows(hidden, kind, monkeypatch):
    encoder, inputs = encoded()
    net, rng = lay_out(encoder, hidden, kind, np.ones(2, bool), 3), np.random.default_rng(1)
    members = Ensemble(net, rng.normal(0, 0.4, (3, count_weights(net))).astype(np.float32))

    def raw(form, rows=None):
        monkeypatch.setattr(ensemble._chooser, "choose", lambda *_: form)
        return members.raw(inputs, rows)

    expected = raw(hidden_in_numpy)
    assert_allclose(raw(prediction.hidden), expected, rtol=0, atol=ROUNDING)
    for rows in np.array([ROWS - 1]), rng.permutation(ROWS)[:100]:
        assert_allclose(raw(prediction.hidden, rows), expected[:, rows], rtol=0, atol=1e-12)
    assert_array_equal(raw(hidden_in_numpy, np.arange(0)).shape, (3, 0, 2))


def test_only_much_work_in_large_batches_brings_in_the_compiler():
    chooser = Chooser()
    assert {chooser.choose(99, 10**9) for _ in range(100)} == {hidden_in_numpy}
    assert chooser.choose(1_000, 10**4) is hidden_in_numpy
    expected = hidden_in_numpy if config.DISABLE_JIT else prediction.hidden
    assert [chooser.choose(1_000, 10**4) for _ in range(100)][-1] is expected
    assert chooser.choose(1, 1) is expected


def test_without_numba_numpy_serves_any_batch(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    assert Chooser().choose(10**7, 10**4) is hidden_in_numpy
