"""Every distribution over numbers, against SciPy and against plain integration of its density."""

from functools import cache

import numpy as np
import pytest
import scoringrules
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from skprob import distributions as sd
from tests.distributions.cases import CASES, ON_A_LINE, UNIVARIATE

LEVELS = np.array([1e-6, 0.013, 0.21, 0.52, 0.83, 0.99, 1 - 1e-6])[:, None]


class _BetaBinomial(type(stats.betabinom)):
    """SciPy takes the upper tail from 1, and loses its digits. It is the failures' lower tail."""

    def _sf(self, k, n, a, b):
        return stats.betabinom.cdf(n - np.floor(k) - 1, n, b, a)


SCIPY = {
    "normal": lambda d: stats.norm(d.loc, d.scale),
    "laplace": lambda d: stats.laplace(d.loc, d.scale),
    "student_t": lambda d: stats.t(d.df, d.loc, d.scale),
    "exponential": lambda d: stats.expon(scale=1 / d.rate),
    "gamma": lambda d: stats.gamma(d.concentration, scale=1 / d.rate),
    "lognormal": lambda d: stats.lognorm(d.sigma, scale=np.exp(d.mu)),
    "weibull": lambda d: stats.weibull_min(d.shape, scale=d.scale),
    "beta": lambda d: stats.beta(d.a, d.b),
    "poisson": lambda d: stats.poisson(d.rate),
    "negative_binomial": lambda d: stats.nbinom(1 / d.dispersion, 1 / (1 + d.dispersion * d.mu)),
    "gumbel": lambda d: stats.gumbel_r(d.loc, d.scale),
    "own_binomial": lambda d: stats.binom(d.n, d.p),
    "binomial": lambda d: stats.binom(d.trials, d.probs),
    "beta_binomial": lambda d: _BetaBinomial(name="beta_binomial")(d.trials, d.a, d.b),
}
SCORINGRULES = {
    "normal": lambda d, y: scoringrules.crps_normal(y, d.loc, d.scale),
    "laplace": lambda d, y: scoringrules.crps_laplace(y, d.loc, d.scale),
    "student_t": lambda d, y: scoringrules.crps_t(y, d.df, d.loc, d.scale),
    "gamma": lambda d, y: scoringrules.crps_gamma(y, d.concentration, d.rate),
    "lognormal": lambda d, y: scoringrules.crps_lognormal(y, d.mu, d.sigma),
    "beta": lambda d, y: scoringrules.crps_beta(y, d.a, d.b),
    "gaussian_mixture": lambda d, y: scoringrules.crps_mixnorm(y, d.loc, d.scale, d.weights),
}


def counted(dist):
    return hasattr(dist, "pmf")


def gauss_grid(edges):
    """Gauss–Legendre nodes and weights on the panels between the edges."""
    nodes, weights = special.roots_legendre(8)
    edges = np.unique(edges)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (nodes + 1)).ravel(), (half * weights).ravel()


@cache
def panel_edges(key, row):
    dist = CASES[key][row]
    if counted(dist):
        return np.arange(dist.ppf(1 - 1e-15)[0] + 30)
    edges = dist.ppf(special.ndtr(np.linspace(-8, 8, 401)))
    steps = np.linspace(edges[40], edges[-40], 200)
    # Halving towards the lowest edge resolves a pole there.
    towards_pole = edges[0] + (edges[-40] - edges[0]) * 0.5 ** np.arange(80)
    jumps = np.ravel(getattr(dist, "edges", []))
    return np.concatenate([edges, steps, towards_pole, jumps[np.isfinite(jumps)]])


@cache
def discretised(key, row):
    """Points and their probabilities, from `log_prob` alone."""
    dist, edges = CASES[key][row], panel_edges(key, row)
    if counted(dist):
        return edges, dist.pmf(edges)
    y, width = gauss_grid(edges)
    atoms = np.union1d(0, edges)
    areas = np.where(np.isin(y, atoms), 0, dist.pdf(y) * width)
    return np.append(y, atoms), np.append(areas, dist.point_mass(atoms))


def expectation(key, func):
    rows = [discretised(key, row) for row in range(3)]
    return np.array([p[p > 0] @ func(y[p > 0], CASES[key][row]) for row, (y, p) in enumerate(rows)])


