"""The shortcuts in encoding numbers agree with the definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._encoding.extent import Extent

rng = np.random.default_rng(0)
X = np.column_stack([rng.normal(size=999), rng.lognormal(0, 3, 999), rng.poisson(1, 999)])
X[::7, 0], X[0, 1] = np.nan, 1e9
X = X.astype(np.float32)


def table(numbers):
    return Table(len(numbers), numbers, [])


def encoder_of(numbers):
    return Encoder.fit(table(numbers), 16, soften=True, whole=False)


def test_dense_inputs_are_standardised_alike_from_any_float():
    single, double = (encoder_of(x).transform(table(x), np.float64) for x in (X, X.astype(float)))
    assert_array_equal(single.dense, double.dense)
    assert_allclose(single.dense.mean(axis=0), 0, atol=1e-12)
    assert_allclose(single.dense[:, :3].std(axis=0), 1, rtol=1e-12)


@pytest.mark.parametrize("n_rows", [1, 20, len(X)])
def test_positions_interpolate_the_knots(n_rows):
    encoder, rows = encoder_of(X), table(2 * X[:n_rows] - 1)
    pairs = zip(encoder.numeric.filled(rows), encoder.numeric.knots, strict=True)
    expected = [np.interp(u, knots, range(len(knots))) for u, knots in pairs]
    assert_allclose(encoder.transform(rows, np.float64).positions.T, expected, rtol=0, atol=1e-13)


def test_a_row_beyond_even_a_wild_value_is_an_outsider():
    encoder = encoder_of(X)
    extent = Extent.of(encoder.numeric, table(X), table(X), np.ones(3, bool))
    rows = np.array([[0, 1, 1], [np.nan, 1, 0], [0, 1.5e9, 1], [0, 1, -0.01], [9, 1, 1]])
    dense = encoder.transform(table(rows), np.float64).dense
    assert_array_equal(extent.is_outside(extent.box(encoder.numeric), dense), [0, 0, 1, 1, 1])


@pytest.mark.parametrize("n_wild", [0, 1, 20])
def test_softening_spares_a_columns_own_tail_but_not_wild_values(n_wild):
    x = np.random.default_rng(0).gamma(3, size=(1_000, 1))
    x[:n_wild] = 9_999
    tame = np.sort(x[n_wild:], axis=0)
    rows = table(np.vstack([tame, [[1e12]]]))
    *inputs, wild = encoder_of(x).transform(rows, np.float64).dense[:, 0]
    assert wild < 15
    line = np.polyfit(tame[:, 0], inputs, 1)
    assert_allclose(np.polyval(line, tame[:, 0]), inputs, atol=1e-12)


def test_a_long_tail_is_logarithmic_up_to_a_leap():
    x = np.concatenate([np.linspace(-1, 1, 990), 2.0 ** np.arange(2, 12), [1e9]])[:, None]
    rows = table(np.array([[2.0**9], [2.0**10], [2.0**11], [1e9], [1e12]]))
    *tail, code, beyond = encoder_of(x).numeric.filled(rows)[0]
    assert_allclose(np.diff(tail), 3 * np.log(2), rtol=0.01)
    assert tail[-1] < code <= beyond <= tail[-1] + 2
    mirrored = encoder_of(-x).numeric.filled(table(-rows.numbers))[0]
    assert_allclose(mirrored, -np.array([*tail, code, beyond]), rtol=0.01)


def test_a_code_far_from_every_row_starts_no_tail():
    x = np.random.default_rng(0).normal(100, 25, (1_000, 1))
    x[:5] = 999
    numeric = encoder_of(x).numeric
    assert numeric.highest == numeric.high < 4
