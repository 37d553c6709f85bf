"""Transformed, against the closed forms that particular transformers give."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
)

from skprob import censored
from skprob import distributions as sd
from skprob.distributions import _mapped
from skprob.information import kl_divergence
from tests.distributions.cases import BOX_COX, CASES, LOG, NARROW, NEGATE, SKEWED, SQRT

pytestmark = pytest.mark.filterwarnings("error")
LEVELS = np.array([1e-5, 0.1, 0.5, 0.8, 0.9999])[:, None]


def assert_alike(dist, reference, rtol=1e-6):
    y = reference.ppf(LEVELS)
    assert_allclose(dist.ppf(LEVELS), y, rtol=rtol)
    for method in "pdf", "cdf", "sf":
        assert_allclose(getattr(dist, method)(y), getattr(reference, method)(y), rtol=rtol)
    for method in "mean", "std", "entropy":
        assert_allclose(getattr(dist, method)(), getattr(reference, method)(), rtol=rtol)


@pytest.mark.parametrize("mu", [-30, 0, 25])
def test_a_logged_normal_is_log_normal(mu):
    validating = FunctionTransformer(np.log, np.exp, validate=True).fit(SKEWED)
    dist = sd.Transformed(sd.Normal(mu, [0.01, 1.5]), validating)
    assert_alike(dist, stats.lognorm([0.01, 1.5], scale=np.exp(mu)))
    assert_allclose(dist.mode(), np.exp(mu - np.array([0.01, 1.5]) ** 2), rtol=1e-4)
    assert_array_equal(dist.support(), [[0, 0], [np.inf, np.inf]])


@pytest.mark.parametrize(("shift", "factor"), [(0, 1e-9), (0, 1e9), (1e6, 1)])
def test_a_scaler_moves_and_stretches(shift, factor):
    scaler = StandardScaler().fit(pd.DataFrame({"price": shift + factor * SKEWED[:, 0]}))
    reference = stats.norm(scaler.mean_ + scaler.scale_ * NARROW.loc, scaler.scale_ * NARROW.scale)
    assert_alike(sd.Transformed(NARROW, scaler), reference)


def test_a_decreasing_transformer_with_a_pole():
    reciprocal = FunctionTransformer(np.reciprocal, np.reciprocal)
    dist = sd.Transformed(sd.Gamma(6, [2, 1e9]), reciprocal)
    assert_alike(dist, stats.invgamma(6, scale=[2, 1e9]))
    negative = sd.Transformed(sd.Normal(-4, 3), reciprocal)
    assert_allclose(negative.median(), 1 / stats.truncnorm(-np.inf, 4 / 3, -4, 3).median())


def test_the_base_is_cut_to_where_the_inverse_exists():
    loc = np.array([1, -2, -20])
    dist, cut = sd.Transformed(sd.Normal(loc, 1), SQRT), stats.truncnorm(-loc, np.inf, loc)
    z = cut.ppf(LEVELS[1:])
    assert_allclose(dist.ppf(LEVELS[1:]), z**2, rtol=1e-8)
    assert_allclose(dist.pdf(z**2), cut.pdf(z) / (2 * z), rtol=1e-8)
    assert_array_equal(dist.log_prob(-1), -np.inf)


@pytest.mark.parametrize("power", [-0.7, 0.0, 0.4, 2.0])
def test_box_cox_has_its_jacobian_and_its_range(power):
    transformer = PowerTransformer("box-cox", standardize=False).fit(SKEWED)
    transformer.lambdas_[:] = power
    base, y = stats.norm(0.5, 1), np.geomspace(1e-3, 1e3, 13)
    mass = np.diff(base.cdf(special.boxcox([0, np.inf], power)))
    expected = base.logpdf(special.boxcox(y, power)) + (power - 1) * np.log(y) - np.log(mass)
    dist = sd.Transformed(sd.Normal(0.5, 1), transformer)
    assert_allclose(dist.log_prob(y), expected, rtol=1e-9, atol=1e-6)
    assert_array_equal(dist.cdf([-1, 0]), 0)


@pytest.mark.parametrize("output", ["normal", "uniform"])
def test_a_quantile_transformer_gives_back_its_histogram(output):
    transformer = QuantileTransformer(n_quantiles=21, output_distribution=output).fit(SKEWED)
    base = sd.Normal(0, 1) if output == "normal" else sd.Normal(0.5, 1e4)
    histogram = stats.rv_histogram((np.ones(20), transformer.quantiles_[:, 0]), density=False)
    dist, y = sd.Transformed(base, transformer), histogram.ppf(np.linspace(0.01, 0.99, 12))
    assert_allclose(dist.pdf(y), histogram.pdf(y), rtol=1e-5)
    assert_allclose(dist.cdf(y), histogram.cdf(y), atol=1e-6)
    assert_allclose([*dist.mean(), *dist.std()], [histogram.mean(), histogram.std()], rtol=1e-3)
    assert_allclose(np.ravel(dist.support()), [SKEWED.min(), SKEWED.max()])


@pytest.mark.parametrize("output", ["normal", "uniform"])
def test_tied_quantiles_become_point_masses(output):
    y = np.array([0, 0, 0, 1, 2, 5, 5, 6, 7, 9, 9.0])[:, None]
    transformer = QuantileTransformer(n_quantiles=11, output_distribution=output).fit(y)
    dist = sd.Transformed(
        sd.Normal(0, 1) if output == "normal" else sd.Normal(0.5, 1e4), transformer
    )
    assert_allclose(dist.point_mass([0, 1.5, 5, 9]), [0.2, 0, 0.1, 0.1], atol=1e-6)
    assert_allclose(dist.cdf([0, 5, 9]), [0.2, 0.6, 1], atol=1e-6)
    assert_allclose(dist.pdf([0, 3, 5]), [0.2, 0.1 / 3, 0.1], atol=1e-6)
    assert_allclose(dist.expect(lambda y: (y == 0) | (y == 9)), 0.3, atol=1e-6)


def test_a_decreasing_transformer_keeps_extra_zeros():
    dist = sd.Transformed(sd.ZeroInflated(0.3, sd.Exponential(1)), NEGATE)
    assert_allclose(dist.cdf([-1, -1e-12, 0]), [0.7 / np.e, 0.7, 1])
    assert_allclose(dist.point_mass([-1, 0]), [0, 0.3])
    assert_allclose(dist.mean(), -0.7, rtol=1e-5)


def test_extra_zeros_keep_their_share_of_what_is_not_cut():
    base, y = sd.ZeroInflated([0, 0.3, 1], sd.Exponential(1)), np.array([[-1], [0], [0.4], [3]])
    assert_allclose(sd.Transformed(base, NEGATE).crps(-y), base.crps(y), rtol=1e-6)
    # Here the inverse exists only for z from 0 to 1.
    dist = sd.Transformed(base, FunctionTransformer(np.tanh, np.arctanh))
    kept = base.cdf(1)
    assert_allclose(dist.expect(lambda y: y == 0), base.zero_prob / kept)
    assert_allclose(dist.expect(np.tanh), (1 - base.zero_prob) * (1 - 2 / np.e) / kept)


def test_a_mixture_base_keeps_its_accuracy():
    base = CASES["gaussian_mixture"]
    dist = sd.Transformed(base, NEGATE)
    assert_allclose(dist.crps(1), base.crps(-1), rtol=1e-5)
    assert_allclose([-dist.mean(), -dist.mode()], [base.mean(), base.mode()], atol=1e-5)


def test_one_column_of_several():
    y = np.hstack([SKEWED, 1e4 * SKEWED[::-1] ** 3])
    pipeline = make_pipeline(PowerTransformer("box-cox"), StandardScaler())
    alone = sd.Transformed(NARROW, PowerTransformer("box-cox").fit(y[:, 1:]))
    assert_alike(sd.Transformed(NARROW, pipeline.fit(y), column=1), alone)


def test_folds_with_different_transformers_concatenate():
    parts = [CASES[f"transformed_{key}"] for key in ("box_cox", "sqrt", "yeo_johnson", "box_cox")]
    joined = pickle.loads(pickle.dumps(sd.concatenate(parts)[::-1]))
    for call in (
        lambda d: d.log_prob(3),
        lambda d: d.sf(3),
        lambda d: d.crps(3),
        lambda d: d.mean(),
    ):
        assert_allclose(call(joined)[::-1], np.concatenate([call(part) for part in parts]))
    assert len(joined.transformer) == 3
    assert_array_equal(joined[0].transformer.lambdas_, BOX_COX.lambdas_)


def test_refitting_the_transformer_changes_nothing():
    scaler = StandardScaler().fit(SKEWED)
    dist = sd.Transformed(sd.Normal(0, 1), scaler)
    scaler.fit(SKEWED + 100)
    assert_allclose(dist.median(), SKEWED.mean())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((sd.Poisson(1), LOG), "Poisson cannot be transformed"),
        ((sd.VonMises(0, 1), LOG), "VonMises cannot be transformed"),
        ((NARROW, np.log), "must have transform and inverse_transform"),
        ((NARROW, StandardScaler()), "fitted, monotone"),
        ((NARROW, FunctionTransformer(np.exp, np.exp)), "does not undo"),
        ((NARROW, BOX_COX, 1), "among the transformer's 1 columns"),
        ((NARROW, PCA().fit(np.hstack([SKEWED, SKEWED**2]))), "mixes its columns"),
        (
            (sd.Transformed(sd.LogNormal(0, 1), NEGATE), FunctionTransformer(np.exp, np.log)),
            "no mass",
        ),
    ],
)
def test_what_cannot_be_transformed_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        sd.Transformed(*arguments)


def test_crps_and_entropy_by_shared_rules_and_where_they_fail():
    """The first row is too narrow for the rules, and the last one's CRPS lies too far out."""
    sigma, y = np.array([1e-6, 1e-3, 0.5, 1.5, 2.5, 4]), np.array([[-1], [0.2], [1], [30], [1e9]])
    dist, exact = sd.Transformed(sd.Normal(0, sigma), LOG), sd.LogNormal(0, sigma)
    assert np.flatnonzero(np.isnan(_mapped.crps(dist, np.ones(6)))).tolist() == [0, 5]
    assert_allclose(dist.crps(y), exact.crps(y), rtol=1e-7)
    assert_allclose(dist.entropy(), stats.lognorm(sigma).entropy(), atol=1e-7)
    assert_array_equal(dist[2].crps([-np.inf, np.inf, np.nan]), [np.inf, np.inf, np.nan])


