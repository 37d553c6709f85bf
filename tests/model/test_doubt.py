"""Doubt grows beyond the data, and counts when rows are few."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, polygamma
from scipy.stats import zscore

from skprob import (
    BernoulliClassifier,
    CategoricalClassifier,
    DistributionRegressor,
    GaussianNLLRegressor,
    HeteroscedasticRegressor,
)
from skprob.distributions import Beta
from skprob.families import BetaBinomialFamily, GammaFamily, NormalFamily, SinhArcsinhFamily
from tests.robustness.helpers import SMALL, clean_model

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs"}
RAMPED = SMALL | {"n_bins": 31, "random_state": 0}  # A lone member's race would be left to luck.
RAY = np.array([1.0, 1.5, 3, 10, 100])
rng = np.random.default_rng(0)
X = rng.uniform(-1, 1, (1_000, 2))
y = rng.normal(X[:, 0], 0.3 - 0.1 * X[:, 0])


def along(column, n_columns=2, sign=1):
    return sign * np.outer(RAY, np.eye(n_columns)[column])


def coverage(model, X, y):
    lower, upper = model.predict_interval(X, 0.9)
    return np.mean((lower <= y) & (y <= upper))


def _width(dist):
    return dist.ppf(0.9) - dist.ppf(0.1)


WIDTHS = {
    **dict.fromkeys(["normal", "laplace", "student_t", "sinh_arcsinh"], _width),
    "gaussian_mixture": lambda dist: dist.scale.mean(axis=1),
    "lognormal": lambda dist: dist.sigma,
    "gamma": lambda dist: 1 / dist.concentration,
    "zero_inflated_gamma": lambda dist: 1 / dist.base.concentration,
    "weibull": lambda dist: dist.std() / dist.mean(),
    "dirichlet": lambda dist: polygamma(1, dist.concentration).sum(axis=1),
    "negative_binomial": lambda dist: dist.dispersion,
    "beta": lambda dist: polygamma(1, dist.a) + polygamma(1, dist.b),  # that of logit y
    "multivariate_normal": lambda dist: dist.entropy(),
    "von_mises": lambda dist: 1 / dist.concentration,
}


@pytest.mark.parametrize("family", WIDTHS)
@pytest.mark.parametrize("sign", [1, -1])
def test_every_spread_grows_with_distance(family, sign):
    widths = WIDTHS[family](clean_model(family).predict_dist(along(0, 3, sign)))
    # Doubt about an amount levels off, which it may have done by the last row but one.
    has_levelled = "gamma" in family and widths[-1] == pytest.approx(widths[-2])
    assert (np.diff(widths[:-1] if has_levelled else widths) > 0).all()
    assert widths[-1] > 1.5 * widths[0]


def test_a_tweedies_spread_grows_with_distance():
    """Doubt about a mean stops at a factor of e, which shows only where claims are frequent."""
    rng = np.random.default_rng(0)
    cost = rng.gamma(2 * rng.poisson(4 * np.exp(0.5 * X[:, 0])))
    model = DistributionRegressor("tweedie", n_members=2, max_iter=20, random_state=0).fit(X, cost)
    for sign in (1, -1):
        widths = model.predict_dist(along(0, sign=sign)).dispersion
        assert (np.diff(widths) > 0).all()
        assert widths[-1] > 1.5 * widths[0]


FAR = np.array([[0, 5], [0, 1e4], [-5, 0], [-50, 0]])


@pytest.mark.parametrize("name", ["beta", "zero_one_inflated_beta", "beta_binomial", "dirichlet"])
def test_doubt_does_not_pile_a_share_up_at_its_end(name):
    """With no concentration left, a small share would be zero for certain."""
    rng = np.random.default_rng(0)
    share = rng.beta(2 * np.exp(X[:, 0]), 30)
    y = {
        "beta_binomial": rng.binomial(1_000, share),
        "dirichlet": np.column_stack([share, 1 - share]),
    }.get(name, share)
    family = BetaBinomialFamily(trials=1_000) if name == "beta_binomial" else name
    dist = DistributionRegressor(family, random_state=0, **SMALL).fit(X, y).predict_dist(FAR)
    if name == "dirichlet":
        dist = Beta(*dist.concentration.T)
    assert (dist.ppf(0.95) > 2 * dist.mean()).all()


@pytest.mark.parametrize("n", [100, 1_000])
def test_doubt_does_not_empty_a_histograms_heap(n):
    """No column matters, so in truth y is zero nine times in ten, with a mean of 2."""
    rng = np.random.default_rng(0)
    y = rng.gamma(2, 10, n) * (rng.random(n) < 0.1)
    model = DistributionRegressor("histogram", n_members=2, random_state=0).fit(X[:n], y)
    dist = model.predict_dist(np.vstack([X[:50], FAR]))
    assert dist.point_mass(0).min() > 0.7
    assert dist.mean().max() < 6


def test_a_histogram_of_one_value_predicts_it():
    model = DistributionRegressor("histogram", random_state=0, **SMALL).fit(X[:40], np.zeros(40))
    assert model.predict_dist(FAR).point_mass(0).min() > 0.9


@pytest.mark.filterwarnings("ignore:The sinh_arcsinh fit has")
@pytest.mark.parametrize("seed", [0, 4, 6])
def test_a_sinh_arcsinhs_tails_do_not_carry_its_mean_away(seed):
    """The true mean is 0.6 at the edge of the data, and falls from there."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (1_000, 2))
    model = DistributionRegressor("sinh_arcsinh", random_state=seed).fit(X, rng.lognormal(X[:, 0]))
    assert model.predict(along(0, sign=-1)).max() < 2


