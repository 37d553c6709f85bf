"""Far tails against mpmath, and the extreme parameters that a fitted model can produce."""

import warnings

import mpmath as mp
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

from skprob import distributions as sd
from tests.distributions.cases import BOX_COX, LOG, LOG1P

pytestmark = pytest.mark.filterwarnings("error")


def beta_below(a, b, x):
    """The incomplete beta function by its hypergeometric series, for x below the mean."""
    a, b, x = map(mp.mpf, (a, b, x))
    series = mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)
    return x**a * (1 - x) ** b / (a * mp.beta(a, b)) * series


def gamma_below(a, x):
    a, x = mp.mpf(a), mp.mpf(x)
    return x**a * mp.exp(-x) / mp.gamma(a + 1) * mp.hyp1f1(1, a + 1, x, maxterms=10**6)


def t_above(df, z):
    return beta_below(df / 2, 0.5, df / (df + mp.mpf(z) ** 2)) / 2


def von_mises_above(kappa, angle):
    edges = [angle + (mp.pi - angle) / 4**k for k in range(12, -1, -1)]
    area = mp.quad(lambda t: mp.exp(kappa * (mp.cos(t) - mp.cos(angle))), [angle, *edges])
    return area * mp.exp(kappa * mp.cos(angle)) / (2 * mp.pi * mp.besseli(0, kappa))


def negative_binomial_mass(mu, dispersion, k):
    n = 1 / mp.mpf(dispersion)
    return mp.binomial(k + n - 1, k) * (n / (n + mu)) ** n * (mu / (n + mu)) ** k


FAR = [
    (sd.Normal(1, 2), "logcdf", -99, lambda: mp.ncdf(-50)),
    (sd.Laplace(0, 1), "logsf", 2000, lambda: mp.exp(-2000) / 2),
    (sd.StudentT(3, 0, 1), "logsf", 1e200, lambda: t_above(3, 1e200)),
    (sd.StudentT(1.01, 0, 1), "logsf", 1e7, lambda: t_above(1.01, 1e7)),
    (sd.StudentT(2000, 0, 1), "logcdf", -90, lambda: t_above(2000, 90)),
    (
        sd.SinhArcsinh(0, 1, 0.5, 2),
        "logsf",
        1e5,
        lambda: mp.ncdf(-mp.sinh(mp.asinh(1e5) / 2 - 0.5)),
    ),
    (
        sd.GaussianMixture([0.75, 0.25], [0, 1], 1),
        "logsf",
        60,
        lambda: 0.75 * mp.ncdf(-60) + 0.25 * mp.ncdf(-59),
    ),
    (sd.Exponential(2), "logcdf", 1e-200, lambda: -mp.expm1(-2e-200)),
    (sd.Gamma(2.5, 1), "logsf", 5000, lambda: mp.gammainc(2.5, 5000, regularized=True)),
    (sd.Gamma(300, 1), "logcdf", 1, lambda: gamma_below(300, 1)),
    (sd.Gamma(1e7, 1), "logcdf", 9.98e6, lambda: gamma_below(1e7, 9.98e6)),
    (sd.LogNormal(0, 0.125), "logsf", 1e9, lambda: mp.ncdf(-8 * mp.log(1e9))),
    (sd.Beta(400, 3), "logcdf", 0.01, lambda: beta_below(400, 3, 0.01)),
    (sd.Beta(2, 500), "logsf", 0.875, lambda: beta_below(500, 2, 0.125)),
    (sd.Beta(30, 1e12), "logcdf", 1e-12, lambda: beta_below(30, 1e12, 1e-12)),
    (sd.Beta(2e6, 6e6), "logcdf", 0.2498, lambda: beta_below(2e6, 6e6, 0.2498)),
    (sd.Beta(2e6, 6e6), "logcdf", 0.1, lambda: beta_below(2e6, 6e6, 0.1)),
    (sd.VonMises(0, 2000), "logsf", 2, lambda: von_mises_above(2000, 2)),
    (sd.VonMises(0, 19), "logsf", 0.125, lambda: von_mises_above(19, 0.125)),
    (sd.Poisson(1e-13), "logsf", 40, lambda: gamma_below(41, 1e-13)),
    (sd.Poisson(3000), "logcdf", 5, lambda: mp.gammainc(6, 3000, regularized=True)),
    (sd.Poisson(5e6), "logsf", 5_020_000, lambda: gamma_below(5_020_001, 5e6)),
    (
        sd.Poisson(1e9),
        "log_prob",
        10**9,
        lambda: mp.mpf(1e9) ** 10**9 / mp.exp(1e9) / mp.factorial(10**9),
    ),
    (sd.NegativeBinomial(3, 0.5), "logsf", 5000, lambda: beta_below(5001, 2, mp.mpf(3) / 5)),
    (
        sd.NegativeBinomial(5e6, 1e-12),
        "log_prob",
        5_003_000,
        lambda: negative_binomial_mass(5e6, 1e-12, 5_003_000),
    ),
    (sd.NegativeBinomial(5e6, 2), "log_prob", 10**7, lambda: negative_binomial_mass(5e6, 2, 10**7)),
    (sd.ZeroInflated(0.25, sd.Exponential(1)), "logsf", 900, lambda: 0.75 * mp.exp(-900)),
    (sd.Transformed(sd.Normal(0, 1), LOG), "logsf", 1e30, lambda: mp.ncdf(-mp.log(1e30))),
]