def test_crps_and_entropy_through_hundreds_of_kinks_and_ties():
    """A uniform base gives back the histogram, whose CRPS and entropy are sums over its bins."""
    y = np.random.default_rng(0).gamma(3, 2, (2000, 1)).round(1)
    transformer = QuantileTransformer(n_quantiles=301).fit(y)
    dist = sd.Transformed(sd.Normal(0.5, 1000), transformer)
    edges, levels = transformer.quantiles_[:, 0].round(9), transformer.references_
    widths = np.diff(edges)
    ties = np.unique(edges[1:][widths == 0], return_counts=True)[1] / 300
    entropy = np.log(300 * widths[widths > 0]).sum() / 300 + special.entr(ties).sum()
    assert len(ties) > 50
    assert_allclose(dist.entropy(), entropy, atol=1e-5)
    for at in 0, 100, 217, 300:
        miss = np.array([levels[:-1], levels[1:]]) - (np.arange(300) >= at)
        crps = widths @ ((miss**2).sum(axis=0) + miss.prod(axis=0)) / 3
        assert_allclose(dist.crps(edges[at]), crps, rtol=1e-6)


@pytest.mark.parametrize(
    ("base", "reference", "power"),
    [
        (sd.Normal(0.2, 0.1), stats.norm(0.2, 0.1), -0.9),
        (sd.Laplace(-0.3, 0.04), stats.laplace(-0.3, 0.04), 2.4),
    ],
    ids=["normal", "laplace"],
)
def test_crps_through_yeo_johnson(base, reference, power):
    transformer = PowerTransformer(standardize=False).fit(SKEWED)
    transformer.lambdas_[:] = power
    dist, x = sd.Transformed(base, transformer), np.linspace(-5, 5, 100_001)
    cdf = reference.cdf(stats.yeojohnson(x, power))
    below, above = cdf[:51_001] ** 2, (1 - cdf[51_000:]) ** 2
    expected = integrate.simpson(below, dx=1e-4) + integrate.simpson(above, dx=1e-4)
    assert_allclose(dist.crps(x[51_000]), expected, rtol=1e-7)