def test_a_trend_that_goes_on_stays_within_the_interval():
    model, far = HeteroscedasticRegressor(**RAMPED).fit(X, y), along(0)[:3]
    assert coverage(model, far, far[:, 0]) == 1


@pytest.mark.parametrize("family", ["normal", "student_t", "laplace"])
def test_members_that_disagree_by_more_than_the_noise_still_doubt_a_trend(family):
    far = np.array([[3.0, 0], [-3, 0]])
    for seed in range(3):
        y = np.random.default_rng(seed).normal(X[:500, 0], 0.02)
        model = DistributionRegressor(family, random_state=seed).fit(X[:500], y)
        assert coverage(model, far, far[:, 0]) == 1


@pytest.mark.parametrize("family", ["normal", "student_t", "gaussian_mixture", "histogram"])
def test_a_gap_in_the_column_that_all_but_fixes_y_is_covered(family):
    y = np.random.default_rng(0).normal(X[:, 0] + 0.2 * X[:, 1], 0.02)
    model = DistributionRegressor(family, random_state=0).fit(X[:500], y[:500])
    hidden = X[500:] * [np.nan, 1]
    assert coverage(model, hidden, y[500:]) > 0.85
    lower, upper = model.predict_interval(hidden, 0.9)
    assert np.mean(upper - lower) < 2.5  # The hidden values' own interval is 1.8 wide.


def test_a_code_for_a_gap_gets_a_wide_interval_but_no_absurd_one():
    model = HeteroscedasticRegressor(random_state=0, **SMALL).fit(X, y)
    far, code = model.predict_dist([[10, 0], [999_999, 0]]).std()
    assert 3 * y.std() < far < code < 200 * y.std()


def test_a_glm_doubts_in_step_with_any_distance():
    """Along a useless column, that is chiefly the error of its slope."""
    near, far = HeteroscedasticRegressor(**GLM).fit(X, y).predict_dist([[0, -50], [0, -500]]).std()
    assert far / near > 5


def test_a_model_that_was_stored_without_a_reach_doubts_in_step_with_any_distance():
    state = HeteroscedasticRegressor(random_state=0, **SMALL).fit(X, y).__getstate__()
    del state["skprob_model"]["doubt"]["extent"]["reach"]
    model = HeteroscedasticRegressor()
    model.__setstate__(state)
    near, far = model.predict_dist([[100, 0], [1_000, 0]]).std()
    assert far / near == pytest.approx(10, rel=0.05)


