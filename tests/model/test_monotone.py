"""`monotonic_cst` holds in every row, on data that pull against it, and costs little where true."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import lsq_linear
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression
from sklearn.model_selection import TimeSeriesSplit

from skprob import (
    BernoulliClassifier,
    CategoricalClassifier,
    DistributionRegressor,
    GaussianNLLRegressor,
    HeteroscedasticRegressor,
    OrdinalClassifier,
    censored,
)
from skprob._model.variants import Variant, Variants
from skprob.families import LogNormalFamily, NormalFamily, OrdinalFamily, WeibullFamily
from skprob.families._monotone import can_be_monotone, held_still, raw_directions
from tests.families import cases

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

QUICK = {"hidden_layer_sizes": 16, "n_members": 2, "max_iter": 25, "random_state": 0}
GLM = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs", "alpha": 0}
WAYS = {"dose": 1, "age": -1, "smokes": 1}
FAR = np.geomspace(4, 1e6, 8)
SWEEP = np.concatenate([-FAR[::-1], np.linspace(-3.5, 3.5, 71), FAR])
REFUSED = ["von_mises", "dirichlet", "histogram", "categorical", "plackett_luce"]


def table(n=400, seed=0):
    """X has voids and gaps, and the signal rises and falls with every constrained column."""
    rng = np.random.default_rng(seed)
    dose, age, u = rng.uniform(-2, 2, (3, n))
    dose, u = dose + np.sign(dose) / 2, u + np.sign(u) / 2
    smokes, town = rng.random(n) < 0.4, rng.choice(list("abc"), n)
    signal = dose + np.sin(3 * dose) - age * (1 + u) + np.cos(3 * age) + smokes * u + (town == "a")
    age[::9] = np.nan
    X = pd.DataFrame({"dose": dose, "age": age, "smokes": smokes, "u": u + age / 2, "town": town})
    return X, signal + rng.normal(0, 0.3 * np.exp(dose / 3))


def wild_rows(X, n=40):
    """Values that never met, with gaps, unknown levels and numbers far beyond the data."""
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({name: rng.choice(X[name].to_numpy(), n) for name in X})
    for name in "dose", "age", "u":
        rows[name] *= rng.choice([1, 1, 1, 0.1, 1.5, 3, 1e3, np.nan], n)
    return rows.assign(town=rows["town"].mask(rows.index == 0, "new"))


def worst_fall(predict, X):
    """The largest step against a constraint, as a share of the prediction."""
    rows, falls, moves = wild_rows(X), [], []
    rows = rows.loc[rows.index.repeat(len(SWEEP))]
    for name, way in WAYS.items():
        swept = rows.assign(**{name: np.resize(SWEEP, len(rows))})
        curves = np.reshape(predict(swept), (len(rows) // len(SWEEP), len(SWEEP), -1))
        steps = way * np.diff(curves, axis=1) / (1 + np.abs(curves[:, 1:]))
        falls.append(-steps.min())
        moves.append(steps.max())
    assert max(moves) > 1e-3, "A model that ignores X would prove nothing."
    return np.max(falls)


def holds(predict, X):
    return worst_fall(predict, X) < 1e-12


def test_a_free_model_fails_the_check():
    X, y = table()
    model = HeteroscedasticRegressor(categorical_features=None, **QUICK).fit(X, y)
    assert worst_fall(model.predict, X) > 0.01


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"activation": "relu", "n_bins": 8},
        {"hidden_layer_sizes": ()},
        {"hidden_layer_sizes": (9, 5), "n_bins": 8},
        {"hidden_layer_sizes": (9, 5)},
        {"n_bins": 0},
        {"early_stopping": False},
        {"cv": TimeSeriesSplit(2)},
        {"solver": "lbfgs", "alpha": 0.001, "hidden_layer_sizes": (6, 4)},
        GLM,
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:The network has learned the noise")
def test_it_holds_for_any_network(params):
    X, y = table()
    model = HeteroscedasticRegressor(monotonic_cst=WAYS, **QUICK | params).fit(X, y)
    assert holds(model.predict, X)


def test_it_holds_for_members_with_inputs_of_their_own(monkeypatch):
    monkeypatch.setattr(Variants, "offered", lambda _: [Variant(steps=True, screened=True)])
    X, y = table()
    X["noise"] = np.random.default_rng(2).normal(size=len(X))
    assert holds(HeteroscedasticRegressor(monotonic_cst=WAYS, **QUICK).fit(X, y).predict, X)


@pytest.mark.parametrize("kind", [BernoulliClassifier, CategoricalClassifier])
@pytest.mark.parametrize("n_bins", ["auto", 0])
def test_it_binds_the_second_class_though_doubt_cools_it(kind, n_bins):
    X, y = table()
    model = kind(monotonic_cst=WAYS, n_bins=n_bins, **QUICK).fit(X, np.where(y > 0, "yes", "no"))
    assert holds(lambda rows: model.predict_proba(rows)[:, 1], X)
    rows = pd.DataFrame({"dose": 2, "age": 0, "smokes": True, "u": [2, 1e3], "town": "a"})
    near, far = model.decision_function(rows)
    assert 0 < far < near / 2


def test_it_binds_the_whole_cdf_of_ordered_classes():
    X, y = table()
    model = OrdinalClassifier(monotonic_cst=WAYS, **QUICK).fit(X, np.digitize(y, [-2, 0, 2]))
    assert holds(lambda rows: -model.predict_proba(rows).cumsum(axis=1), X)


def test_it_binds_every_output():
    X, y = table()
    y = pd.DataFrame({"level": y, "ill": y > 0})
    model = DistributionRegressor(["normal", "bernoulli"], monotonic_cst=WAYS, **QUICK).fit(X, y)
    assert holds(lambda rows: model.predict_dist(rows).marginals[0].mean(), X)
    assert holds(lambda rows: model.predict_dist(rows).marginals[1].probs, X)


def rising_part(name, dist):
    if name == "ordinal":
        return -dist.probs.cumsum(axis=1)
    return dist.probs if name == "bernoulli" else dist.mean()


@pytest.mark.parametrize("name", [name for name in cases.NAMES if name not in REFUSED])
def test_a_pooled_mean_follows_the_declared_directions(name):
    """Whatever is free jumps about, and so do the members."""
    rng, y = np.random.default_rng(0), cases.simulate(name, 200)[1]
    family = cases.fitted(held_still(cases.family_for(name)), y)[0]
    ways = raw_directions(family)
    before, change = rng.normal(0, 1, (2, 3, 500, len(ways)))
    change = np.where(ways, ways * change**4 * rng.integers(2, size=change.shape) / 10, change)
    change *= ~np.isin(family.raw_names(), family._constant_names())
    low, high = (rising_part(name, family.pool(raw)) for raw in (before, before + change))
    assert (high >= low - 1e-12 * (1 + np.abs(low))).all()
    assert (high > low).mean() > 0.5


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", sorted(set(cases.REGISTERED) - {*REFUSED}))
def test_it_holds_for_each_family(name):
    X, signal = table()
    y = cases.truth(name, np.tanh(np.column_stack([signal / 4, X["dose"]]))).sample(random_state=0)
    family = held_still(cases.family_for(name))
    model = DistributionRegressor(family, monotonic_cst=WAYS, **QUICK | {"early_stopping": False})
    model.fit(X, y)
    assert holds(lambda rows: rising_part(name, model.predict_dist(rows)), X)


def test_it_holds_with_exposure_and_extra_zeros():
    (X, y), rng = table(), np.random.default_rng(0)
    X["years"] = rng.uniform(0.5, 2, len(X))
    counts = rng.poisson(3 * X["years"] * np.exp(y / 4)) * (
        rng.random(len(X)) > expit(X["dose"] - 2)
    )
    model = DistributionRegressor("zero_inflated_poisson", exposure="years", monotonic_cst=WAYS)
    assert holds(model.set_params(**QUICK).fit(X, counts).predict, X)


@pytest.mark.slow
def test_it_holds_for_a_censored_y():
    X, y = table()
    y = censored(np.exp(np.minimum(y, 2) / 3), event=y < 2)
    model = DistributionRegressor(WeibullFamily(constant="shape"), monotonic_cst=WAYS, **QUICK)
    assert holds(model.fit(X, y).predict, X)


@pytest.mark.slow
def test_auto_tries_only_what_can_keep_it():
    X, y = table()
    model = DistributionRegressor("auto", monotonic_cst=WAYS, **QUICK)
    assert holds(model.fit(X, np.exp(y / 2)).predict, X)
    assert "lognormal" in model.family_scores_.index
    ratings = np.digitize(y, [-2, -1, 0, 1, 2]) + 1
    assert holds(model.fit(X, ratings).predict, X)
    assert "histogram" not in model.family_scores_.index
    model.set_params(monotonic_cst=None).fit(X, ratings)
    assert "histogram" in model.family_scores_.index


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_it_holds_when_a_stored_model_trains_on(method):
    (X, y), (more, others) = table(), table(seed=1)
    model = BernoulliClassifier(monotonic_cst=WAYS, warm_start=True, **QUICK)
    model = pickle.loads(pickle.dumps(getattr(model, method)(X, y > 0)))
    assert holds(model.decision_function, X)
    getattr(model, method)(more, others + 3 * np.cos(2 * more["dose"]) > 0)
    assert holds(model.decision_function, X)
    with pytest.raises(ValueError, match="monotonic_cst has changed"):
        getattr(model.set_params(monotonic_cst={"dose": 1}), method)(X, y > 0)


def test_it_holds_for_later_dates():
    X, y = table()
    X["day"] = pd.date_range("2020", periods=len(X))
    model = GaussianNLLRegressor(monotonic_cst=WAYS, **QUICK).fit(X, y + X.index / 40)
    assert model._model.later
    assert holds(model.predict, X.assign(day=X["day"] + pd.Timedelta(days=200)))


def test_it_holds_for_a_thin_column():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 2, (600, 150)) * (rng.random((600, 150)) < 0.08)
    y = 3 * X[:, 0] - 3 * X[:, 1] + rng.normal(0, 0.1, 600)
    model = GaussianNLLRegressor(monotonic_cst={0: 1, 1: 1}, **QUICK).fit(sparse.csr_array(X), y)
    assert model._model.encoder.n_sparse
    for j, least in (0, 3), (1, 0):
        rows = X[:20].repeat(len(SWEEP), axis=0)
        rows[:, j] = np.resize(SWEEP, len(rows))
        steps = np.diff(model.predict(rows).reshape(20, -1))
        assert steps.min() > -1e-12
        assert steps.sum(axis=1).min() > least - 1e-12


def test_a_glm_is_least_squares_within_bounds():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3)) + rng.normal(size=(200, 1))
    y = X @ [1, -1, -2] + rng.normal(size=200)
    design, lower = np.column_stack([X, np.ones(200)]), [0, 0, -np.inf, -np.inf]
    expected = design @ lsq_linear(design, y, (lower, np.inf), method="bvls").x
    model = GaussianNLLRegressor(monotonic_cst=[1, 1, 0], **GLM).fit(X, y)
    assert_allclose(model.predict(X), expected, atol=1e-5)


def test_it_follows_bends_both_ways_and_leaves_the_spread_and_gaps_free():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 3000)
    mean, scale = x + np.sin(2 * x) / 2, 0.4 * np.exp(-(x**2) / 6)
    y = rng.normal(mean, scale)
    isotonic = IsotonicRegression().fit_transform(x, y)
    X, y = np.append(x, [np.nan] * 200)[:, None], np.append(y, rng.normal(-2, 0.3, 200))
    model = HeteroscedasticRegressor(monotonic_cst=[1], n_members=2, random_state=0).fit(X, y)
    assert np.std(model.predict(x[:, None]) - mean) < np.std(isotonic - mean)
    dist = model.predict_dist([[-2.5], [0], [2.5], [np.nan]])
    assert_allclose(dist.std()[:3], [0.14, 0.4, 0.14], rtol=0.25)
    assert_allclose(dist.mean()[3], -2, atol=0.15)


@pytest.mark.slow
def test_every_spelling_means_the_same():
    X, y = table()

    def predictions(constraints):
        model = GaussianNLLRegressor(monotonic_cst=constraints, **QUICK | {"max_iter": 3})
        return model.fit(X, y).predict(X)

    for spelling in [1, -1, 1, 0, 0], np.array([1.0, -1, 1, 0, 0]), pd.Series(WAYS)[::-1]:
        assert_array_equal(predictions(spelling), predictions(WAYS))
    for spelling in {}, {"town": 0}, [0] * 5:
        assert_array_equal(predictions(spelling), predictions(None))


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"town": 1}, "column 'town', which holds text"),
        ({"code": 1}, "column 'code', which holds categories"),
        ({"day": 1}, "column 'day', which holds dates"),
        ({"years": -1}, "column 'years', which is the exposure"),
        ({"Dose": 1}, r"names \['Dose'\], but X's 8 columns are \['dose'"),
        ({"dose": 2}, "but is 2 for column 'dose'"),
        ({"dose": "up"}, "but is 'up' for column 'dose'"),
        ([1, 0], "has 2 values, but X has 8 columns"),
        (1, "'monotonic_cst' parameter"),
        ("dose", "'monotonic_cst' parameter"),
    ],
)
def test_a_wrong_constraint_is_named(constraints, message):
    X = table(40)[0].assign(years=1.0, day=pd.date_range("2020", periods=40))
    X["code"] = pd.Categorical([1, 2] * 20)
    model = DistributionRegressor("poisson", exposure="years", monotonic_cst=constraints)
    with pytest.raises(ValueError, match=message):
        model.fit(X, np.arange(40))


@pytest.mark.parametrize("name", REFUSED)
def test_a_family_without_a_mean_to_bind_is_refused(name):
    assert not can_be_monotone(cases.family_for(name))
    with pytest.raises(ValueError, match="Family cannot keep it"):
        cases.estimator_for(name, monotonic_cst=[1, 0, 0]).fit(*cases.simulate(name, 60))


class Mirrored(NormalFamily):
    def pool(self, raw):
        return super().pool(raw * [-1, 1])


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (LogNormalFamily(), r"Pass family=LogNormalFamily\(constant=\['sigma'\]\)"),
        (OrdinalFamily(constant=None), "while its thresholds may depend on X"),
        (Mirrored(), "Mirrored cannot keep it"),
    ],
)
def test_a_family_whose_mean_could_move_otherwise_is_refused(family, message):
    with pytest.raises(ValueError, match=message):
        DistributionRegressor(family, monotonic_cst=[1]).fit(np.c_[:40], [1, 2, 3, 4] * 10)


def test_a_smooth_relu_gives_centiles_without_kinks():
    """On a grid ten times as fine, a slope changes a tenth as much in a step, unless it jumps."""
    rng = np.random.default_rng(0)
    age = rng.uniform(0, 18, (300, 1))
    y = rng.lognormal(1 + 2 * np.exp(-age[:, 0] / 3), 0.2)

    def sharpening(**params):
        model = DistributionRegressor("lognormal", **QUICK | params).fit(age, y)
        grids = (np.linspace(1, 17, size)[:, None] for size in (500, 5000))
        curves = (model.predict_quantiles(grid, [0.03, 0.5, 0.97]) for grid in grids)
        coarse, fine = (len(each) * np.abs(np.diff(each, 2, axis=0)).max() for each in curves)
        return fine / coarse

    assert sharpening(n_bins=0, activation="smooth_relu") < 0.11
    assert sharpening(n_bins=0) > 0.3
    assert sharpening(n_bins=8, activation="smooth_relu") > 0.3
