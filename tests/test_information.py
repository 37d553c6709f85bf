"""Entropy, cross-entropy and KL divergence, against SciPy's densities, mpmath and enumeration."""

import inspect
import itertools
import tracemalloc

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

from skprob import distributions
from skprob.distributions import (
    Bernoulli,
    Beta,
    Categorical,
    ContinuousDistribution,
    Exponential,
    Gamma,
    GaussianMixture,
    Joint,
    Laplace,
    MultivariateNormal,
    NegativeBinomial,
    Normal,
    PlackettLuce,
    Poisson,
    SinhArcsinh,
    StudentT,
    Transformed,
    VonMises,
    ZeroInflated,
)
from skprob.information import cross_entropy, entropy, kl_divergence
from tests.random_distributions import LOG1P, MAKERS, Draw

pytestmark = pytest.mark.filterwarnings("error")

REAL = ["normal", "laplace", "student_t", "sinh_arcsinh", "mixture"]
POSITIVE = ["exponential", "gamma", "lognormal", "transformed"]
COUNTS = ["poisson", "negative_binomial", "inflated_poisson", "inflated_counts"]


def pair(first, second, n):
    return MAKERS[first](Draw(0, n)), MAKERS[second](Draw(1, n))


def brute_force(p, q):
    """H(p) and H(p, q) by the trapezoid rule, on a fine grid that reaches far into the tails."""
    t = np.linspace(-1, 1, 40_001)[:, None]
    low, high = (end[0] for end in p.support())
    if isinstance(p, VonMises):
        y, slope = high * (t + 1) / 2, high / 2
    elif np.isfinite(high):
        y = special.expit(70 * t - 35)
        slope = 70 * y * (1 - y)
    elif low == 0:
        y = np.exp(40 * t - 25)
        slope = 40 * y
    else:
        y, slope = np.sinh(12 * t), 12 * np.cosh(12 * t)
    weight = p.pdf(y) * slope
    totals = [-integrate.trapezoid(weight * d.log_prob(y), t, axis=0) for d in (p, q)]
    if isinstance(p, ZeroInflated):
        return [x - p.zero_prob * np.log(d.zero_prob) for x, d in zip(totals, (p, q), strict=True)]
    return totals


def test_every_public_distribution_has_a_case():
    public = {
        kind
        for kind in vars(distributions).values()
        if inspect.isclass(kind)
        and issubclass(kind, distributions.Distribution)
        and not inspect.isabstract(kind)
        and ("__init__" in vars(kind) or kind is distributions.Ordinal)
    }
    assert public == {type(make(Draw(0, 1))) for make in MAKERS.values()}


@pytest.mark.parametrize("case", MAKERS)
@pytest.mark.long
def test_divergence_is_positive_and_zero_only_from_itself(case):
    p, q = pair(case, case, 30)
    divergence = kl_divergence(p, q)
    assert divergence.shape == (30,)
    assert np.all((divergence > 0) & np.isfinite(divergence))
    assert_allclose(kl_divergence(p, p), 0, atol=1e-10)
    assert_allclose(cross_entropy(p, q), entropy(p) + divergence)
    assert_allclose(kl_divergence(p[:2], q[:2], base=2), divergence[:2] / np.log(2))


@pytest.mark.parametrize("case", MAKERS)
def test_one_row_broadcasts_and_none_is_allowed(case):
    p, q = pair(case, case, 3)
    assert_allclose(kl_divergence(p[1], q), kl_divergence(p[[1, 1, 1]], q))
    assert_allclose(cross_entropy(p, q[1]), cross_entropy(p, q[[1, 1, 1]]))
    assert kl_divergence(p[:0], q[0]).shape == (0,)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *itertools.product(REAL, REAL),
        *itertools.product(POSITIVE, POSITIVE),
        *((case, case) for case in ("beta", "von_mises", "inflated_gamma", "inflated_beta")),
        ("weibull", "weibull"),
        ("weibull", "gamma"),
        ("mixture", "big_mixture"),
        ("normal", "big_mixture"),
        ("beta", "gamma"),
        ("lognormal", "student_t"),
        ("inflated_beta", "inflated_gamma"),
    ],
)
@pytest.mark.long
def test_densities_equal_numerical_integration(first, second):
    p, q = pair(first, second, 2)
    own, crossed = brute_force(p, q)
    assert_allclose(kl_divergence(p, q), crossed - own, rtol=1e-6, atol=1e-6)
    assert_allclose(cross_entropy(p, q), crossed, rtol=1e-6, atol=1e-6)