@pytest.mark.parametrize("key", SCIPY)
def test_agrees_with_scipy(key):
    dist = CASES[key]
    reference = SCIPY[key](dist)
    y = reference.ppf(LEVELS)
    assert_allclose(dist.ppf(LEVELS), y, rtol=1e-8)
    y = np.vstack([y, y + 0.5, [[-3.0] * 3]])
    likelihood = ["pmf", "logpmf"] if counted(dist) else ["pdf", "logpdf"]
    for method in *likelihood, "cdf", "sf":
        assert_allclose(
            getattr(dist, method)(y), getattr(reference, method)(y), rtol=1e-9, atol=1e-300
        )
    for method in "mean", "median", "var", "std":
        assert_allclose(getattr(dist, method)(), getattr(reference, method)(), rtol=1e-10)
    assert_allclose(dist.support(), np.broadcast_arrays(*reference.support(), y[0])[:2])
    if not counted(dist):
        assert_allclose(dist.entropy(), reference.entropy(), rtol=1e-9)


@pytest.mark.parametrize("key", SCORINGRULES)
def test_crps_agrees_with_scoringrules(key):
    dist = CASES[key]
    for y in dist.ppf(LEVELS):
        assert_allclose(dist.crps(y), SCORINGRULES[key](dist, y), rtol=1e-8)


@pytest.mark.parametrize("key", ON_A_LINE)
def test_the_density_adds_up_to_the_cdf(key):
    for row, dist in enumerate(CASES[key]):
        y, p = discretised(key, row)
        edges = panel_edges(key, row)[:400:13]
        assert_allclose(p.sum(), 1, atol=1e-7)
        assert_allclose(dist.cdf(edges), (y <= edges[:, None]) @ p, atol=1e-7)


@pytest.mark.parametrize("key", ON_A_LINE)
@pytest.mark.long
def test_summaries_agree_with_integration(key):
    dist = CASES[key]
    assert_allclose(dist.mean(), expectation(key, lambda y, d: y), rtol=1e-6)
    variance = expectation(key, lambda y, d: (y - d.mean()) ** 2)
    assert_allclose([dist.var(), dist.std() ** 2], [variance] * 2, rtol=1e-6)
    assert_allclose(dist.entropy(), -expectation(key, lambda y, d: d.log_prob(y)), atol=2e-6)


@pytest.mark.parametrize("key", ON_A_LINE)
@pytest.mark.long
def test_expect_takes_steps_and_a_value_for_each_row(key):
    dist = CASES[key]
    threshold = dist.ppf([0.45, 0.8, 0.97])
    assert_allclose(dist.expect(lambda y: y > threshold), dist.sf(threshold), rtol=1e-7)


@pytest.mark.parametrize("key", ON_A_LINE)
def test_crps_is_the_integral_that_defines_it(key):
    dist = CASES[key]
    y = np.vstack([dist.ppf(LEVELS[[1, 3, 5]]) + 0.1, np.zeros(3), dist.ppf(1e-6) - 2])
    scores = dist.crps(y)
    for row in range(3):
        x, width = gauss_grid(np.concatenate([panel_edges(key, row), y[:, row]]))
        expected = (dist[row].cdf(x) - (x >= y[:, [row]])) ** 2 @ width
        assert_allclose(scores[:, row], expected, rtol=1e-6)


@pytest.mark.parametrize("key", UNIVARIATE)
def test_tails_agree_with_each_other(key):
    dist = CASES[key]
    y = dist.ppf(LEVELS)
    assert_allclose(dist.cdf(y) + dist.sf(y), 1, rtol=1e-12)
    assert_allclose(np.exp([dist.logcdf(y), dist.logsf(y)]), [dist.cdf(y), dist.sf(y)], rtol=1e-10)


