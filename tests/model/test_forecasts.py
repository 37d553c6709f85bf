"""Where a forecast lies, which rows get one, and what is said where there is none."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold, TimeSeriesSplit

from skprob import DistributionRegressor, HeteroscedasticRegressor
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
    model = DistributionRegressor("lognormal", random_state=0).fit(X, y)
    assert model.predict_dist(X + pd.Timedelta(days=400)).median().max() < 1.5 * y.max()


def test_a_shop_that_opened_lately_is_forecast_at_its_own_level():
    rng = np.random.default_rng(0)
    day, shop = np.divmod(np.arange(1_680), 4)
    X = pd.DataFrame({"date": np.datetime64("2020-01-01") + day, "shop": np.take([*"abcd"], shop)})
    y = rng.poisson(np.where(shop, 50, 250) * np.exp(series(0, 420)[1][day] / 60))
    past = (day < 400) & ((shop > 0) | (day >= 350))
    model = DistributionRegressor("negative_binomial", random_state=0).fit(X[past], y[past])
    assert model._model.later
    assert_allclose(model.predict(X[(day >= 400) & (shop == 0)]).mean(), 250, rtol=0.1)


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
