"""Scores on tables of the Penn Machine Learning Benchmarks, as ratios to each one's best peer.

Run by hand: ``python -m tests.benchmarks.pmlb FOLDER [--auto] [--seeds 0 10 20] [name ...]``.
In ``FOLDER/pmlb``, each ``<name>.csv.gz`` has a ``target``, and ``split_i`` columns that say
``train`` or ``test``. ``baselines.csv`` has each table's ``task`` and the peers' scores.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import mean_pinball_loss

import skprob
from skprob.metrics import nll

LEVELS = np.arange(1, 20) / 20


def splits_of(path):
    table = pd.read_csv(path)
    y, splits = table.pop("target"), table.filter(like="split_")
    X = table.drop(columns=splits.columns)
    for _, part in splits.items():
        yield X[part == "train"], y[part == "train"], X[part == "test"], y[part == "test"]


def score(task, split, auto, seed):
    """Log loss, or twice the mean pinball loss, which is near the CRPS."""
    X, y, X_test, y_test = split
    if task == "classification":
        model = skprob.BernoulliClassifier() if y.nunique() == 2 else skprob.CategoricalClassifier()
    else:
        model = skprob.DistributionRegressor("auto") if auto else skprob.HeteroscedasticRegressor()
    dist = model.set_params(random_state=seed).fit(X, y).predict_dist(X_test)
    if task == "classification":
        return nll(y_test, dist)
    return 2 * np.mean([mean_pinball_loss(y_test, dist.quantile(q), alpha=q) for q in LEVELS])


def main(folder, names, auto, seeds):
    tables = pd.read_csv(folder / "baselines.csv", index_col="name")
    tables["half"] = np.arange(len(tables)) % 2 + 1
    tables = tables.loc[names or (tables.task == "regression" if auto else slice(None))]
    for name, table in tables.iterrows():
        splits = list(splits_of(folder / f"{name}.csv.gz"))
        scores = [
            score(table.task, s, auto, seed + i) for seed in seeds for i, s in enumerate(splits)
        ]
        tables.loc[name, "ratio"] = np.mean(scores) / table.drop(["task", "half"]).min()
        print(f"{name:24}{tables.ratio[name]:.3f}", flush=True)
    for keys in (["task"], ["task", "half"]):
        summary = tables.groupby(keys).ratio.agg(
            ratio=gmean, ahead=lambda r: sum(r < 1), worst="max"
        )
        print(summary.round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--auto", action="store_true", help='the regressions, with family="auto"')
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    args = parser.parse_intermixed_args()
    main(args.folder / "pmlb", args.names, args.auto, args.seeds)