def test_far_along_a_useless_column_doubt_grows_too():
    scale = HeteroscedasticRegressor(**RAMPED).fit(X, y).predict_dist(along(1)).scale
    assert scale[-1] > 3 * scale[0]


def test_a_gap_that_training_never_had_is_as_wide_as_the_values_it_may_hide():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 3))
    model = HeteroscedasticRegressor(random_state=0, **SMALL).fit(X, rng.normal(4 * X[:, 0]))
    dist = model.predict_dist([[0, 0, 0], [np.nan, 0, 0], [0, np.nan, 0]])
    np.testing.assert_allclose(dist.std(), [1, np.hypot(4, 1), 1], rtol=0.2)


def test_a_new_gap_counts_by_its_columns_own_effect_and_not_by_its_trend():
    """The first column has no trend, and the third has one only by following the second."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2_000, 3))
    X[:, 2] += 2 * X[:, 1]
    y = rng.normal(3 * np.abs(X[:, 0]) + 3 * X[:, 1])
    model = HeteroscedasticRegressor(n_members=2, random_state=0).fit(X, y)
    spreads = model.predict_dist([[np.nan, 0, 0], [1, 0, np.nan]]).std()
    np.testing.assert_allclose(spreads, [np.hypot(3, 1), 1], rtol=0.25)


def test_a_gap_that_training_never_had_makes_a_classifier_less_sure():
    model = BernoulliClassifier(random_state=0, **SMALL).fit(X, y > 0.5)
    seen, hidden = model.predict_proba([[0, 0], [np.nan, 0]])[:, 1]
    assert seen < 0.1 < hidden < 0.4  # In truth they are 0.05 and 0.25.


def shops(n_shops, n_rows, rng):
    """Known shops, whose effects have a standard deviation of 2, and one new shop."""
    shop, effects = rng.integers(0, n_shops, n_rows), 2 * zscore(rng.normal(size=n_shops))
    X = pd.DataFrame({"shop": [f"s{each}" for each in shop], "x": rng.normal(size=n_rows)})
    return X, effects[shop], pd.DataFrame({"shop": ["new", "s0"], "x": 0})


@pytest.mark.parametrize("n_shops", [30, 300])
def test_a_new_level_is_as_wide_as_the_known_ones_lie_apart(n_shops):
    rng = np.random.default_rng(0)
    X, effects, new = shops(n_shops, 4_000, rng)
    model = HeteroscedasticRegressor(n_members=2, random_state=0).fit(X, rng.normal(effects))
    restored = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(restored.predict_dist(new).std(), [np.hypot(2, 1), 1], rtol=0.2)


def test_a_new_level_gets_about_the_overall_rate_of_a_rare_label():
    """At the average effect the chance is a quarter of that. One fit can be off by over a half."""
    ratios = []
    for rng in map(np.random.default_rng, range(6)):
        X, effects, new = shops(30, 4_000, rng)
        chance = expit(effects - 4)
        model = BernoulliClassifier(random_state=0).fit(X, rng.random(len(X)) < chance)
        ratios.append(model.predict_proba(new)[0, 1] / chance.mean())
    assert np.mean(ratios) == pytest.approx(1, abs=0.35)


def test_an_unheard_of_combination_of_usual_values_is_doubted():
    twins = np.column_stack([X[:, 0], X[:, 0] + 0.05 * X[:, 1]])
    model = HeteroscedasticRegressor(random_state=0, **SMALL).fit(twins, y)
    usual, strange = model.predict_dist([[0.5, 0.5], [0.5, -0.5]]).scale
    assert strange > 2 * usual


@pytest.mark.parametrize("params", [SMALL, SMALL | {"n_bins": 0}, GLM | {"alpha": 0.01}])
@pytest.mark.parametrize(
    ("estimator", "cuts"), [(BernoulliClassifier, [0]), (CategoricalClassifier, [-0.3, 0.3])]
)
def test_a_classifier_grows_no_surer_as_it_leaves_the_data(estimator, cuts, params):
    model = estimator(random_state=0, **params).fit(X, np.digitize(y, cuts))
    sureness = model.predict_proba(along(0)).max(axis=1)
    assert (np.diff(sureness) < 0).all()
    assert sureness[0] > 0.85 > 0.6 > sureness[-1]


@pytest.mark.parametrize(
    "model",
    [GaussianNLLRegressor(**SMALL), DistributionRegressor(NormalFamily(constant="scale"), **SMALL)],
)
def test_a_constant_spread_stays_constant(model):
    assert np.ptp(model.fit(X, y).predict_dist(along(0)).scale) == 0


def test_a_glm_without_a_penalty_gets_nothing_added():
    model = HeteroscedasticRegressor(alpha=0, **GLM).fit(X[:30], y[:30])
    log_scale = np.log(model.predict_dist(np.outer(range(4), [1, 0])).scale)
    np.testing.assert_allclose(np.diff(log_scale, 2), 0, atol=1e-9)
    dist = model.predict_dist(X[:30])
    assert np.mean(((y[:30] - dist.loc) / dist.scale) ** 2) == pytest.approx(1, abs=1e-4)


def test_the_doubt_is_called_ignorance_and_is_stored():
    model = HeteroscedasticRegressor(random_state=0, **SMALL).fit(X, y)
    ignorance = pickle.loads(pickle.dumps(model)).predict_uncertainty(along(0)).epistemic
    assert ignorance.is_monotonic_increasing
    assert ignorance.iloc[-1] > 3


def test_a_stream_doubts_only_what_no_chunk_has_covered():
    model = HeteroscedasticRegressor(random_state=0, **SMALL).partial_fit(X, y)
    assert model.predict_uncertainty([[3, 0]]).epistemic[0] > 0.3
    ignorance = model.partial_fit(X + np.array([3, 0]), y).predict_uncertainty(
        [[-0.9, 0], [3, 0], [20, 0]]
    )
    np.testing.assert_array_equal(ignorance.epistemic > 1e-9, [False, False, True])


def few_rows(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + 300, 5))
    y = rng.normal(X[:, 0] + 0.5 * X[:, 1])
    return (X[:n], y[:n]), (X[n:], y[n:])


@pytest.mark.parametrize("estimator", [GaussianNLLRegressor, HeteroscedasticRegressor])
@pytest.mark.long
def test_a_glm_on_thirty_rows_covers(estimator):
    splits = (few_rows(30, seed) for seed in range(8))
    covered = [coverage(estimator(**GLM).fit(*train), *test) for train, test in splits]
    assert 0.85 < np.mean(covered) < 0.95


@pytest.mark.parametrize("estimator", [GaussianNLLRegressor, HeteroscedasticRegressor])
def test_a_network_that_was_picked_on_ten_rows_covers(estimator):
    covered = [
        coverage(estimator(n_members=1, random_state=seed).fit(*train), *test)
        for seed, (train, test) in enumerate(few_rows(50, seed) for seed in range(30))
    ]
    assert 0.85 < np.mean(covered) < 0.95


@pytest.mark.filterwarnings("ignore:.*is missing in all but")
@pytest.mark.long
def test_an_output_with_few_values_covers():
    covered = []
    for seed in range(24):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1_000, 5))
        y = rng.normal(X[:, :2])
        known = np.where(np.arange(300)[:, None] < [300, 10], y[:300], np.nan)
        model = DistributionRegressor(["normal"] * 2, random_state=seed).fit(X[:300], known)
        lower, upper = model.predict_dist(X[300:]).marginal(1).interval(0.9)
        covered.append(np.mean((lower < y[300:, 1]) & (y[300:, 1] < upper)))
    assert 0.85 < np.mean(covered) < 0.95


def grouped(n_groups, size, effect, rng):
    """Two columns describe the group, which also has an effect of its own."""
    groups = np.arange(n_groups).repeat(size)
    X = np.hstack([rng.normal(size=(n_groups, 2))[groups], rng.normal(size=(len(groups), 3))])
    shared = rng.normal(0, effect, n_groups)[groups]
    return X, rng.normal(0.5 * X[:, 0] + X[:, 2] + shared, 0.5), groups


def test_few_groups_that_share_errors_warn():
    rng = np.random.default_rng(0)
    model = HeteroscedasticRegressor(random_state=0)
    X, y, groups = grouped(10, 40, 0.7, rng)
    with pytest.warns(UserWarning, match="10 groups are too few"):
        model.fit(X, y, groups=groups)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*groups are too few")
        model.fit(X, y, groups=rng.permutation(groups))
        X, y, groups = grouped(40, 10, 0.7, rng)
        model.fit(X, y, groups=groups)


@pytest.mark.filterwarnings("ignore:Rows in the same group")
@pytest.mark.parametrize(("effect", "least"), [(0, 0.87), (0.7, 0.83)])
@pytest.mark.long
def test_few_groups_widen_as_far_as_their_rows_share_errors(effect, least):
    """Ten groups with strong effects cover about 86%. Counted by their rows, they cover 80%."""
    covered = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X, y, groups = grouped(10, 40, effect, rng)
        model = HeteroscedasticRegressor(random_state=seed).fit(X, y, groups=groups)
        covered.append(coverage(model, *grouped(900, 1, effect, rng)[:2]))
    assert least < np.mean(covered) < 0.95


@pytest.mark.long
def test_a_fit_that_holds_nothing_out_covers_new_groups():
    covered = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X, y, groups = grouped(30, 50, 1, rng)
        model = HeteroscedasticRegressor(**GLM | {"n_bins": "auto"}).fit(X, y, groups=groups)
        covered.append(coverage(model, *grouped(900, 1, 1, rng)[:2]))
    assert 0.85 < np.mean(covered) < 0.95


@pytest.mark.long
def test_a_fit_that_holds_nothing_out_covers_when_few_rows_carry_the_weight():
    covered, weights = [], np.resize([1] + [0.002] * 29, 1_500)
    for train, test in (few_rows(len(weights), seed) for seed in range(8)):
        model = GaussianNLLRegressor(**GLM | {"n_bins": "auto"})
        covered.append(coverage(model.fit(*train, weights), *test))
    assert 0.85 < np.mean(covered) < 0.95


def simulated(name, n, seed):
    """Rows whose location depends strongly on two of five columns."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + 300, 5))
    mean = np.exp(0.4 * X[:, 0] + 0.4 * np.abs(X[:, 1]))
    shares = np.column_stack([mean, 1 / mean, mean**0])
    y = {
        "gamma": lambda: rng.gamma(10, mean / 10),
        "weibull": lambda: mean * rng.weibull(3, len(X)),
        "beta": lambda: rng.beta(20 * mean, 20),
        "dirichlet": lambda: np.array([rng.dirichlet(10 * row) for row in shares]),
    }[name]()
    return (X[:n], y[:n]), (X[n:], y[n:])


