"""`CalibratedRegressorCV` beside MAPIE: 90% intervals round one and the same default model.

Run by hand: ``python -m tests.benchmarks.calibration FOLDER [name ...]``.
"""

import argparse
from copy import deepcopy

import numpy as np
import pandas as pd
from mapie.regression import (
    ConformalizedQuantileRegressor,
    CrossConformalRegressor,
    SplitConformalRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, train_test_split

from skprob import DistributionRegressor
from skprob.calibration import CalibratedRegressorCV
from skprob.metrics import nll
from tests.benchmarks.tables import read_baselines, read_table
from tests.benchmarks.timing import print_machine

COVERAGE = 0.9
MOST_ROWS = 2400
OWN = "all rows: the model's own"


def bounds_of(method, X):
    return method.predict_interval(X)[1][:, :, 0].T


def predictions(X, y, X_test, seed):
    """Each method's distribution for the test rows or, from MAPIE, only its interval."""
    model = DistributionRegressor("normal", random_state=seed)
    crossed = CalibratedRegressorCV(model, cv=KFold(5)).fit(X, y).predict_dist(X_test)
    plus = CrossConformalRegressor(model, COVERAGE, cv=KFold(5)).fit_conformalize(X, y)

    X_fit, X_spare, y_fit, y_spare = train_test_split(X, y, test_size=0.25, random_state=seed)
    model.fit(X_fit, y_fit)
    frozen = CalibratedRegressorCV(FrozenEstimator(model)).fit(X_spare, y_spare)
    levels = (1 - COVERAGE) / 2, (1 + COVERAGE) / 2, 0.5
    ends = [deepcopy(model).set_params(point=level) for level in levels]
    on_quantiles = ConformalizedQuantileRegressor(ends, COVERAGE, prefit=True)
    on_mean = SplitConformalRegressor(model, COVERAGE, prefit=True)
    return {
        OWN: crossed.base,
        "all rows: CalibratedRegressorCV": crossed,
        "all rows: MAPIE, CV+": bounds_of(plus, X_test),
        "spare rows: the model's own": model.predict_dist(X_test),
        "spare rows: CalibratedRegressorCV": frozen.predict_dist(X_test),
        "spare rows: MAPIE, quantiles": bounds_of(
            on_quantiles.conformalize(X_spare, y_spare), X_test
        ),
        "spare rows: MAPIE, mean": bounds_of(on_mean.conformalize(X_spare, y_spare), X_test),
    }


def judge(y, predicted):
    whole = hasattr(predicted, "interval")
    lower, upper = predicted.interval(COVERAGE) if whole else predicted
    miss, width = np.abs(y - np.clip(y, lower, upper)), np.mean(upper - lower)
    return {
        "coverage": np.mean(miss == 0),
        "width": width,
        "interval score": width + 2 / (1 - COVERAGE) * miss.mean(),
        "RMSE": np.sqrt(np.mean((y - predicted.mean()) ** 2)) if whole else np.nan,
        "NLL": nll(y, predicted) if whole else np.nan,
    }


def compare(table, seed):
    """A row for each method. Sizes are ratios to the model's own, and the NLL is a difference."""
    X = table.X.sample(min(len(table.X), MOST_ROWS), random_state=seed)
    X, X_test, y, y_test = train_test_split(X, table.y[X.index], test_size=1 / 3, random_state=seed)
    found = predictions(X, y, X_test, seed)
    figures = pd.DataFrame({name: judge(y_test.to_numpy(), each) for name, each in found.items()}).T
    figures[["width", "interval score", "RMSE"]] /= figures.loc[OWN, "width":"RMSE"]
    figures["NLL"] -= figures.loc[OWN, "NLL"]
    return figures


def main(folder, names, seeds):
    print_machine("mapie")
    results = []
    for name in names or read_baselines(folder).index:
        if (table := read_table(folder, name)).regression:
            for seed in range(seeds):
                results.append(compare(table, seed))
                print(f"\n{name}, seed {seed}\n{results[-1].round(3).to_string()}", flush=True)
    by_method = pd.concat(results).groupby(level=0, sort=False)
    summary = by_method.mean()
    ratios = ["width", "interval score", "RMSE"]
    summary[ratios] = by_method[ratios].agg(lambda each: np.exp(np.log(each).mean()))
    summary["median NLL"] = by_method["NLL"].median()
    summary.insert(1, "least", by_method["coverage"].min())
    print(f"\nMeans over {len(results)} splits, geometric for ratios")
    print(summary.round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=1)
    main(**vars(parser.parse_args()))
