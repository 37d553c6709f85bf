"""Truncated distributions against SciPy's. The contract suites cover the rest."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from skprob import distributions as sd
from tests.distributions.cases import ON_A_LINE

LEVELS = np.array([1e-4, 0.2, 0.5, 0.97])[:, None]


def test_a_normal_agrees_with_scipy_even_where_its_mass_underflows():
    lower, upper = np.array([[-1, 2], [8, np.inf], [50, 51], [-np.inf, -60], [0.3, 0.301]]).T
    dist, reference = sd.Normal(0, 1).truncate(lower, upper), stats.truncnorm(lower, upper)
    y = reference.ppf(LEVELS)
    assert_allclose(dist.ppf(LEVELS), y, rtol=1e-10)
    for method in "logpdf", "cdf", "sf":
        assert_allclose(getattr(dist, method)(y), getattr(reference, method)(y), rtol=1e-6)
    assert_allclose(dist.mean(), reference.mean(), rtol=1e-8)
    assert_allclose(dist.mode(), np.clip(0, lower, upper))


def test_counts_keep_both_bounds():
    dist, k = sd.Poisson(4).truncate(2, 5), np.arange(8.0)
    mass = stats.poisson(4).pmf(k) * ((k >= 2) & (k <= 5))
    assert_allclose(dist.pmf(k), mass / mass.sum())
    assert_allclose(dist.mean(), k @ mass / mass.sum())
    assert_array_equal(dist.support(), [[2], [5]])
    assert not hasattr(dist, "pdf")


@pytest.mark.parametrize("key", ON_A_LINE)
def test_any_distribution_can_be_truncated(key):
    base = ON_A_LINE[key]
    lower, y = base.ppf(0.6), base.ppf(0.9)
    dist = base.truncate(lower)
    assert_allclose(dist.sf(y), base.sf(y) / (base.sf(lower) + base.point_mass(lower)), rtol=1e-7)
    assert (dist.cdf(dist.median()) >= 0.5 - 1e-9).all()


def test_a_variance_that_does_not_exist_is_not_made_up():
    heavy = sd.StudentT(1.5, 0, 1)
    assert heavy.truncate(lower=0).var() == np.inf
    expected = stats.t(1.5).expect(np.square, lb=-3, ub=3, conditional=True)
    assert_allclose(heavy.truncate(-3, 3).var(), expected, rtol=1e-7)


def test_labels_and_the_name_stay_and_a_gap_is_an_open_end():
    base = sd.Exponential([1, 2], index=["a", "b"], name="days")
    dist = base.truncate(pd.DataFrame({"so far": [3, np.nan]}))
    assert (list(dist.index), dist.name) == (["a", "b"], "days")
    assert_allclose(dist.mean(), [4, 0.5])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: sd.Normal(0, 1).truncate([0, 2], 1), r"first in row 1 \(lower 2, upper 1\)"),
        (lambda: sd.Gamma(2, 1).truncate(upper=-1), "no probability between"),
        (lambda: sd.Poisson(2).truncate(1.2, 1.8), "no probability between"),
        (lambda: sd.VonMises(0, 1).truncate(1), "VonMises cannot be truncated"),
        (lambda: sd.Normal([0, 1], 1).truncate([0, 1, 2]), "same number of rows"),
    ],
)
def test_bad_bounds_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()