@pytest.mark.parametrize("name", ["gamma", "weibull", "beta", "dirichlet"])
@pytest.mark.long
def test_members_that_disagree_widen_any_family(name):
    covered = [
        coverage(DistributionRegressor(name, random_state=seed).fit(*train), *test)
        for seed, (train, test) in enumerate(simulated(name, 50, seed) for seed in range(64))
    ]
    assert 0.86 < np.mean(covered) < 0.94


def test_pooled_gammas_are_as_wide_as_their_mixture():
    family = GammaFamily().fit(np.exp(y), np.ones(len(y)))
    raw = np.random.default_rng(0).normal([0, 3], [0.2, 0.4], (5, 100, 2))
    members = [family.distribution(each) for each in raw]
    means, variances = np.array([(each.mean(), each.std() ** 2) for each in members]).swapaxes(0, 1)
    mixture = np.sqrt(variances.mean(axis=0) + means.var(axis=0))
    pooled = family.pool(family._with_disagreement(raw, {})).std()
    assert np.mean(pooled / mixture) == pytest.approx(1, abs=0.02)
    np.testing.assert_allclose(pooled, mixture, rtol=0.1)


def test_pooled_sinh_arcsinhs_keep_their_mixtures_mean():
    family = SinhArcsinhFamily().fit(y, np.ones(len(y)))
    raw = np.random.default_rng(0).normal([0, 0, 1, 0.3], [2, 0, 0, 0], (5, 100, 4))
    members = [family.distribution(each) for each in raw]
    mean = np.mean([each.mean() for each in members], axis=0)
    pooled = family.pool(family._with_disagreement(raw, {}))
    np.testing.assert_allclose(pooled.mean(), mean, atol=0.1 * members[0].std()[0])