def test_yeo_johnson_is_not_asked_for_a_y_that_overflows():
    transformer = PowerTransformer().fit(np.random.default_rng(2).gamma(3, 2, (300, 1)))
    dist = sd.Transformed(sd.Normal(0, 1), transformer)
    assert_array_equal(dist.cdf([-np.inf, -1e300, 1e300]), [0, 0, 1])


def test_heavy_tails_and_a_pole_keep_their_share():
    heavy = sd.StudentT(1.5, 0, [0.1, 3])
    assert_allclose(sd.Transformed(heavy, NEGATE).crps(-1), heavy.crps(1), rtol=1e-7)
    assert_allclose(sd.Transformed(heavy, NEGATE).entropy(), heavy.entropy(), atol=1e-7)
    dist = sd.Transformed(sd.Normal(4, 0.7), FunctionTransformer(np.reciprocal, np.reciprocal))
    cut = special.ndtr(-4 / 0.7)

    def area(z, step):
        return (((special.ndtr((z - 4) / 0.7) - cut) / (1 - cut) - step) / z) ** 2

    for y in 0.3, 1e4:
        below = integrate.quad(area, 1 / y, 12, args=1)[0]
        above = integrate.quad(area, 0, 1 / y, args=0)[0]
        assert_allclose(dist.crps(y), below + above, rtol=1e-7)


