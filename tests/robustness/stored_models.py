"""Store a small model of every estimator and family, with its predictions, for later releases.

Run ``python -m tests.robustness.stored_models`` with the oldest supported dependencies after
adding a family or raising the format. It writes only the files that are missing: a file that a
release has shipped with is never rewritten or removed.
"""

import pickle
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import TimeSeriesSplit

from skprob import BernoulliClassifier, DistributionRegressor, censored
from skprob._format import FORMAT
from skprob.calibration import CalibratedRegressorCV
from skprob.families import StudentTFamily, VonMisesFamily
from tests.families.cases import NAMES, simulate
from tests.model.test_forecasts import with_a_new_shop
from tests.model.test_limits import with_risks
from tests.robustness.helpers import TINY, parameters, table, tiny

STORED = Path(__file__).parent / "stored"
CURRENT = STORED / f"format-{FORMAT}"
N_ROWS = 120


def features():
    """Every kind of column, and gaps in each."""
    X, _ = table(N_ROWS)
    X["seen"] = X["sold"].dt.tz_localize("UTC")
    return X.astype(object).mask(np.arange(X.size).reshape(X.shape) % 11 == 0, None)


def target(name):
    return simulate(name, N_ROWS)[1]


def of_family(name, method="fit", **params):
    X = features()
    return getattr(tiny(name, **params), method)(X, target(name)), X


def of_labels(name, columns):
    X, _ = table(N_ROWS)
    return tiny(name).fit(X[["size"]], X.assign(big=X["size"] > 0)[columns]), X[["size"]]


def of_outputs(family):
    X = features()
    y = pd.DataFrame({"angle": target("von_mises"), "speed": target("gamma")})
    y["sky"] = np.where(target("bernoulli"), "clear", "dull")
    return DistributionRegressor(family, random_state=0, **TINY).fit(X, y), X


def with_exposure():
    X = features().assign(years=np.linspace(0.5, 3, N_ROWS))
    return tiny("poisson", exposure="years").fit(X, np.round(target("poisson") * X["years"])), X


def with_trials():
    X = features().assign(sown=200 + np.arange(N_ROWS))
    model = DistributionRegressor("binomial", trials="sown", random_state=0, **TINY)
    return model.fit(X, target("binomial")), X


def with_many_levels():
    X = pd.DataFrame({"shop": [f"s{row % 300}" for row in range(900)]})
    return tiny().fit(X, simulate("normal", 900)[1]), X


def with_thin_columns():
    X = pd.DataFrame(np.eye(150) * np.arange(1, 151))
    return tiny().fit(X, simulate("normal", 150)[1]), X


def with_a_void():
    y = simulate("normal", N_ROWS)[1]
    X = pd.DataFrame({"x": y + 3 * y.std() * np.sign(y - np.median(y))})
    model = tiny(n_members=2).fit(X, y)
    return model, pd.DataFrame({"x": np.linspace(X["x"].min(), X["x"].max(), 12)})


def of_censored(name):
    X, y = features(), target(name)
    return tiny(name).fit(X, censored(y, event=np.arange(N_ROWS) % 3 > 0)), X


def calibrated(name):
    X = features()
    return CalibratedRegressorCV(tiny(name), cv=2).fit(X, target(name)), X


def with_later_dates():
    """Rows on both sides of the last training date, and one beyond a column's range."""
    X = table()[0][["sold", "size"]].sort_values("sold")
    y = np.random.default_rng(0).normal(size=len(X)).cumsum()
    model = tiny(early_stopping=True, max_iter=20).fit(X[:-6], y[:-6])
    return model, X[-12:].assign(size=np.linspace(0, 5, 12))


def with_ragged_series(**params):
    """Rows past the last date of a series that ended early, and of one that did not."""
    day, is_long = np.arange(160) // 2, np.arange(160) % 2 == 0
    X = pd.DataFrame({"day": pd.Timestamp("2020") + pd.to_timedelta(day, "D")})
    X["shop"] = np.where(is_long, "a", "b")
    y = np.exp(np.sin(day / 9) + is_long + np.random.default_rng(0).normal(0, 0.1, 160))
    known = day < np.where(is_long, 77, 60)
    model = tiny("lognormal", **{"early_stopping": True, "max_iter": 40} | params)
    return model.fit(X[known], y[known]), X[-12:]


def with_differences():
    """Between two dates, in a forecast, and between two numbers."""
    rng, start = np.random.default_rng(0), pd.date_range("2020", periods=1_100)
    nights, (gain, level) = rng.integers(1, 6, 1_100), rng.normal(size=(2, 1_100))
    X = pd.DataFrame({"start": start, "end": start + pd.to_timedelta(nights, "D")})
    X["before"], X["after"] = 30 * level, 30 * level + gain
    y = nights + gain + 5 * np.sin(np.arange(1_100) / 100)
    model = tiny(early_stopping=True, max_iter=20).fit(X[:1_000], y[:1_000])
    assert model._model.later
    assert len(model._model.schema.differences) == 2
    assert model.feature_importances_.min() > 0.03
    return model, X[-12:]