@pytest.mark.parametrize(
    ("dist", "method", "y", "exact"),
    FAR,
    ids=[f"{type(case[0]).__name__}-{case[2]}" for case in FAR],
)
def test_far_tails_agree_with_mpmath(dist, method, y, exact):
    with mp.workdps(35):
        expected = float(mp.log(exact()))
    assert_allclose(getattr(dist, method)(y), expected, rtol=1e-9)


@pytest.mark.parametrize(
    "dist",
    [
        sd.StudentT([1.01, 3, 40, 1e6], 0, 1),
        sd.Gamma([3, 1e5, 1e6, 1e10], 1),
        sd.Beta([2, 1e3, 1e12, 1e12, 5], [1e-3, 1e12, 3, 1e12, 1e12]),
        sd.GaussianMixture([1e-9, 1 - 1e-9], [-1e3, 0], [1e2, 1e-3]),
        sd.VonMises(3, [1e3, 1e8]),
    ],
    ids=lambda dist: type(dist).__name__,
)
def test_far_quantiles_invert_the_cdf(dist):
    levels = np.array([[1e-100], [1e-20], [1e-7], [0.01]])
    y = dist.ppf(levels)
    assert (dist.cdf(y - 4 * np.spacing(abs(y))) <= levels * (1 + 1e-7)).all()
    assert (dist.cdf(y + 4 * np.spacing(abs(y))) >= levels * (1 - 1e-7)).all()


@pytest.mark.parametrize(
    "dist",
    [
        sd.Poisson(1e-13),
        sd.Poisson(499),
        sd.Poisson(3e6),
        sd.NegativeBinomial(3e6, 1e-6),
        sd.NegativeBinomial(2e4, 1.1e-4),
        sd.NegativeBinomial(9e3, 1e-15),
        sd.NegativeBinomial(5, 500),
    ],
    ids=repr,
)
def test_extreme_counts_agree_with_summing_every_term(dist):
    k = np.arange(dist.ppf(1e-16)[0], dist.ppf(1 - 1e-15)[0] + 9)
    p, y = dist.pmf(k), dist.ppf(0.9) + 1
    assert_allclose(p.sum(), 1, rtol=1e-10)
    assert_allclose(dist.entropy(), -p @ dist.log_prob(k), rtol=1e-8)
    assert_allclose(dist.crps(y), ((p.cumsum() - (k >= y)) ** 2).sum(), rtol=1e-8)
    assert_allclose(
        dist.expect(lambda k: np.maximum(k - y + 1, 0)), p @ np.maximum(k - y + 1, 0), rtol=1e-7
    )


@pytest.mark.parametrize("dispersion", [1e-300, 1e-19, 1e-16])
def test_a_negative_binomial_without_dispersion_is_poisson(dispersion):
    rate = np.array([1e-9, 3, 2e4, 5e6])
    dist, poisson = sd.NegativeBinomial(rate, dispersion), sd.Poisson(rate)
    y = poisson.ppf([[1e-9], [0.3], [0.999]]) + 1
    for method in "log_prob", "cdf", "sf", "crps":
        assert_allclose(getattr(dist, method)(y), getattr(poisson, method)(y), rtol=1e-7)
    assert_allclose(dist.entropy(), poisson.entropy(), rtol=1e-7)


@pytest.mark.parametrize(
    "dist",
    [
        sd.Gamma(1e12, 1e3),
        sd.Beta(1e12, 3e12),
        sd.StudentT(1e12, 0, 1),
        sd.VonMises(1, 1e12),
        sd.LogNormal(0, 1e-6),
        sd.Poisson(1e13),
        sd.NegativeBinomial(1e14, 1e-13),
    ],
    ids=repr,
)
def test_huge_parameters_reach_the_normal_limit(dist):
    normal = stats.norm(dist.mean(), dist.std())
    y = dist.ppf(0.9)
    assert_allclose(normal.cdf(y), 0.9, atol=1e-5)
    assert_allclose(
        [dist.log_prob(y), dist.entropy()], [normal.logpdf(y), normal.entropy()], atol=1e-5
    )
    assert_allclose(dist.crps(y), sd.Normal(dist.mean(), dist.std()).crps(y), rtol=1e-5)


ROWS = 12
# Most of an example comes from a seed, which shrinking would spend minutes on and not simplify.
SEEDED = settings(
    max_examples=8, derandomize=True, database=None, deadline=None, phases=[Phase.generate]
)