def test_the_entropy_keeps_a_point_mass_at_the_edge_of_a_cell():
    base = sd.ZeroInflated(0.3, sd.Exponential(1))
    same = FunctionTransformer()
    twice = sd.Transformed(sd.Transformed(base, same), same)
    assert_allclose(twice.entropy(), stats.bernoulli(0.3).entropy() + 0.7, atol=1e-4)


def test_the_entropy_of_a_polynomial_whose_slope_touches_zero():
    dist = sd.Transformed(sd.Normal(0, 1), FunctionTransformer(np.cbrt, lambda z: z**3))
    expected = stats.norm.entropy() + np.log(3) - np.euler_gamma - np.log(2)
    assert_allclose(dist.entropy(), expected, atol=1e-5)


def test_the_entropy_counts_a_tie_as_a_point_mass():
    def inverse(z):
        return z - np.clip(z, 0.05, 0.25)

    tie = FunctionTransformer(lambda y: y + np.where(y > 0, 0.25, 0.05), inverse)
    mass = stats.norm.cdf(0.25) - stats.norm.cdf(0.05)
    lost = stats.norm.expect(lambda z: -stats.norm.logpdf(z), lb=0.05, ub=0.25)
    expected = stats.norm.entropy() - lost - mass * np.log(mass)
    assert_allclose(sd.Transformed(sd.Normal(0, 1), tie).entropy(), expected, atol=1e-4)


def powered(method, power, base):
    transformer = PowerTransformer(method, standardize=False).fit(SKEWED)
    transformer.lambdas_[:] = power
    return sd.Transformed(base, transformer)