def with_codes():
    """Two rows to predict have a shop that training lacked."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": 2 * rng.integers(20, size=600)})
    y = rng.normal(rng.normal(size=40)[X["shop"]], 0.3)
    model = tiny(early_stopping=True, max_iter=40, n_bins="auto").fit(X, y)
    assert model._model.encoder.numeric.coded
    return model, pd.DataFrame({"shop": [0, 2, 3, 4, 6, 8, 10, 12, 14, 16, 38, 50]})


def with_months():
    """The rows to predict cross the end of a leap year's February."""
    dates = pd.date_range("2019-03-01", "2020-03-05")
    X, y = pd.DataFrame({"day": dates}), dates.day + dates.day_of_year / 10
    model = tiny().fit(X, y.to_numpy())
    assert model._model.schema.days_of_month[0] in model._model.encoder.numeric.columns
    return model, X[-12:]


def with_a_newcomer():
    X, season, past, new = with_a_new_shop(0)
    model = tiny(early_stopping=True, max_iter=5)
    return model.fit(X[past], (season + new)[past]), X[-12:]


def beyond_the_data(name, farthest=9):
    X, y = simulate(name, N_ROWS)
    X = pd.DataFrame(X).add_prefix("x")
    model = tiny(name, n_members=2, early_stopping=True, max_iter=20).fit(X, y)
    return model, X[:12].assign(x0=np.linspace(-farthest, farthest, 12))


def with_unknowns():
    X, y = table()
    new = X[:12].astype({"town": object})
    new.loc[::4, "town"], new.loc[::3, "size"] = "Lima", np.nan
    return tiny().fit(X, y), new


def with_filled_gaps():
    X, y = table()
    X["bulk"] = X["size"] + np.random.default_rng(0).normal(0, 0.2 * X["size"].std(), len(X))
    new = X[:12].copy()
    new.loc[::2, "size"], new.loc[::3, "bulk"] = np.nan, np.nan
    model = tiny().fit(X, y)
    assert model._model.doubt.unknowns.filler
    return model, new


def with_offsets():
    X = pd.DataFrame({"town": np.resize(["Oslo", "Rome", "Bern"], 300)})
    y = np.random.default_rng(0).poisson(np.resize([1, 5, 30], 300))
    return tiny("poisson", max_iter=20).fit(X, y), pd.DataFrame({"town": ["Oslo", "Lima"]})


def with_gap_offsets():
    X = pd.DataFrame({"size": np.linspace(0, 3, 300)})
    y = np.random.default_rng(0).poisson(np.exp(X["size"]))
    return tiny("poisson", max_iter=20).fit(X, y), pd.DataFrame({"size": [1.5, np.nan]})


def with_gaps_together():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3))).add_prefix("x")
    new = X[:4].mask(np.tri(4, 3, -1, dtype=bool))
    return tiny("bernoulli", max_iter=20).fit(X, X.sum(axis=1) > 2), new


def with_a_straight_range():
    """Rows within it, and beyond each end."""
    X = pd.DataFrame({"amount": np.random.default_rng(0).lognormal(size=N_ROWS)})
    return tiny().fit(X, X["amount"]), pd.DataFrame({"amount": [-5, 0.5, 3, 8, 1_000]})


def with_tails():
    """Rows along each of them, and beyond."""
    X = pd.DataFrame({"gain": np.sinh(np.linspace(-2, 2, N_ROWS) ** 3)})
    new = pd.DataFrame({"gain": [-1e5, -900, 3, 700, 1_400, 1e4]})
    return tiny().fit(X, np.arcsinh(X["gain"])), new


def with_a_long_tail(name="normal"):
    X, y = table()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* totals will be wrong")  # It is barely trained.
        return tiny(name).fit(X, np.exp(y)), X


def with_a_long_tail_in_a_vector():
    X, y = table()
    return tiny("multivariate_normal").fit(X, np.column_stack([np.exp(y), X["size"]])), X


def with_a_limited_spread():
    X, y, new = with_risks("lognormal")
    return DistributionRegressor("lognormal", n_members=2, random_state=0).fit(X, y), new


def with_a_constraint():
    X, y = table()
    model = tiny("bernoulli", monotonic_cst={"size": 1}).fit(X, y > np.median(y))
    return model, X[:12].assign(size=np.linspace(-9, 9, 12))


def with_screening():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1_000, 14))).add_prefix("x")
    model = DistributionRegressor(n_members=2, max_iter=10, random_state=0)
    return model.fit(X, (X.x0 > 0.3) * (X.x1 < 0.5) + 0.01 * X.x2), X


