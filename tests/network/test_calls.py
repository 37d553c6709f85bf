"""Calls from compiled code to helpers, to parts and to kernels."""

import math

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skprob._jit import jitable
from skprob._jit.calls import part
from skprob._network.objective import Head, Objective
from skprob.families import bounded, kernel


def test_a_helper_takes_keywords_in_a_users_own_compiled_code():
    by_name = numba.njit(lambda x: bounded(x, upper=2.0, lower=-1.0))
    assert by_name(5.0) == pytest.approx(bounded(5.0, -1.0, 2.0))


@jitable
def doubled(x):
    return 2 * x


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="Only machine code needs linking.")
def test_a_part_is_compiled_when_it_is_linked_and_not_when_its_caller_is():
    @part(numba.float64[::1], wrapped=False)
    def double(x):
        x[0] = doubled(x[0])

    caller, x = numba.njit(lambda x: double(x)), np.ones(1)
    with pytest.raises(RuntimeError, match="double is not linked"):
        caller(x)
    double.link()
    caller(x)
    assert_array_equal(x, 2)
    with pytest.raises(TypeError, match="Only compiled code"):
        double(x)


@kernel
def refusing(raw, y, options, nll, grad, scratch):
    if math.isnan(y[0, 0]):
        raise ValueError("y is missing")


def test_a_kernels_error_reaches_python():
    y = np.full((1, 1), np.nan)
    head = Head([(refusing, np.zeros(0))], slice(0, 1), y, np.zeros((2, 1)))
    objective = Objective.of([head], np.ones(1))
    with pytest.raises(ValueError, match="y is missing"):
        objective.score(np.zeros((1, 1)), y)
