"""The coverage of 90% intervals on later rows, beyond the data and from few rows.

Run by hand: ``python -m tests.benchmarks.reliability FOLDER [PART ...]``.
"""

import argparse
import warnings
from itertools import product

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit, train_test_split

from skprob import DistributionRegressor, GaussianNLLRegressor, HeteroscedasticRegressor
from tests.benchmarks.series import autoregressive, real_series
from tests.benchmarks.tables import read_baselines, read_table

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs"}


def judged(model, X, y):
    """Coverage, mean width and interval score: the width, plus 20 times any miss."""
    lower, upper = model.predict_interval(X, 0.9)
    miss = np.maximum(np.maximum(lower - y, y - upper), 0)
    width = np.mean(upper - lower)
    return pd.Series(
        {"coverage": np.mean(miss == 0), "width": width, "score": width + 20 * miss.mean()}
    )


def forecast(model, X, y):
    """The figures of the last fifth of the rows."""
    X_past, X_later, y_past, y_later = train_test_split(X, y, test_size=0.2, shuffle=False)
    return judged(model.fit(X_past, y_past), X_later, y_later)


def later(folder):
    runs = [
        forecast(HeteroscedasticRegressor(random_state=s), *autoregressive(s)) for s in range(20)
    ]
    print("AR(1), over 20 seeds:", pd.DataFrame(runs).mean().round(3).to_dict())
    results = pd.DataFrame(
        {
            name: sum(forecast(HeteroscedasticRegressor(random_state=s), X, y) for s in range(2))
            / 2
            for name, (X, y) in real_series().items()
        }
    ).T
    print(results.round(2), f"\nMean coverage: {results.coverage.mean():.3f}")

    X, y, X_test, y_test = read_table(folder, "hotel_rates").split(0)
    for title in ["a number", "a date"]:
        model = HeteroscedasticRegressor(random_state=0).fit(X, y)
        print(f"hotel_rates, arrival as {title}:", judged(model, X_test, y_test).round(3).to_dict())
        if title == "a number":
            X, X_test = (
                part.assign(arrival_date_num=_as_date(part.arrival_date_num))
                for part in (X, X_test)
            )


def _as_date(year):
    return pd.Timestamp("2000-01-01") + pd.to_timedelta(((year - 2000) * 365.25).round(), "D")


def backtest(folder):
    """The interval score of six seeds that stop on a `TimeSeriesSplit`, over their median."""
    for name, (X, y) in real_series().items():
        models = [HeteroscedasticRegressor(cv=TimeSeriesSplit(), random_state=s) for s in range(6)]
        runs = pd.DataFrame([forecast(model, X, y) for model in models])
        ratios = np.round(runs.score / runs.score.median(), 2).tolist()
        print(
            f"{name:24} {runs.coverage.mean():.2f} {runs.score.median():9.4g}", ratios, flush=True
        )


def edge_splits(X, y):
    """Hold out the low and then the high end of the column that goes most closely with y."""
    X = X.sample(min(len(X), 3_000), random_state=0)
    y, numbers = y[X.index], X.select_dtypes("number").dropna(axis=1)
    x = X[numbers.loc[:, numbers.nunique() > 10].corrwith(y, method="spearman").abs().idxmax()]
    for out in (x < x.quantile(0.15), x > x.quantile(0.85)):
        yield X[~out], y[~out], X[out], y[out]


def edges(folder):
    results = {}
    for table in (read_table(folder, name) for name in read_baselines(folder).index):
        for end, (X, y, *beyond) in enumerate(
            edge_splits(table.X, table.y) if table.regression else []
        ):
            model = HeteroscedasticRegressor(random_state=0).fit(X, y)
            results[table.name, ["low", "high"][end]] = judged(model, *beyond)
    results = pd.DataFrame(results).T
    print(results.round(3).to_string())
    print(f"Mean coverage: {results.coverage.mean():.3f}")
    print(f"Interval score, in geometric mean: {np.exp(np.log(results.score).mean()):.3f}")


def few(folder):
    models = {
        "default": HeteroscedasticRegressor(),
        "least-squares GLM": GaussianNLLRegressor(**GLM),
        "heteroscedastic GLM": HeteroscedasticRegressor(**GLM),
        "lbfgs network": HeteroscedasticRegressor(solver="lbfgs"),
        "early_stopping=False": HeteroscedasticRegressor(early_stopping=False),
    }
    for name, model in models.items():
        for n in (30, 60):
            runs = []
            for seed in range(40 if "GLM" in name or name == "default" else 5):
                rng = np.random.default_rng(seed)
                X = rng.normal(size=(n + 500, 5))
                y = rng.normal(X[:, 0] + 0.5 * X[:, 1])
                with warnings.catch_warnings(record=True) as caught:
                    warnings.simplefilter("always")
                    model.set_params(random_state=seed).fit(X[:n], y[:n])
                warned = any("too narrow" in str(each.message) for each in caught)
                runs.append([judged(model, X[n:], y[n:]).coverage, warned])
            coverage, warned = np.mean(runs, axis=0)
            print(f"{name:22} {n} rows: {coverage:.3f}, {warned:.0%} of fits warn", flush=True)


def short(folder):
    """Each family's coverage on the regression tables whose y is positive, cut to a few rows."""
    names = ["normal", "student_t", "lognormal", "gamma", "weibull"]
    models = {name: DistributionRegressor(name) for name in names}
    models["least squares"] = GaussianNLLRegressor()
    models["one member"] = HeteroscedasticRegressor(n_members=1)
    tables = (read_table(folder, name) for name in read_baselines(folder).index)
    results = []
    for table in (each for each in tables if each.regression and each.y.min() > 0):
        for n, seed in product((50, 200), range(3)):
            X, X_new, y, y_new = train_test_split(table.X, table.y, train_size=n, random_state=seed)
            for name, model in models.items():
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # So few rows leave many levels unseen.
                    model.set_params(random_state=seed).fit(X, y)
                    results.append((name, n, judged(model, X_new[:1_000], y_new[:1_000]).coverage))
    print(pd.DataFrame(results).pivot_table(index=0, columns=1, values=2).round(3))


def wide(folder):
    """Simulated tables in which every column has a weak effect."""
    for (n, d), seed in product([(500, 200), (2_000, 500), (1_000, 1_000)], range(3)):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n + 3_000, d))
        y = rng.normal(X @ rng.normal(size=d) / d**0.5, 0.5)
        model = HeteroscedasticRegressor(random_state=seed).fit(X[:n], y[:n])
        print(f"{n} rows, {d} columns: {judged(model, X[n:], y[n:]).coverage:.3f}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (later, backtest, edges, few, short, wide)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("parts", nargs="*", help=f"any of {list(parts)}")
    args = parser.parse_args()
    for name in args.parts or parts:
        print(f"\n== {name}", flush=True)
        parts[name](args.folder)