def with_steps():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1_500, 4))).add_prefix("x")
    y = ((X.x0 > 0.93) & (X.x1 < 0.37)) | ((X.x2 < -1.21) & (X.x3 > -0.55))
    return BernoulliClassifier(n_members=2, max_iter=20, random_state=0).fit(X, y), X


def retrained():
    X, y = simulate("bernoulli", 1_000)
    X = pd.DataFrame(X).add_prefix("x")
    return BernoulliClassifier(n_members=2, n_bins=2, max_iter=5, random_state=0).fit(X, y), X


def streamed_long():
    """The members have parted from their optimisers, by an average and a shift. Blanks are gaps."""
    X, y = table()
    X["town"] = X["town"].astype(object).mask(np.arange(len(X)) % 5 == 0, None)
    model = tiny("least_squares", batch_size=1)
    for _ in range(5):
        model.partial_fit(X, y)
    return model, X.assign(town=X["town"].fillna(" "))


def backtested():
    """With a splitter and a request for metadata, which are stored in forms of their own."""
    X, model = features(), tiny(cv=TimeSeriesSplit(2), early_stopping=True)
    with config_context(enable_metadata_routing=True):
        model.set_score_request(sample_weight="w")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "TimeSeriesSplit takes")  # X's dates are in no order.
        return model.fit(X, target("normal")), X


# Each gives a fitted model, and rows for it to predict.
MODELS = {
    **{name: partial(of_family, name) for name in NAMES},
    "multilabel": partial(of_labels, "bernoulli", ["lift", "big"]),
    "label_columns": partial(of_labels, "categorical", ["town", "lift"]),
    "mixed_outputs": partial(
        of_outputs,
        {"angle": VonMisesFamily(period=360), "speed": StudentTFamily("df"), "sky": "bernoulli"},
    ),
    "auto": partial(of_outputs, "auto"),
    "exposure": with_exposure,
    "trials": with_trials,
    "many_levels": with_many_levels,
    "thin_columns": with_thin_columns,
    "void": with_a_void,
    "later_dates": with_later_dates,
    "anchored": with_ragged_series,
    "differences": with_differences,
    "codes": with_codes,
    "months": with_months,
    "newcomer": with_a_newcomer,
    "clocked": partial(with_ragged_series, early_stopping=False),
    "straight": with_a_straight_range,
    "tails": with_tails,
    "long_tail": with_a_long_tail,
    **{f"long_{n}": partial(with_a_long_tail, n) for n in ("laplace", "student_t", "sinh_arcsinh")},
    "long_gaussian_mixture": partial(with_a_long_tail, "gaussian_mixture"),
    "long_vectors": with_a_long_tail_in_a_vector,
    "limited_spread": with_a_limited_spread,
    "disagreeing": partial(of_family, "gamma", early_stopping=True, max_iter=20),
    **{f"far_{n}": partial(beyond_the_data, n) for n in ("beta", "histogram", "sinh_arcsinh")},
    "far_off": partial(beyond_the_data, "normal", 100),
    "unknowns": with_unknowns,
    "filled": with_filled_gaps,
    "offsets": with_offsets,
    "gap_offsets": with_gap_offsets,
    "gaps_together": with_gaps_together,
    "constrained": with_a_constraint,
    "raced": with_screening,
    "retrained": retrained,
    "stepped": with_steps,
    "backtested": backtested,
    "deep": partial(of_family, "normal", hidden_layer_sizes=(4, 3), activation="relu"),
    "glm": partial(of_family, "gamma", hidden_layer_sizes=(), n_bins=0, solver="lbfgs"),
    "streamed": partial(of_family, "normal", "partial_fit"),
    "streamed_long": streamed_long,
    "censored": partial(of_censored, "weibull"),
    "calibrated": partial(calibrated, "gamma"),
}


def predictions(model, X):
    return {"predict": model.predict(X), **parameters(model.predict_dist(X))}


def record(name):
    """A model, some rows, and what it predicts for them, with no object of pandas."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model, X = MODELS[name]()
    X = X[:12]
    return {
        "model": model,
        "columns": {key: [_plain(cell) for cell in column] for key, column in X.items()},
        "distribution": model.predict_dist(X),
        "predictions": predictions(model, X),
    }


def _plain(cell):
    if isinstance(cell, pd.Timestamp):
        return cell.to_pydatetime()
    return cell.to_pytimedelta() if isinstance(cell, pd.Timedelta) else cell


if __name__ == "__main__":
    CURRENT.mkdir(parents=True, exist_ok=True)
    for name in MODELS:
        if not (path := CURRENT / f"{name}.pkl").exists():
            path.write_bytes(pickle.dumps(record(name), protocol=4))
