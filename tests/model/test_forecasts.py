"""Where a forecast lies, which rows get one, and what is said where there is none."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.model_selection import KFold, TimeSeriesSplit

from skprob import BernoulliClassifier, DistributionRegressor, HeteroscedasticRegressor
from tests.model.test_doubt import coverage
from tests.model.test_later import QUICK, panel, series

pytestmark = pytest.mark.filterwarnings("error")
SECOND = pd.Timedelta(seconds=1)


@pytest.mark.parametrize("family", ["normal", "gamma", "lognormal", "gaussian_mixture"])
def test_a_forecast_starts_where_the_past_ends(family):
    X, level = series(0, 400, rho=0.98)
    model = DistributionRegressor(family, **QUICK).fit(X, np.exp(level / 6))
    last, next_one = model.predict_dist(X[-1:]), model.predict_dist(X[-1:] + SECOND)
    assert_allclose(next_one.mean(), last.mean(), rtol=1e-3)
    assert next_one.std() > 1.3 * last.std()


def test_the_first_members_last_slope_is_not_carried_on():
    X, level = series(0, 400, rho=0.98)
    y = np.exp(level / 20 + np.maximum(np.arange(400) - 380, 0) / 20)
    models = [DistributionRegressor("lognormal", random_state=seed).fit(X, y) for seed in range(5)]
    peaks = [model.predict_dist(X + pd.Timedelta(days=400)).median().max() for model in models]
    assert np.mean(peaks) < 1.5 * y.max()


def test_a_shop_that_opened_lately_is_forecast_at_its_own_level():
    rng = np.random.default_rng(0)
    day, shop = np.divmod(np.arange(1_680), 4)
    X = pd.DataFrame({"date": np.datetime64("2020-01-01") + day, "shop": np.take([*"abcd"], shop)})
    y = rng.poisson(np.where(shop, 50, 250) * np.exp(series(0, 420)[1][day] / 60))
    past = (day < 400) & ((shop > 0) | (day >= 350))
    model = DistributionRegressor("negative_binomial", random_state=0).fit(X[past], y[past])
    assert model._model.later
    assert_allclose(model.predict(X[(day >= 400) & (shop == 0)]).mean(), 250, rtol=0.1)


def with_a_new_shop(seed):
    """X, the part of y that the season sets, and masks of the past and of the new shop."""
    day, shop = np.divmod(np.arange(4_200), 6)
    day, shop = (each[(shop > 0) | (day >= 520)] for each in (day, shop))
    X = pd.DataFrame(
        {"date": np.datetime64("2020-01-01") + day, "shop": np.take([*"abcdef"], shop)}
    )
    X["x"] = np.random.default_rng(seed).normal(size=len(X))
    return X, np.sin(day / 58) + X["x"].to_numpy() / 2, day < 600, shop == 0


@pytest.mark.parametrize("n_members", [1, 5])
def test_a_classifier_forecasts_a_new_shop_at_its_own_rate(n_members):
    X, season, past, new = with_a_new_shop(0)
    logit = season + np.where(new, 2, -2)
    y = np.random.default_rng(1).logistic(logit) > 0
    model = BernoulliClassifier(n_members=n_members, random_state=0).fit(X[past], y[past])
    assert model._model.later
    chance = pickle.loads(pickle.dumps(model)).predict_proba(X[new & ~past])[:, 1]
    assert chance.mean() == pytest.approx(expit(logit[new & ~past]).mean(), abs=0.15)


@pytest.mark.parametrize("constraint", [None, {"x": 1}])
def test_so_does_a_single_member_or_a_constrained_one(constraint):
    X, season, past, new = with_a_new_shop(0)
    mean = 2 * season + np.where(new, 30, 10)
    model = HeteroscedasticRegressor(n_members=1, monotonic_cst=constraint, random_state=0)
    model.fit(X[past], np.random.default_rng(1).normal(mean)[past])
    assert model.predict(X[new & ~past]).mean() == pytest.approx(mean[new & ~past].mean(), rel=0.12)
    if constraint:
        rising = X[new].iloc[[-1] * 50].assign(x=np.linspace(-5, 5, 50))
        assert np.diff(model.predict(rising)).min() > -1e-9


def test_an_output_that_ends_before_the_others_gets_a_warning():
    X, y = series(0)
    Y = pd.DataFrame({"early": y, "late": series(1)[1]})
    HeteroscedasticRegressor(**QUICK).fit(X, Y.mask(np.eye(3, 2, dtype=bool)[X.index % 3]))
    HeteroscedasticRegressor(**QUICK).fit(X, Y.assign(late=Y["late"].shift(-4)))
    with pytest.warns(UserWarning, match="'late' ends before the other outputs"):
        HeteroscedasticRegressor(**QUICK).fit(X, Y.assign(late=Y["late"][:800]))


@pytest.mark.parametrize("kind", ["dates", "periods", "levels"])
def test_time_that_is_only_in_the_index_gets_a_warning(kind):
    X, noise = panel()
    y, dates = noise + X.index.to_numpy() / 5, pd.DatetimeIndex(X.pop("date"))
    X.index = {"dates": dates, "periods": dates.to_period("D"), "levels": [X["shop"], dates]}[kind]
    order = np.random.default_rng(0).permutation(len(X))
    with pytest.warns(UserWarning, match="dates in X's index.*reset_index"):
        HeteroscedasticRegressor(**QUICK).fit(X.iloc[order], y[order])
    HeteroscedasticRegressor(**QUICK).fit(X, y[order])


def test_each_series_of_a_panel_ends_on_its_own_date():
    X, y = panel()
    known = (X.index < 80) | (X["shop"] == "shop 0")
    model = pickle.loads(pickle.dumps(HeteroscedasticRegressor(**QUICK).fit(X[known], y[known])))
    assert coverage(model, X[~known], y[~known]) > 0.75
    scale = model.predict_dist(X).scale
    assert scale[80:100].mean() < 0.7 * scale[~known].mean()


def test_rows_that_a_random_split_left_out_end_no_series():
    X, y = panel()
    known = np.random.default_rng(0).random(len(X)) < 0.8
    later = HeteroscedasticRegressor(**QUICK).fit(X[known], y[known])._model.later
    assert not later.spans.ends


def test_a_placeholder_for_a_date_hides_no_gap():
    X, y = series(0)
    X.loc[[0, 1], "date"] = pd.to_datetime(["1970-01-01", "2022-12-01"])
    scale = HeteroscedasticRegressor(**QUICK).fit(X[:800], y[:800]).predict_dist(X).scale
    assert scale[800:].min() > 1.3 * np.median(scale[:800])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("year", ["2010", "2030"])
def test_a_shops_opening_or_the_end_of_its_lease_is_not_taken_for_the_time(year, seed):
    X, y = panel(seed)
    days = np.random.default_rng(seed).permutation(12).repeat(100) * 200
    X = X.assign(other=np.datetime64(f"{year}-01-01") + days)[["other", "date"]]
    past = X.index < 80
    model = HeteroscedasticRegressor(**QUICK).fit(X[past], y[past])
    scale = model.predict_dist(X).scale
    assert scale[~past].mean() > 1.5 * scale[past].mean()


def test_a_date_that_was_passed_over_gets_a_warning_where_it_alone_is_later():
    X, y = series(0)
    days = np.random.default_rng(0).integers(0, 20, len(X))
    X["due"] = np.datetime64("2030-01-01") + days
    model, year = HeteroscedasticRegressor(**QUICK).fit(X, y + days), pd.Timedelta(days=365)
    model.predict(X[-9:] + year)
    with pytest.warns(UserWarning, match="'due' of X is past.*Another date was taken"):
        model.predict(X.assign(due=X["due"] + year))


CLOCKS = {
    "yyyymmdd": lambda date: date.dt.strftime("%Y%m%d").astype(int),
    "seconds": lambda date: (date - pd.Timestamp("1970")) // SECOND,
    "elapsed": lambda date: date - date.min(),
    "sale_day": lambda date: (date - date.min()).dt.days,
}


@pytest.mark.parametrize("name", CLOCKS)
def test_time_that_is_no_date_gets_a_warning_for_later_rows_alone(name):
    X, y = panel()
    X[name], past = CLOCKS[name](X.pop("date")), np.flatnonzero(X.index < 80)
    past = np.random.default_rng(0).permutation(past)
    model = pickle.loads(pickle.dumps(HeteroscedasticRegressor(**QUICK).fit(X.iloc[past], y[past])))
    model.predict(X)
    with pytest.warns(UserWarning, match=f"'{name}' of X is past its last.*as a date column"):
        model.predict(X[X.index >= 80])


@pytest.mark.parametrize("params", [{"cv": KFold(shuffle=True)}, {"early_stopping": False}, {}])
def test_so_does_a_date_where_the_folds_are_not_left_open(params):
    X, y = series(0)
    others, rows = {} if params else {"X_val": X[:800:10], "y_val": y[:800:10]}, X.index % 10 > 0
    model = HeteroscedasticRegressor(**QUICK, **params).fit(X[rows][:720], y[rows][:720], **others)
    with pytest.warns(UserWarning, match="'date' of X is past its last.*leave X_val, cv"):
        model.predict(X[800:])


def test_a_backtest_another_number_or_a_useless_year_gets_none():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"mg_per_day": rng.random(1_000), "year": np.linspace(2000, 2020, 1_000)})
    y = rng.normal(5 * X["mg_per_day"], 0.1)
    model = HeteroscedasticRegressor(**QUICK).fit(X, y)
    assert model.predict(X + 1).min() > 4
    model.set_params(cv=TimeSeriesSplit()).fit(X, y + X["year"])
    assert model.predict(X.assign(year=X["year"] + 21)).min() > 2015


def test_a_family_without_a_spread_says_that_it_cannot_cover_later_dates():
    X, level = series(0, rho=0.995)
    y = np.random.default_rng(0).poisson(200 * np.exp(level / 80))
    model = DistributionRegressor("poisson", random_state=0).fit(X, y)
    with pytest.warns(UserWarning, match="of the rows at dates that it has not seen"):
        model.predict_interval(X)
