"""The regressors against a simulation's truth, and against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import accuracy_score, r2_score

from skprob import DistributionRegressor, GaussianNLLRegressor, HeteroscedasticRegressor
from skprob.distributions import Joint
from skprob.families import GaussianMixtureFamily, VonMisesFamily
from skprob.metrics import nll

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "alpha": 0, "solver": "lbfgs"}
QUICK = {"hidden_layer_sizes": 16, "n_members": 2, "random_state": 0}


def simulate(n, seed=0, noise=None):
    """X, y, and the true mean and scale."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n, 4))
    mean, scale = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] / 2, noise or 0.3 * np.exp(X[:, 1] / 2)
    return X, rng.normal(mean, scale), mean, scale


@pytest.mark.parametrize(
    ("estimator", "noise"), [(HeteroscedasticRegressor, None), (GaussianNLLRegressor, 0.4)]
)
def test_mean_and_scale_are_recovered_and_intervals_cover(estimator, noise):
    model = estimator(random_state=0).fit(*simulate(5_000, 0, noise)[:2])
    X, y, mean, scale = simulate(10_000, 1, noise)
    dist = model.predict_dist(X)
    assert np.sqrt(np.mean((dist.loc - mean) ** 2)) < 0.08
    assert np.mean(np.abs(np.log(dist.scale / scale))) < 0.08
    lower, upper = model.predict_interval(X)
    assert 0.88 <= np.mean((lower <= y) & (y <= upper)) <= 0.93
    assert model.validation_nll_ == pytest.approx(
        -stats.norm.logpdf(y, mean, scale).mean(), abs=0.07
    )


@pytest.mark.parametrize("estimator", [HeteroscedasticRegressor, GaussianNLLRegressor])
@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_the_units_of_y_change_nothing(estimator, factor, shift):
    (X, y, *_), (X_new, y_new, *_) = simulate(1_000), simulate(2_000, 1)
    plain, moved = (estimator(**QUICK).fit(X, target) for target in (y, y * factor + shift))
    found = nll(y_new * factor + shift, moved.predict_dist(X_new)) - np.log(factor)
    assert found == pytest.approx(nll(y_new, plain.predict_dist(X_new)), abs=0.02)
    assert moved.validation_nll_ - np.log(factor) == pytest.approx(plain.validation_nll_, abs=0.02)


def test_a_seed_gives_the_same_bits_on_any_number_of_threads():
    X, y, *_ = simulate(500)
    model = HeteroscedasticRegressor(hidden_layer_sizes=16, random_state=0)
    first, *others = (model.set_params(n_jobs=n).fit(X, y).predict(X) for n in (None, 2, 3))
    assert_array_equal(others, [first, first])
    assert not np.array_equal(model.set_params(random_state=1).fit(X, y).predict(X), first)


def test_without_hidden_layers_it_is_weighted_least_squares():
    X, y, _, scale = simulate(500)
    X = X * [1, 1e4, 1e-3, 1] + 100
    for weights in (np.ones(len(y)), scale**-2):
        expected = sm.WLS(y, sm.add_constant(X), weights).fit()
        model = GaussianNLLRegressor(**GLM).fit(X, y, sample_weight=weights)
        assert_allclose(model.predict(X), expected.fittedvalues, atol=1e-4 * y.std())
        assert model.scale_ == pytest.approx(np.sqrt(expected.ssr / weights.sum()))


def test_each_output_has_its_own_scale_which_can_be_fixed():
    X, y, *_ = simulate(2_000, noise=0.5)
    Y = pd.DataFrame(
        {"small": y, "large": 100 * X[:, 3] + np.random.default_rng(1).normal(0, 20, len(y))}
    )
    model = GaussianNLLRegressor(**QUICK).fit(X, Y)
    assert_allclose(model.scale_, [0.5, 20], rtol=0.1)
    assert model.score(X, Y[["large", "small"]]) == pytest.approx(r2_score(Y, model.predict(X)))
    mean, std = model.set_params(scale=[2, 3]).fit(X, Y).predict(X[:1], return_std=True)
    assert (mean.shape, std.tolist()) == ((1, 2), [[2, 3]])
    with pytest.raises(ValueError, match="scale has 3 values"):
        model.set_params(scale=[1, 2, 3]).fit(X, Y)


