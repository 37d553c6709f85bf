"""Strips, and the products made of them, against NumPy."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skprob._jit.strips import if_above, inverse_root, strips, sum_of, zeros
from skprob._jit.vectors import WIDTH
from skprob._network.kernels.bands import BAND
from skprob._network.kernels.products import PANEL_ROWS, multiply


@numba.njit
def rewrite(x, start, stop):
    total = zeros()
    for s in strips(start, stop):
        total += x[s]
        x[s] = if_above(x[s], 0.5, 3 * inverse_root(abs(x[s]) + 1), 2 - x[s] * x[s])
    return sum_of(total)


@numba.njit
def both_products(a, b, b_transposed, a_transposed, panel, out):
    multiply(a, b, False, panel, out[0])
    multiply(a_transposed.T, b, False, panel, out[1])
    multiply(a, b_transposed, True, panel, out[2])


@pytest.mark.parametrize("size", [0, 1, WIDTH // 2, WIDTH - 1, WIDTH, WIDTH + 1, 3 * WIDTH + 5])
def test_strips_work_on_their_range_and_on_nothing_beside_it(size):
    inside = np.random.default_rng(size).standard_normal(size, np.float32)
    x = np.pad(inside, (3, WIDTH), constant_values=1e30)
    assert rewrite(x, 3, 3 + size) == pytest.approx(inside.sum(), abs=1e-5)
    expected = np.where(inside > 0.5, 3 / np.sqrt(abs(inside) + 1), 2 - inside**2)
    assert_allclose(x[3:-WIDTH], expected, atol=2e-6)
    assert_array_equal(np.append(x[:3], x[-WIDTH:]), np.float32(1e30))


@pytest.mark.parametrize("rows", [1, 6, 13])
@pytest.mark.parametrize("depth", [0, 1, WIDTH + 3, PANEL_ROWS, 2 * PANEL_ROWS + 3])
@pytest.mark.parametrize("columns", [1, WIDTH // 2 + 1, WIDTH, BAND, 2 * WIDTH + 7])
def test_products_are_numpys_whatever_the_room_held_before(rows, depth, columns):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(shape, np.float32) for shape in [(rows, depth), (depth, columns)])
    panel = np.full((PANEL_ROWS, WIDTH), np.nan, np.float32)
    out = np.full((3, rows, columns), np.nan, np.float32)
    multiply.link()
    both_products(a, b, b.T.copy(), a.T.copy(), panel, out)
    assert_allclose(out, [a.astype(float) @ b] * 3, atol=2e-4)


@pytest.mark.parametrize("columns", [WIDTH, BAND])
def test_a_product_leaves_out_the_rows_of_b_that_a_has_no_columns_for(columns):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(shape, np.float32) for shape in [(7, 5), (9, columns)])
    panel, out = np.empty((PANEL_ROWS, WIDTH), np.float32), np.empty((3, 7, columns), np.float32)
    multiply.link()
    both_products(a, b, b.T.copy(), a.T.copy(), panel, out)
    assert_allclose(out, [a.astype(float) @ b[:5]] * 3, atol=1e-5)


def test_other_compiled_code_keeps_its_meaning():
    def arithmetic(x, k):
        x[0] = abs(x[1] - x[2]) * x[k] + k
        return x[:2] * np.float32(2), k * k - k

    compiled, plain = numba.njit(arithmetic), arithmetic
    for dtype in (np.float32, np.int64):
        assert_array_equal(
            *(np.append(*f(np.arange(4, dtype=dtype), -1)) for f in (compiled, plain))
        )