@pytest.mark.parametrize("key", UNIVARIATE)
def test_a_quantile_is_the_least_value_that_reaches_its_level(key):
    dist = CASES[key]
    y = dist.ppf(LEVELS)
    assert (dist.cdf(y) >= LEVELS * (1 - 1e-8)).all()
    assert (dist.cdf(y) - dist.point_mass(y) <= LEVELS * (1 + 1e-8)).all()
    if counted(dist):
        assert_array_equal(dist.ppf(dist.cdf(y[:-1])), y[:-1])
        assert not np.signbit(y).any()
    assert_allclose(dist.quantile(LEVELS[:, 0]), y.T, rtol=1e-12)
    assert_allclose(dist.interval(0.5), dist.quantile([0.25, 0.75]).T)
    assert_allclose(dist.median(), dist.quantile(0.5), rtol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("key", UNIVARIATE)
def test_many_rows_get_what_each_gets_alone(key):
    is_dear = any(kind in key for kind in ("recalibrated", "truncated", "tweedie"))
    dist, rows = (
        CASES[key],
        np.random.default_rng(0).integers(3, size=3_000 if is_dear else 100_000),
    )
    y = dist.ppf([0.2, 0.9, 0.6])
    assert_allclose(dist[rows].quantile([0.05, 0.9]), dist.quantile([0.05, 0.9])[rows], rtol=1e-10)
    assert_allclose(dist[rows].crps(y[rows]), dist.crps(y)[rows], rtol=1e-10)


@pytest.mark.parametrize("key", UNIVARIATE)
def test_samples_follow_the_cdf(key):
    dist = CASES[key]
    y = dist.sample(3000, random_state=0)
    uniform = dist.cdf(y) - dist.point_mass(y) * np.random.default_rng(1).random(y.shape)
    assert min(stats.kstest(column, "uniform").pvalue for column in uniform.T) > 1e-3


@pytest.mark.parametrize("key", UNIVARIATE)
@pytest.mark.long
def test_the_mode_is_the_highest_point(key):
    dist = CASES[key]
    y = dist.ppf(np.linspace(0.001, 0.999, 999)[:, None])
    mode = dist.mode()
    # A mass and a density are in different units, so only like is compared with like.
    alike = counted(dist) | ((dist.point_mass(y) > 0) == (dist.point_mass(mode) > 0))
    assert (dist.log_prob(mode) >= np.where(alike, dist.log_prob(y), -np.inf) - 1e-9).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("key", ON_A_LINE)
def test_values_at_and_beyond_the_ends(key):
    dist = CASES[key]
    y = np.array([[-np.inf], [np.inf], [np.nan]])
    for method, expected in {
        "cdf": [0, 1, np.nan],
        "logsf": [0, -np.inf, np.nan],
        "log_prob": [-np.inf, -np.inf, np.nan],
        "point_mass": [0, 0, np.nan],
        "crps": [np.inf, np.inf, np.nan],
    }.items():
        assert_array_equal(getattr(dist, method)(y).T, [expected] * 3, err_msg=method)
    lower, upper = dist.support()
    assert_array_equal(dist.interval(1), [lower, upper])
    assert_array_equal(dist.log_prob([lower - 1 - abs(lower), upper + 1 + abs(upper)]), -np.inf)


def test_sinh_arcsinh_is_its_formula():
    dist, z = CASES["sinh_arcsinh"], stats.norm.ppf(LEVELS)
    expected = dist.loc + dist.scale * np.sinh((np.arcsinh(z) + dist.skewness) * dist.tailweight)
    assert_allclose(dist.ppf(LEVELS), expected)


def test_a_mixture_is_the_weighted_sum_of_its_components():
    dist, y = CASES["gaussian_mixture"], np.linspace(-9, 9, 19)[:, None]
    densities = stats.norm.pdf(y[..., None], dist.loc, dist.scale)
    assert_allclose(dist.pdf(y), (dist.weights * densities).sum(axis=-1))


def test_a_mixture_finds_its_highest_peak_among_many():
    rng = np.random.default_rng(0)
    shape = (40, 15)
    dist = sd.GaussianMixture(
        rng.dirichlet(np.ones(15), 40), rng.normal(0, 2, shape), rng.lognormal(-0.7, 0.5, shape)
    )
    y = np.linspace(-16, 16, 3201)[:, None]
    density = dist.pdf(y)
    assert (dist.pdf(dist.mode()) >= density.max(axis=0)).all()
    assert_allclose(dist.entropy(), special.entr(density).sum(axis=0) * 0.01, atol=1e-6)


def test_mixtures_of_different_sizes_concatenate():
    parts = [sd.GaussianMixture([1], [4], 2), CASES["gaussian_mixture"]]
    joined = sd.concatenate(parts)
    for call in (
        lambda d: d.crps(1),
        lambda d: d.ppf(0.3),
        type(joined).mode,
        type(joined).entropy,
    ):
        assert_allclose(call(joined), np.concatenate([call(part) for part in parts]), rtol=1e-9)


def test_zero_inflation_adds_mass_at_zero_alone():
    counts = sd.ZeroInflated(0.3, sd.Poisson(2))
    assert_allclose(counts.pmf([0, 1]), [0.3, 0] + 0.7 * stats.poisson.pmf([0, 1], 2))
    amounts = sd.ZeroInflated([0.3, 0.6], sd.Gamma(3, 1))
    assert_allclose(amounts.pdf([0, 1]), [0.3, 0.4 * stats.gamma.pdf(1, 3)])
    assert_array_equal(amounts.mode(), [2, 0])
    assert not hasattr(counts, "pdf")
    assert not hasattr(amounts, "pmf")


def test_student_t_with_few_degrees_of_freedom():
    dist = sd.StudentT([0.5, 1, 2], 0, 1)
    assert_array_equal(dist.mean(), [np.nan, np.nan, 0])
    assert_array_equal(dist.var(), np.inf)
    assert_allclose(dist.crps(0)[:2], [np.inf, 2 * np.log(2) / np.pi], rtol=1e-6)
