"""The information measures on arrays of probabilities, against SciPy and scikit-learn."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import log_loss

from skprob.information import binary_cross_entropy, cross_entropy, entropy, kl_divergence
from tests.random_distributions import Draw

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("base", [None, 2, 10])
def test_arrays_agree_with_scipy(base):
    p, q = np.random.default_rng(0).dirichlet(np.ones(6), (2, 4, 5))
    p[0, 0] = [0, 0.5, 0.5, 0, 0, 0]
    assert_allclose(entropy(p, base), stats.entropy(p, base=base, axis=-1))
    assert_allclose(kl_divergence(p, q, base), stats.entropy(p, q, base=base, axis=-1))
    assert_allclose(cross_entropy(p, q, base), -(p * np.log(q)).sum(-1) / np.log(base or np.e))
    assert_allclose(entropy(p.astype(np.float32), base), entropy(p, base), rtol=1e-6)


def test_one_hot_rows_give_the_log_loss():
    q = Draw(0, 40).simplex(3)
    y = np.arange(40) % 3
    losses = cross_entropy(np.eye(3)[y], q)
    assert_allclose(losses, -np.log(q[np.arange(40), y]))
    assert_allclose(losses.mean(), log_loss(y, q))
    assert_allclose(binary_cross_entropy(y == 1, q[:, 1]).mean(), log_loss(y == 1, q[:, 1]))


def test_uniform_has_the_greatest_entropy():
    assert_allclose(entropy(np.full(7, 1 / 7)), np.log(7))
    assert np.all(entropy(Draw(0, 500).simplex(7)) < np.log(7))


def test_zeros_in_arrays():
    assert entropy([1, 0]) == 0
    assert kl_divergence([1, 0], [1, 0]) == 0
    assert cross_entropy([0.5, 0.5], [1, 0]) == np.inf
    assert_array_equal(binary_cross_entropy([0, 1, 0, 1], [0, 1, 1, 0]), [0, 0, np.inf, np.inf])
    assert_allclose(binary_cross_entropy(0, 1e-30), 1e-30)


def test_frames_match_by_column():
    p = pd.DataFrame({"a": [0.9], "b": [0.1]})
    assert kl_divergence(p, p[["b", "a"]]) == 0


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0.5, 0.6], "sum to 1"),
        ([], "sum to 1"),
        ([3, 4], "between 0 and 1"),
        ([-0.5, 1, 0.5], "between 0 and 1"),
        ([np.nan, 1], "between 0 and 1"),
        (["a", "b"], "as numbers"),
    ],
)
def test_arrays_that_are_not_probabilities_are_refused(values, message):
    with pytest.raises(ValueError, match=f"p must.*{message}"):
        entropy(values)
    with pytest.raises(ValueError, match=f"q must.*{message}"):
        cross_entropy([0.5, 0.5], values)


def test_bad_outcomes_and_bases_are_refused():
    with pytest.raises(ValueError, match="y must hold probabilities"):
        binary_cross_entropy([-1, 1], 0.5)
    for base in 1, 0, -2, "bits":
        with pytest.raises(ValueError, match="base must be"):
            entropy([0.5, 0.5], base)


def shares(text):
    return pd.Series(list(text)).value_counts(normalize=True)


@pytest.mark.parametrize(
    ("p", "q", "in_order"),
    [
        (shares("aaaaaabbbc"), shares("abbbcccccc"), ([6, 3, 1], [1, 3, 6])),
        (shares("aab"), shares("abbccc"), ([2, 1, 0], [1, 2, 3])),
        (shares("aab"), shares("acc"), ([2, 1, 0], [1, 0, 2])),
        (shares("aab").to_frame().T, shares("abb"), ([2, 1], [1, 2])),
        (pl.DataFrame({"a": 0.2, "b": 0.8}), pl.DataFrame({"b": 0.6, "a": 0.4}), ([1, 4], [2, 3])),
        (shares("aab"), shares("cccd"), ([2, 1], [3, 1])),
        (pd.Series([0.2, 0.8]), pd.Series([0.4, 0.6], [1, 2]), ([1, 4], [2, 3])),
    ],
)
def test_classes_are_matched_by_any_names_that_they_share(p, q, in_order):
    assert_allclose(kl_divergence(p, q), stats.entropy(*in_order))
