"""Days that recur by the month or by the year get their effects, in forecasts too."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skprob import DistributionRegressor
from skprob._data.columns import calendar
from tests.robustness.helpers import tiny


def test_the_parts_of_a_date_are_those_that_pandas_finds():
    dates = pd.date_range("1895-01-01", "2105-01-01", freq="31h").insert(5, pd.NaT)
    seconds = (dates - pd.Timestamp(0)).total_seconds().to_numpy()
    of_day, of_week, of_year, of_month = calendar(seconds, has_months=True)
    assert_array_equal(of_day, 3_600 * dates.hour)
    assert_array_equal(of_week, dates.day_of_week)
    assert_array_equal(of_year + 1, dates.day_of_year + ((dates.month > 2) & ~dates.is_leap_year))
    assert_array_equal(of_month + 1, np.where(dates.is_month_end, 31, dates.day))


def forecast(is_special, factor, n_shops):
    """From four years of sales: the fifth's predicted means over the true ones, and which rows."""
    rng, dates = np.random.default_rng(0), pd.date_range("2018", "2022-12-31").repeat(n_shops)
    X = pd.DataFrame({"date": dates, "shop": pd.Categorical(np.arange(len(dates)) % n_shops)})
    usual = np.exp(0.2 * np.sin(dates.day_of_year.to_numpy() / 58) + 0.3 * (dates.day_of_week > 4))
    mean, past = usual * np.where(is_special(dates), factor, 1), dates.year < 2022
    model = DistributionRegressor("gamma", n_members=2, random_state=0)
    model = pickle.loads(pickle.dumps(model.fit(X[past], rng.gamma(100, mean[past] / 100))))
    return model.predict(X[~past]) / mean[~past], is_special(dates)[~past]


@pytest.mark.parametrize(
    "is_special",
    [lambda dates: dates.day == 1, lambda dates: dates.day == 15, lambda dates: dates.is_month_end],
    ids=["first", "middle", "last"],
)
def test_a_forecast_keeps_a_day_of_the_month(is_special):
    ratios, special = forecast(is_special, 2.5, n_shops=1)
    assert ratios[special].mean() == pytest.approx(1, abs=0.15)
    assert ratios[~special].mean() == pytest.approx(1, abs=0.03)


def test_a_forecast_of_several_shops_keeps_most_of_a_holiday():
    ratios, special = forecast(lambda dates: dates.strftime("%m-%d") == "12-25", 3, n_shops=6)
    assert ratios[special].mean() == pytest.approx(1, abs=0.4)


DATES = pd.date_range("2019-03-07", periods=1_000)


def reads_the_month(y, **columns):
    X = pd.DataFrame({"date": DATES, **columns})
    family = "normal" if np.asarray(y).dtype.kind == "f" else "bernoulli"
    model = tiny(family).fit(X, y)._model
    return model.schema.days_of_month[0] in model.encoder.numeric.columns


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(3))
def test_the_day_of_the_month_is_read_only_where_y_follows_it(seed):
    noise, weather = np.random.default_rng(seed).normal(size=(2, len(DATES)))
    day, trend = DATES.day.to_numpy(), np.arange(len(DATES)) / 50
    assert not reads_the_month(noise + trend + 3 * (DATES.day_of_week > 4))
    assert not reads_the_month(noise.cumsum())
    assert not reads_the_month(noise + 3 * (day == 15), is_pay_day=day == 15)
    assert reads_the_month(noise + trend + 3 * (day == 15))
    assert reads_the_month(noise + 0.5 * np.sin(day / 5))
    assert reads_the_month(noise + 10 * weather + 3 * (day == 15), weather=weather)
    assert reads_the_month(np.where(noise + 2 * (day < 4) > 1, "late", "on time"))


def test_a_day_that_stood_out_once_is_not_forecast_again():
    rng, dates = np.random.default_rng(0), pd.date_range("2019", "2020-06-30").repeat(20)
    X = pd.DataFrame({"date": dates, "shop": pd.Categorical(np.arange(len(dates)) % 20)})
    y, past = rng.poisson(np.where(dates == "2019-04-10", 20, 100)), dates.year < 2020
    model = DistributionRegressor("negative_binomial", n_members=2, random_state=0)
    a_year_on = X[(dates >= "2020-04-09") & (dates <= "2020-04-10")]
    assert model.fit(X[past], y[past]).predict(a_year_on) == pytest.approx(100, rel=0.15)