def scipy_log_pmf(dist, k):
    if isinstance(dist, ZeroInflated):
        from_base = np.log1p(-dist.zero_prob) + scipy_log_pmf(dist.base, k)
        return np.where(k == 0, np.logaddexp(np.log(dist.zero_prob), from_base), from_base)
    if isinstance(dist, Poisson):
        return stats.poisson.logpmf(k, dist.rate)
    return stats.nbinom.logpmf(k, 1 / dist.dispersion, 1 / (1 + dist.dispersion * dist.mu))


@pytest.mark.parametrize(("first", "second"), list(itertools.product(COUNTS, COUNTS)))
def test_counts_equal_a_plain_sum(first, second):
    p, q = pair(first, second, 5)
    log_p, log_q = (scipy_log_pmf(d, np.arange(1000)[:, None]) for d in (p, q))
    assert_allclose(kl_divergence(p, q), (np.exp(log_p) * (log_p - log_q)).sum(axis=0), rtol=1e-8)
    assert_allclose(cross_entropy(p, q), -(np.exp(log_p) * log_q).sum(axis=0), rtol=1e-8)


@pytest.mark.parametrize("dispersion", [1e-5, 1e-3])
def test_counts_in_the_millions(dispersion):
    p, q = NegativeBinomial(2e6, dispersion), NegativeBinomial(2.01e6, 2 * dispersion)
    step = 50
    log_p, log_q = (scipy_log_pmf(d, np.arange(1.2e6, 2.8e6, step)) for d in (p, q))
    assert_allclose(kl_divergence(p, q), step * np.exp(log_p) @ (log_p - log_q), rtol=1e-6)


@pytest.mark.parametrize(
    "case", ["multivariate_normal", "joint", "joint_densities", "long_ranking"]
)
def test_several_outputs_agree_with_simulation(case):
    others = ["multivariate_normal", "joint_densities"]
    for other in others if case in others else [case]:
        p, q = pair(case, other, 2)
        y = p.sample(10_000, random_state=5)
        log_ratio = p.log_prob(y) - q.log_prob(y)
        draws = 256 if case == "long_ranking" else len(y)
        miss = np.abs(kl_divergence(p, q) - log_ratio.mean(axis=0))
        assert np.all(miss < 4 * log_ratio.std(axis=0) / np.sqrt(draws))


def test_multivariate_normals_follow_the_textbook_and_match_by_name():
    p, q = pair("multivariate_normal", "multivariate_normal", 1)
    shift, precision = (p.loc - q.loc)[0], np.linalg.inv(q.cov()[0])
    ratio = precision @ p.cov()[0]
    expected = (np.trace(ratio) + shift @ precision @ shift - 3 - np.log(np.linalg.det(ratio))) / 2
    assert_allclose(kl_divergence(p, q), expected)

    order = [2, 0, 1]
    tril = np.linalg.cholesky(q.cov()[0][np.ix_(order, order)])
    shuffled = MultivariateNormal(q.loc[:, order], tril, ["c", "a", "b"])
    named = MultivariateNormal(p.loc, p.scale_tril, ["a", "b", "c"])
    assert_allclose(kl_divergence(named, shuffled), expected)


def test_correlation_costs_its_mutual_information():
    correlated = MultivariateNormal([0, 0], np.linalg.cholesky([[1, 0.8], [0.8, 1]]))
    independent = Joint([Normal(0, 1), Normal(0, 1)])
    assert_allclose(kl_divergence(correlated, independent), -np.log(1 - 0.8**2) / 2)
    assert_allclose(kl_divergence(independent, correlated), np.log(0.36) / 2 + 1 / 0.36 - 1)