def test_pooled_sinh_arcsinhs_are_as_wide_as_members_that_lie_far_apart():
    family = SinhArcsinhFamily().fit(y, np.ones(len(y)))
    raw = np.array([[[loc, 0.0, 0, 0]] for loc in (0, 0, 0, 0, 100)])
    pooled = family.pool(family._with_disagreement(raw, {}))
    assert pooled.std() == pytest.approx(family.y_scale_ * np.hypot(1, 40), rel=0.02)


def test_one_narrow_sinh_arcsinh_does_not_blow_up_the_pool():
    family = SinhArcsinhFamily().fit(y, np.ones(len(y)))
    raw = np.array([[[0, log_scale, 1, 0.3]] for log_scale in (0, 0, 0, 0, -8)])
    widest = family.distribution(raw[0])
    pooled = family.pool(family._with_disagreement(raw, {}))
    assert abs(pooled.mean() - widest.mean()) < 0.5 * widest.std()


@pytest.mark.parametrize("name", ["tweedie", "negative_binomial"])
def test_doubt_does_not_depend_on_the_unit_of_exposure(name):
    rng = np.random.default_rng(0)
    years = rng.uniform(0.5, 1.5, len(X))
    claims = rng.poisson(rng.gamma(3, years * np.exp(X[:, 0])))
    y = rng.gamma(2 * claims) if name == "tweedie" else claims
    spreads = []
    for unit in (1, 1e-3, 365):
        model = DistributionRegressor(name, exposure=2, random_state=0)
        model.fit(np.column_stack([X, years * unit]), y)
        dist = model.predict_dist([[0, 0, unit], [1.5, 0, unit]])
        spreads.append(dist.std() / dist.mean())
    np.testing.assert_allclose(spreads[1:], [spreads[0]] * 2, rtol=0.1)