@pytest.mark.parametrize("moment", ["mean", "std"])
@pytest.mark.parametrize(
    "dist",
    [
        powered("box-cox", -0.3, sd.Normal(0, 1)),
        powered("yeo-johnson", -0.7, sd.Normal(0.6, 0.25)),
        powered("yeo-johnson", 2.7, sd.Normal(-0.6, 0.25)),
        sd.Transformed(sd.StudentT(4, 0, 1), LOG),
        sd.Recalibrated(powered("box-cox", -0.3, sd.Normal(0, 0.15)), [[-32, -16], [32, 16]]),
        sd.Recalibrated(powered("box-cox", -0.3, sd.Normal(0, 1)), [[-32, -16], [32, 16]]),
    ],
    ids=["box-cox", "yeo-johnson", "lower-pole", "log-t", "widened-to-a-pole", "recalibrated"],
)
def test_a_moment_that_does_not_exist_is_said(dist, moment):
    with pytest.warns(UserWarning, match="1 of 1 rows.*blows up.*median"):
        getattr(dist, moment)()


def test_a_pole_that_is_out_of_reach_or_cut_off_is_not_said():
    near = powered("box-cox", -0.3, sd.Normal(0, 1))
    for dist in powered("box-cox", -0.3, sd.Normal(0, 0.1)), sd.Truncated(near, upper=20):
        y = dist.sample(50_000, random_state=0)
        assert_allclose([*dist.mean(), *dist.std()], [y.mean(), y.std()], rtol=0.03)


def test_wide_rows_and_rows_deep_in_a_tie_are_not_said():
    assert_allclose(sd.Transformed(sd.Normal(0, 2), LOG).std(), stats.lognorm(2).std(), rtol=1e-5)
    ties = QuantileTransformer(n_quantiles=5).fit(np.array([[0, 0, 0, 1, 2.0]]).T)
    dist = sd.Transformed(sd.Normal(0.1, 0.05), ties)
    assert_allclose([dist.mean(), dist.std()], 0, atol=1e-6)


@pytest.mark.parametrize("logged", [False, True])
@pytest.mark.parametrize("bound", [0, 1e-9, 20, 40, 60 - 1e-9, 60])
def test_a_bound_at_or_beside_a_tie_keeps_the_right_side_of_it(bound, logged):
    hours = np.repeat([0.0, 20, 40, 60], [30, 10, 50, 10])[:, None]
    steps = [FunctionTransformer(np.log1p, np.expm1)] * logged
    ranks = QuantileTransformer(n_quantiles=50, output_distribution="normal")
    transformer = make_pipeline(*steps, ranks).fit(hours)
    z = stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000)
    y = transformer.inverse_transform(z[:, None])[:, 0].round(11)
    dist = sd.Transformed(sd.Normal(0, 1), transformer)
    at_least = dist.log_prob(censored([bound], event=[False]))
    assert_allclose(np.exp(at_least), np.mean(y >= bound), atol=1e-4)
    assert_allclose(dist.cdf(bound), np.mean(y <= bound), atol=1e-4)
    assert_allclose(dist.truncate(lower=bound).mean(), y[y >= bound].mean(), rtol=1e-3)


@pytest.mark.parametrize("power", [-0.25, -2])
def test_a_pole_leaves_the_support_open(power):
    box_cox = PowerTransformer("box-cox", standardize=False).fit(SKEWED)
    box_cox.lambdas_[:] = power
    p, q = stats.lognorm(0.1), sd.Transformed(sd.Normal(0, 0.12), box_cox)
    kept = stats.norm.cdf(-1 / power / 0.12)

    def log_ratio(y):
        log_q = stats.norm.logpdf(special.boxcox(y, power), 0, 0.12) + (power - 1) * np.log(y)
        return p.logpdf(y) - log_q + np.log(kept)

    assert_array_equal(q.support(), [[0], [np.inf]])
    expected = p.expect(log_ratio, lb=0.3, ub=3)
    assert_allclose(kl_divergence(sd.LogNormal(0, 0.1), q), expected, rtol=1e-5)