def test_joint_outputs_add_and_match_by_name():
    p = Joint({"size": Normal(0, 1), "sold": Bernoulli(0.5)})
    q = Joint({"sold": Bernoulli(0.2), "size": Normal(2, 1)})
    assert_allclose(kl_divergence(p, q), 2 + stats.entropy([0.5, 0.5], [0.2, 0.8]))


def test_rankings_equal_enumeration_and_match_by_name():
    p, q = pair("ranking", "ranking", 3)
    orders = np.array(list(itertools.permutations(range(5))))

    def chances(dist):
        worth = np.exp(dist.logits)[:, orders]
        return (worth / worth.cumsum(axis=-1)).prod(axis=-1)

    expected = stats.entropy(chances(p), chances(q), axis=1)
    assert_allclose(kl_divergence(p, q), expected)
    assert_allclose(entropy(p), stats.entropy(chances(p), axis=1))
    rolled = PlackettLuce(np.roll(q.logits, 1, axis=1), list("eabcd"))
    assert_allclose(kl_divergence(PlackettLuce(p.logits, list("abcde")), rolled), expected)


def test_labels_match_by_class():
    p = Bernoulli(0.25, classes=["b", "a"])
    q = Categorical([0.5, 0.2, 0.3], classes=["a", "b", "c"])
    assert_allclose(kl_divergence(p, q), stats.entropy([0.25, 0.75, 0], [0.5, 0.2, 0.3]))


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (Normal(5, 1), Gamma(2, 1)),
        (Gamma(2, 1), Beta(2, 2)),
        (Categorical([0.5, 0.25, 0.25]), Bernoulli(0.5)),
        (Bernoulli(0.5), Bernoulli(1.0)),
        (ZeroInflated(0.1, Gamma(2, 1)), Gamma(2, 1)),
        (Poisson(2), ZeroInflated(1.0, Poisson(2))),
        (Transformed(ZeroInflated(0.1, Gamma(2, 4)), LOG1P), Exponential(1)),
        (StudentT([1, 2], 0, 1), Normal(0, 1)),
        (StudentT([0.5, 1], 0, 1), Laplace(0, 1)),
        (StudentT([1.5, 2], 0, 1), GaussianMixture([0.5, 0.5], [0, 1], 1)),
        (Joint([StudentT(1, 0, 1), Normal(0, 1)]), MultivariateNormal([0, 0], np.eye(2))),
    ],
    ids=repr,
)
def test_mass_where_q_has_none_or_too_little_gives_infinity(p, q):
    assert_array_equal(kl_divergence(p, q), np.inf)
    assert_array_equal(cross_entropy(p, q), np.inf)


def test_certain_and_absent_zeros():
    assert_allclose(kl_divergence(Gamma(2, 1), ZeroInflated(0.5, Gamma(2, 1))), np.log(2))
    certain = ZeroInflated(1.0, Gamma(2, 1))
    assert_allclose(kl_divergence(certain, ZeroInflated(0.25, Beta(1, 1))), np.log(4))
    assert_allclose(kl_divergence(ZeroInflated(1.0, Poisson(9)), Poisson(3)), 3)


def test_a_transformer_changes_no_divergence():
    p, q = ZeroInflated(0.3, Gamma(3, 4)), ZeroInflated(0.6, Gamma(2, 3))
    moved = kl_divergence(Transformed(p, LOG1P), Transformed(q, LOG1P))
    assert_allclose(moved, sum(np.array([-1, 1]) @ brute_force(p, q)), rtol=1e-5)


