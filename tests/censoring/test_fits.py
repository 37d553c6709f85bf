"""Fits of a censored y, against SciPy and against the truth of simulations."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skprob
from skprob import DistributionRegressor, censored
from skprob.families import LogNormalFamily, NormalFamily, WeibullFamily
from skprob.metrics import concordance, neg_nll_scorer, nll
from tests.censoring.cases import GLM, every_kind

QUICK = {"n_members": 1, "hidden_layer_sizes": 16, "random_state": 0}
LAWS = {
    NormalFamily(constant="scale"): stats.norm,
    LogNormalFamily(constant="sigma"): lambda at, spread: stats.lognorm(spread, 0, np.exp(at)),
    WeibullFamily(constant="shape"): lambda at, spread: stats.weibull_min(
        1 / spread, 0, np.exp(at)
    ),
}


def lifetimes(n=600):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 2))
    life, end = 100 * np.exp(0.7 * X[:, 0]) * rng.weibull(1.5, n), rng.uniform(0, 250, n)
    return X, censored(np.minimum(life, end), event=life < end), life


@pytest.mark.parametrize("family", LAWS, ids=lambda family: family.name)
def test_a_glm_reaches_the_maximum_that_scipy_finds(family):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    y = every_kind(LAWS[family](1 + 0.5 * x, 0.7).rvs(random_state=rng), rng)

    def loss(beta):
        law = LAWS[family](beta[0] + beta[1] * x, np.exp(beta[2]))
        between = law.sf(np.maximum(y["lower"], y["entry"])) - law.sf(y["upper"])
        chance = np.where(y["lower"] == y["upper"], law.pdf(y["lower"].clip(-99)), between)
        return -np.log(chance / law.sf(y["entry"])).mean()

    model = DistributionRegressor(family, **GLM).fit(x[:, None], y)
    best = optimize.minimize(loss, [1, 0, 0]).fun
    assert nll(y, model.predict_dist(x[:, None])) == pytest.approx(best, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("scale", [None, 2.0])
def test_least_squares_becomes_a_tobit(scale):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 1))
    latent = rng.normal(3 * X[:, 0], 2)
    y = censored(np.where(latent > 0, latent, np.nan), latent.clip(0))
    model = skprob.GaussianNLLRegressor(scale, **GLM).fit(X, y)
    assert model.scale_ == pytest.approx(2, rel=0.05)
    np.testing.assert_allclose(model.predict([[-1], [1]]), [-3, 3], atol=0.2)


@pytest.mark.long
def test_demand_is_recovered_from_sales_that_stock_capped():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (4000, 2))
    mean = 8 * np.exp(0.6 * X[:, 0])
    demand, stock = rng.poisson(mean), rng.poisson(1.1 * mean)
    sales = np.minimum(demand, stock)
    model = DistributionRegressor("poisson", **QUICK).fit(X, censored(sales, event=demand < stock))
    assert sales.mean() < 0.9 * mean.mean()
    assert model.predict(X).mean() == pytest.approx(mean.mean(), rel=0.02)


@pytest.mark.parametrize("door", ["fit", "X_val", "partial_fit", "warm_start"])
def test_every_door_learns_the_uncensored_lifetime(door):
    X, y, life = lifetimes(3000)
    family = WeibullFamily(constant="shape")
    model = DistributionRegressor(family, warm_start=door == "warm_start", **QUICK)
    if door == "partial_fit":
        for _ in range(15):
            model.partial_fit(X, y)
    elif door == "X_val":
        model.fit(X[:2000], y[:2000], X_val=X[2000:], y_val=y[2000:])
        assert model.validation_loss_curve_.min() == pytest.approx(model.validation_nll_, abs=0.02)
    else:
        model.fit(X[:500], life[:500]).fit(X, y)
    dist = pickle.loads(pickle.dumps(model)).predict_dist(X)
    best = -stats.weibull_min(1.5, 0, 100 * np.exp(0.7 * X[:, 0])).logpdf(life).mean()
    assert nll(life, dist) == pytest.approx(best, abs=0.03)
    assert model.loss_curve_[-1] == pytest.approx(nll(y, dist), abs=0.1)
    assert model.score(X, y) == concordance(y, dist) > 0.7


@pytest.mark.parametrize("is_censored", ["y", "y_val"])
def test_only_one_of_y_and_y_val_need_be_censored(is_censored):
    X, y, life = lifetimes(3000)
    y, y_val = (y, life) if is_censored == "y" else (life, y)
    model = DistributionRegressor(WeibullFamily(constant="shape"), **QUICK)
    model.fit(X[:2000], y[:2000], X_val=X[2000:], y_val=y_val[2000:])
    best = -stats.weibull_min(1.5, 0, 100 * np.exp(0.7 * X[:, 0])).logpdf(life).mean()
    assert nll(life, model.predict_dist(X)) == pytest.approx(best, abs=0.03)


def test_rows_that_are_nearly_always_censored_keep_a_sane_spread():
    X, y, life = lifetimes(3000)
    models = [DistributionRegressor("weibull", **QUICK | {"random_state": s}) for s in range(5)]
    best = -stats.weibull_min(1.5, 0, 100 * np.exp(0.7 * X[:, 0])).logpdf(life).mean()
    assert np.mean([nll(life, each.fit(X, y).predict_dist(X)) for each in models]) < best + 0.1


def test_a_censored_y_passes_through_pipelines_and_searches():
    X, y, _ = lifetimes()
    pipeline = make_pipeline(StandardScaler(), DistributionRegressor("weibull", **QUICK))
    assert (cross_val_score(pipeline, X, y, cv=2) > 0.7).all()
    grid = {"distributionregressor__family": ["normal", "weibull"]}
    search = GridSearchCV(pipeline, grid, scoring=neg_nll_scorer, cv=2).fit(X, y)
    assert search.best_estimator_[-1].family == "weibull"
    theirs = np.rec.fromarrays([y["upper"] < np.inf, y["lower"]], names="dead,days")
    folds = skprob.cross_val_predict_dist(pipeline, X, theirs, cv=2)
    assert nll(y, folds) == pytest.approx(-search.best_score_)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: censored([1, 5, 6], [2, 4, 3]), "bounds cross in 2 of 3 rows, first in row 1"),
        (lambda: censored([1, 2], [3, 3], entry=[0, 4]), "entry is not before.*first in row 1"),
        (lambda: censored([1, 2], event=[1, 0], entry=[0, 4]), "before the entry.*in row 1"),
        (lambda: censored([1, 2], event=[1, 2]), "neither true nor false.*first in row 1"),
        (lambda: censored([1, 2, -3], event=[1, 0, 1]), "outside that support.*first in row 2"),
        (lambda: censored([1, 2, None], [1, 2, 0]), "outside that support.*first in row 2"),
        (lambda: censored([1, 2, 3], event=False), "Every row of y, from row 0 on, is censored"),
        (lambda: censored(None, [1, 2, 3]), "Every row of y, from row 0 on, is censored"),
    ],
)
def test_impossible_bounds_are_refused_by_row(make, message):
    with pytest.raises(ValueError, match=message):
        DistributionRegressor("weibull").fit(np.eye(3), make())


def test_flags_in_another_order_than_the_times_warn():
    table = pd.DataFrame({"days": [1, 2, 3], "died": [True, False, False]})
    with pytest.warns(UserWarning, match="index of event is ordered differently"):
        censored(table["days"], event=table["died"][::-1])


def test_a_row_is_named_by_its_place_among_those_of_no_weight():
    with pytest.raises(ValueError, match="first in row 2"):
        DistributionRegressor("gamma").fit(np.eye(3), censored([-1, 2, -3]), [0, 1, 1])


@pytest.mark.parametrize(
    "model",
    [
        skprob.CategoricalClassifier(),
        skprob.BernoulliClassifier(),
        DistributionRegressor("von_mises"),
    ],
)
def test_what_has_no_order_refuses_a_censored_y(model):
    with pytest.raises(ValueError, match="y is censored"):
        model.fit(np.eye(3), censored([1, 2, 3], event=[1, 0, 1]))


@pytest.mark.slow
def test_auto_reads_the_kind_of_y_from_its_bounds():
    X, y, life = lifetimes(1500)
    rng = np.random.default_rng(1)
    demand, latent = rng.poisson(3 * np.exp(X[:, 0] / 2)), rng.normal(X[:, 0], 1)
    visits = 30 * (life // 30)
    targets = [
        (y, {"weibull", "gamma"}),
        (censored(visits, visits + 30), {"weibull", "gamma"}),
        (censored(demand.clip(0, 4), event=demand < 4), {"poisson", "negative_binomial"}),
        (censored(np.where(latent > 0, latent, np.nan), latent.clip(0)), {"normal", "student_t"}),
    ]
    for target, right in targets:
        model = DistributionRegressor("auto", **QUICK).fit(X, target)
        assert set(model.family_scores_.index[:2]) & right
        assert model.family_.support == skprob.families._registry.make_family(min(right)).support


@pytest.mark.slow
def test_auto_chooses_for_each_output_on_its_own_rows():
    X, _, life = lifetimes(1500)
    rng = np.random.default_rng(1)
    y = pd.DataFrame({"life": life, "old": np.where(life > 99, "yes", "no")})
    model = DistributionRegressor("auto", **QUICK).fit(X, y.mask(rng.random(y.shape) < 0.4))
    assert model.family_["life"].name in ("weibull", "gamma")
    assert model.family_["old"].classes_.tolist() == ["no", "yes"]


def twelve_months():
    """Everyone is followed for that long, and leaves with a chance of 5% in each."""
    rng = np.random.default_rng(0)
    months = rng.geometric(0.05, 1_500)
    return rng.normal(size=(1_500, 1)), np.minimum(months, 12), months <= 12


@pytest.mark.long
@pytest.mark.parametrize("step", [0, 1])
def test_auto_lets_survivors_outlast_the_study(step, recwarn):
    X, months, left = twelve_months()
    y = censored(months + step * ~left, event=left)
    dist = DistributionRegressor("auto", **QUICK).fit(X, y).predict_dist(X)
    assert dist.sf(12).mean() == pytest.approx(0.95**12, abs=0.04)
    assert any("add 1" in str(each.message) for each in recwarn) == (step == 0)
    assert dist.sf(24).mean() == pytest.approx(0.95**24, abs=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", ["histogram", "negative_binomial"])
def test_a_family_with_masses_says_that_an_open_end_includes_its_bound(family):
    X, months, left = twelve_months()
    model = DistributionRegressor(family, **QUICK)
    with pytest.warns(UserWarning, match="both values and open ends at 12"):
        model.fit(X, censored(months, event=left))
    model.fit(X, censored(months + ~left, event=left))
    assert model.predict_dist(X).sf(12).mean() == pytest.approx(0.95**12, abs=0.04)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(10))
def test_slow_sales_under_a_varying_stock_are_no_end_of_a_study(seed):
    rng = np.random.default_rng(seed)
    demand, stock = rng.poisson(0.3, 3_000), rng.integers(1, 6, 3_000)
    y = censored(np.minimum(demand, stock), event=demand < stock)
    X = rng.normal(size=(3_000, 1))
    assert DistributionRegressor("poisson", **GLM).fit(X, y).predict([[0]]) == pytest.approx(
        0.3, abs=0.03
    )


@pytest.mark.filterwarnings("error")
def test_rows_that_are_open_after_one_period_show_the_same():
    rng = np.random.default_rng(0)
    months, followed = rng.geometric(0.2, 1_500), rng.geometric(0.1, 1_500)
    X, left = rng.normal(size=(1_500, 1)), months <= followed
    model, times = DistributionRegressor("negative_binomial", **GLM), np.minimum(months, followed)
    with pytest.warns(UserWarning, match="both values and open ends at 1[.]"):
        model.fit(X, censored(times, event=left))
    model.fit(X, censored(times + ~left, event=left))
    assert model.predict(X).mean() == pytest.approx(5, rel=0.1)