def test_point_chooses_what_predict_returns():
    X, y, *_ = simulate(300)
    model = DistributionRegressor("lognormal", **QUICK).fit(X, np.exp(y))
    dist = model.predict_dist(X)
    frozen = stats.lognorm(dist.sigma, scale=np.exp(dist.mu))
    mode = np.exp(dist.mu - dist.sigma**2)
    for point, expected in {
        "mean": frozen.mean(), "median": frozen.median(), "mode": mode, 0.9: frozen.ppf(0.9)
    }.items():  # fmt: skip
        assert_allclose(model.set_params(point=point).predict(X), expected)
    assert_allclose(model.predict_quantiles(X, [0.1, 0.8]), frozen.ppf([[0.1], [0.8]]).T)
    with pytest.raises(ValueError, match="'point' parameter"):
        model.set_params(point="average").predict(X)


def test_outputs_of_different_kinds_share_a_network():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 3_000)
    Y = pd.DataFrame(
        {
            "speed": rng.gamma(20, np.exp(x) / 20),
            "direction": np.degrees(rng.vonmises(x, 30)) % 360,
            "rain": np.where(rng.random(len(x)) < 0.5 + x / 2, "wet", "dry"),
        }
    )
    family = {"direction": VonMisesFamily(period=360), "speed": "gamma", "rain": "bernoulli"}
    model = DistributionRegressor(family, **QUICK).fit(x[:, None], Y)
    dist = model.predict_dist([[-0.5], [0.5]])
    assert isinstance(dist, Joint)
    assert_allclose(dist.marginal("speed").mean(), np.exp([-0.5, 0.5]), rtol=0.05)
    assert_allclose(dist.marginal("direction").mean(), np.degrees([-0.5, 0.5]) % 360, atol=2)
    assert_allclose(dist.marginal("rain").probs, [0.25, 0.75], atol=0.05)

    speed, direction, rain = model.predict(x[:, None]).T
    unwrapped = [(angles.astype(float) + 180) % 360 for angles in (Y.direction, direction)]
    scores = r2_score(Y.speed, speed), r2_score(*unwrapped), accuracy_score(Y.rain, rain)
    assert model.score(x[:, None], Y) == pytest.approx(np.mean(scores), abs=1e-4)


def test_a_multivariate_family_takes_all_the_columns_by_name():
    X, y, *_ = simulate(300)
    Y = pd.DataFrame({"a": y, "b": y + X[:, 3]})
    model = DistributionRegressor("multivariate_normal", **QUICK).fit(X, Y)
    assert model.predict_dist(X).names == ["a", "b"]
    assert model.score(X, Y[["b", "a"]]) == pytest.approx(r2_score(Y, model.predict(X)))


def test_options_are_set_on_names_lists_and_dicts_without_touching_the_original():
    mixture = GaussianMixtureFamily()
    for family, path, place in [
        ("gaussian_mixture", "", lambda found: found),
        (mixture, "", lambda found: found),
        (["gamma", mixture], "1__", lambda found: found[1]),
        ({"a": "gamma", "a__b": "gaussian_mixture"}, "a__b__", lambda found: found["a__b"]),
    ]:
        before = repr(family)
        model = DistributionRegressor(family).set_params(**{f"family__{path}n_components": 7})
        assert (place(model.family).n_components, repr(family)) == (7, before)


@pytest.mark.parametrize(
    ("family", "message"),
    [
        ("gauss", "is no family"),
        (["gamma"], "lists 1 families, but y has 2"),
        ({"a": "normal", "c": "normal"}, "names the columns"),
        (["normal", "multivariate_normal"], "Pass it alone"),
    ],
)
def test_a_family_that_does_not_match_y_is_refused(family, message):
    X, y, *_ = simulate(50)
    with pytest.raises(ValueError, match=message):
        DistributionRegressor(family).fit(X, pd.DataFrame({"a": y, "b": y}))