@pytest.mark.parametrize(("shift", "unit"), [(0, 1e-9), (0, 1e9), (1e9, 1)])
def test_units_change_no_divergence(shift, unit):
    def divergences(shift, unit):
        loc, scale = shift + unit * np.array([0, 2]), unit * np.array([1, 0.3])
        mixture = GaussianMixture([0.4, 0.6], loc, scale)
        student = StudentT(4, loc[0], scale[0])
        skewed = SinhArcsinh(loc[1], scale[0], 0.3, 1)
        pairs = (mixture, student), (student, mixture), (skewed, mixture)
        return [kl_divergence(p, q) for p, q in pairs]

    assert_allclose(divergences(shift, unit), divergences(0, 1), rtol=1e-5)


def test_a_narrow_component_is_not_missed():
    p = GaussianMixture([0.5, 0.5], [0, 1e4], [1, 1e-4])
    q = GaussianMixture([0.1, 0.9], [0, 1e4], [1, 2e-4])
    spike = np.log(2) + 1 / 8 - 1 / 2
    assert_allclose(kl_divergence(p, q), stats.entropy([0.5, 0.5], [0.1, 0.9]) + spike / 2)


@pytest.mark.parametrize("size", [1e-3, 1e10])
def test_extreme_shapes_against_mpmath(size):
    a, b, c, d = size, 2 * size, size * (1 + 1e-5), 2 * size * (1 - 1e-5)
    with mpmath.workdps(50):
        psi, lgamma = mpmath.digamma, mpmath.loggamma
        ma, mb, mc, md = map(mpmath.mpf, (a, b, c, d))

        def shapes(x, y):
            return (x - y) * psi(x) - lgamma(x) + lgamma(y)

        gamma = shapes(ma, mc) + mc * mpmath.log(mb / md) + ma * (md - mb) / mb
        beta = shapes(ma, mc) + shapes(mb, md) - shapes(ma + mb, mc + md)
    assert_allclose(kl_divergence(Gamma(a, b), Gamma(c, d)), float(gamma), rtol=1e-8, atol=1e-14)
    assert_allclose(kl_divergence(Beta(a, b), Beta(c, d)), float(beta), rtol=1e-8, atol=1e-14)


def test_a_users_own_distribution():
    class Gumbel(ContinuousDistribution):
        domains = {"loc": "real"}  # noqa: RUF012
        generator = stats.gumbel_r

    assert_allclose(kl_divergence(Gumbel(loc=0), Gumbel(loc=1)), np.e - 2)


def test_memory_does_not_grow_with_the_rows():
    def peak(n):
        p, q = pair("mixture", "mixture", n)
        tracemalloc.start()
        try:
            kl_divergence(p, q)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(5000) < 1.5 * peak(1100)


@pytest.mark.parametrize(
    ("p", "q", "message"),
    [
        (Normal(0, 1), Poisson(1), "a density on the line, but q, a Poisson, is a mass on counts"),
        (ZeroInflated(0.5, Poisson(1)), ZeroInflated(0.5, Gamma(1, 1)), "mass on counts"),
        (Bernoulli(0.5), Beta(1, 1), "mass on labels"),
        (VonMises(0, 1), Normal(0, 1), "on a circle"),
        (VonMises(0, 1, period=24), VonMises(0, 1, period=360), "period 24"),
        (PlackettLuce([0, 1]), PlackettLuce([0, 1, 2]), "rankings of 3 items"),
        (Joint({"a": Normal(0, 1)}), Joint({"a": Poisson(1)}), "In the output 'a'"),
        (Joint({"a": Normal(0, 1)}), Joint({"b": Normal(0, 1)}), "same names"),
        (Joint([Poisson(1)]), MultivariateNormal([0], [[1]]), "has masses"),
        (Normal([0, 1], 1), Normal([0, 1, 2], 1), "2 rows and q has 3"),
        (Bernoulli(0.5), [0.5, 0.5], "not one of each"),
        ([0.5, 0.5], [1.0], "2 classes and q has 1"),
        ([[0.5, 0.5]] * 2, [[0.5, 0.5]] * 3, "same number of rows"),
    ],
)
def test_pairs_with_no_divergence_are_refused(p, q, message):
    with pytest.raises(ValueError, match=message):
        kl_divergence(p, q)
