"""Test NLL with default parameters beside the peers', and coverage, CRPS and RMSE.

Run by hand: ``python -m tests.benchmarks.quality FOLDER [--uci] [name ...]``.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error

from skprob.metrics import crps, interval_coverage, nll
from tests.benchmarks.tables import default_model, read_baselines, read_table

# The best mean test NLL among Deep Ensembles, NGBoost and WGBoost (Matsubara 2024,
# arXiv:2405.09536, Table 1) and tuned MC dropout (github.com/yaringal/DropoutUncertaintyExps).
PUBLISHED = {
    "boston": 2.40,
    "concrete": 2.83,
    "energy": 0.53,
    "kin8nm": -1.20,
    "naval": -5.63,
    "power": 2.60,
    "protein": 2.70,
    "wine": 0.91,
    "yacht": 0.16,
}


def measure(table, n_splits, seed):
    """A row of test scores for each of the first `n_splits` splits that the table has."""
    rows = []
    for split in range(min(n_splits, len(table.test_rows))):
        X, y, X_test, y_test = table.split(split)
        model = default_model(table, n_jobs=-1, random_state=seed + split).fit(X, y)
        dist = model.predict_dist(X_test)
        rows.append({"nll": nll(y_test, dist)})
        if table.regression:
            rows[-1] |= {
                "coverage": 100 * interval_coverage(y_test, dist, coverage=0.9),
                "crps": crps(y_test, dist),
                "rmse": root_mean_squared_error(y_test, dist.mean()),
            }
    return pd.DataFrame(rows)


def against_peers(folder, names, seed):
    baselines = read_baselines(folder).loc[names or slice(None)]
    peers = baselines.drop(columns=["splits", "prototype"])
    results = pd.DataFrame(
        {
            name: measure(read_table(folder, name), n_splits, seed).mean()
            for name, n_splits in baselines.splits.items()
        }
    ).T.assign(prototype=baselines.prototype, best_peer=peers.min(axis=1), by=peers.idxmin(axis=1))
    print(results.round(3).to_string(na_rep=""))
    print(f"Ahead of every peer on {sum(results.nll < results.best_peer)} of {len(results)} tables")
    print(f"Mean NLL minus the prototype's: {np.mean(results.nll - results.prototype):+.3f}")
    if "coverage" in results:
        print(f"90% intervals miss 90% by {abs(results.coverage - 90).mean():.2f} points")


def against_published(folder, names, seed):
    for name in names or PUBLISHED:
        table = read_table(folder, name)
        losses = measure(table, len(table.test_rows), seed).nll
        verdict = "ahead of" if losses.mean() < PUBLISHED[name] else "BEHIND"
        print(
            f"{name:9} {losses.mean():6.3f} ± {losses.sem():.3f} over {len(losses):2} splits, "
            f"{verdict} {PUBLISHED[name]:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--uci", action="store_true", help="all splits of the nine UCI tables")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_intermixed_args()
    (against_published if args.uci else against_peers)(args.folder, args.names, args.seed)