def test_a_network_that_learns_its_noise_is_widened_and_warns():
    train, test = few_rows(60, 0)
    with pytest.warns(UserWarning, match="times too narrow"):
        model = HeteroscedasticRegressor(early_stopping=False, random_state=0).fit(*train)
    assert coverage(model, *test) > 0.8


def test_a_classifier_that_learns_its_noise_is_made_less_sure_and_warns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3_000, 10))
    y = rng.logistic(X.sum(axis=1) / 2) > 0
    model = BernoulliClassifier(early_stopping=False, n_members=2, random_state=0)
    with pytest.warns(UserWarning, match="logits were .* times too large"):
        model.fit(X[:1_000], y[:1_000])
    assert -model.predict_dist(X[1_000:]).log_prob(y[1_000:]).mean() < np.log(2)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_class_that_a_refit_never_saw_does_not_flatten_a_classifier(grouped):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 6 if grouped else np.append(np.arange(180) % 5, np.arange(5, 25))
    X = rng.normal(2 * rng.normal(size=(25, 8))[y], 0.4)
    model = CategoricalClassifier(early_stopping=False, class_weight="balanced", random_state=0)
    chances = model.fit(X, y, groups=y if grouped else None).predict_proba(X)
    assert chances[np.arange(200), y].mean() > 0.95
    assert chances.max() <= 1


def test_a_network_that_learns_its_groups_is_widened_and_warns():
    rng = np.random.default_rng(0)
    X, y, groups = grouped(30, 50, 1, rng)
    model = HeteroscedasticRegressor(early_stopping=False, n_members=1, random_state=0)
    with pytest.warns(UserWarning, match="times too narrow"):
        model.fit(X, y, groups=groups)
    assert coverage(model, *grouped(900, 1, 1, rng)[:2]) > 0.8