def between(low, high, size=ROWS):
    """Arrays from low to high. Hypothesis picks the first value and a seed for the others."""

    def fill(first, seed):
        values = np.random.default_rng(seed).uniform(
            low - (high - low) / 8, high + (high - low) / 8, size
        )
        values.flat[0] = first
        return values.clip(low, high)

    return st.builds(fill, st.floats(low, high), st.integers(0, 2**32))


def decades(low, high, size=ROWS):
    return between(low, high, size).map(lambda power: 10.0**power)


LOCS, SCALES = between(-21, 21).map(np.sinh), decades(-7, 7)
GAMMAS = st.builds(sd.Gamma, decades(-4, 11), decades(-13, 13))
BETAS = st.builds(sd.Beta, decades(-3, 12), decades(-3, 12))
LOGNORMALS = st.builds(sd.LogNormal, between(-60, 60), decades(-7, 1))
NEGATIVE_BINOMIALS = st.builds(sd.NegativeBinomial, decades(-13, 17), decades(-11, 4.5))
WILD = {
    "normal": st.builds(sd.Normal, LOCS, SCALES),
    "laplace": st.builds(sd.Laplace, LOCS, SCALES),
    "student_t": st.builds(sd.StudentT, decades(0.001, 6), LOCS, SCALES),
    "sinh_arcsinh": st.builds(sd.SinhArcsinh, LOCS, SCALES, between(-3, 3), decades(-0.5, 0.5)),
    "gaussian_mixture": st.builds(
        sd.GaussianMixture,
        between(-30, 30, (ROWS, 4)).map(lambda logits: special.softmax(logits, axis=1)),
        between(-21, 21, (ROWS, 4)).map(np.sinh),
        decades(-7, 7, (ROWS, 4)),
    ),
    "exponential": st.builds(sd.Exponential, decades(-13, 13)),
    "gamma": GAMMAS,
    "lognormal": LOGNORMALS,
    "beta": BETAS,
    "von_mises": st.builds(sd.VonMises, LOCS, decades(-13, 9), st.sampled_from([1e-3, 24, 360])),
    "poisson": st.builds(sd.Poisson, decades(-13, 17)),
    "negative_binomial": NEGATIVE_BINOMIALS,
    "zero_inflated": st.builds(
        sd.ZeroInflated, between(0, 1), GAMMAS | BETAS | LOGNORMALS | NEGATIVE_BINOMIALS
    ),
    "transformed": st.builds(
        lambda loc, scale, transformer: sd.Transformed(sd.Normal(loc, scale), transformer),
        between(-30, 30),
        decades(-7, 1),
        st.sampled_from([LOG1P, BOX_COX]),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("key", WILD)
@SEEDED
@given(data=st.data())
def test_extreme_parameters_give_no_nan(key, data):
    dist = data.draw(WILD[key])
    quantiles = dist.ppf([[1e-12], [0.05], [0.5], [0.95], [1 - 1e-12]])
    assert np.isfinite(quantiles).all()
    assert (
        key == "von_mises" or (np.diff(quantiles, axis=0) >= -np.spacing(abs(quantiles[1:]))).all()
    )
    fixed = np.array([-1e300, -1, 0, 1e-300, 1, 1e15, 1e300])[:, None] + np.zeros(ROWS)
    y = np.vstack([quantiles, dist.sample(2, random_state=0), fixed])
    for method in "log_prob", "logcdf", "logsf", "point_mass", "crps":
        assert not np.isnan(getattr(dist, method)(y)).any(), method
    assert_allclose(dist.cdf(y) + dist.sf(y), 1, rtol=1e-7)
    with warnings.catch_warnings():
        # True of a log-normal of sigma 10. A mark would lose to the module's own.
        warnings.filterwarnings("ignore", ".*rests on values rarer")
        for method in "mean", "mode", "std", "entropy":
            assert not np.isnan(getattr(dist, method)()).any(), method


@SEEDED
@given(between(-800, 800, (ROWS, 5)), decades(-7, 7, (ROWS, 5)))
def test_extreme_vectors_give_finite_likelihoods(loc, scale):
    tril = np.tril(scale[:, :, None] * scale[:, None, :] ** 0.1)
    for dist in (
        sd.PlackettLuce(loc),
        sd.PlackettLuce(np.tile(loc, 3)),
        sd.MultivariateNormal(loc, tril),
    ):
        y = dist.sample(random_state=0)[::-1]
        assert np.isfinite([dist.log_prob(y), dist.entropy()]).all()


@SEEDED
@given(between(-800, 800, (ROWS, 5)))
def test_extreme_probabilities_of_labels_agree_with_scipy(logits):
    probs = special.softmax(logits, axis=1)
    coin = np.column_stack([1 - probs[:, 0], probs[:, 0]])
    for dist, table in (sd.Categorical(probs), probs), (sd.Bernoulli(probs[:, 0]), coin):
        assert_allclose(dist.entropy(), stats.entropy(table, axis=1), atol=1e-15)
        assert np.isfinite(dist.log_prob(dist.sample(20, random_state=0))).all()
        assert_allclose(np.exp(dist.log_prob(dist.mode())), table.max(axis=1))
