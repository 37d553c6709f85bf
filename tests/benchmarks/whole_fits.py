"""A default fit on the first split of each table, beside one CatBoost model and NGBoost.

Run by hand: ``python -m tests.benchmarks.whole_fits FOLDER [name ...]``.
"""

import argparse

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tests.benchmarks.peers import fit_catboost, fit_ngboost
from tests.benchmarks.tables import default_model, read_baselines, read_table
from tests.benchmarks.timing import print_machine, seconds


def measure(table):
    X, y, *_ = table.split(0)
    model = default_model(table, random_state=0).fit(X[::5], y[::5])  # Compiles.
    return {
        "skprob": seconds(model.fit, X, y),
        "two threads": seconds(model.set_params(n_jobs=2).fit, X, y),
        "CatBoost": seconds(fit_catboost, X, y, table.regression),
        "NGBoost": seconds(fit_ngboost, X, y) if table.regression else np.nan,
    }


def main(folder, names):
    import catboost  # noqa: F401  Imports stay out of the times.
    import ngboost  # noqa: F401

    print_machine("catboost", "ngboost")
    rows = {}
    for name in names or read_baselines(folder).index:
        rows[name] = measure(read_table(folder, name))
        print(f"{name:14}", *(f"{who} {t:6.2f} s " for who, t in rows[name].items()), flush=True)
    logs = np.log(pd.DataFrame(rows).T)
    print(f"Geometric means: a fit takes {np.exp(logs.skprob.mean()):.2f} s")
    for peer in ("CatBoost", "NGBoost"):
        print(f"{np.exp((logs[peer] - logs.skprob).mean()):.2f}× as fast as {peer}")
    print(f"Two threads give {np.exp((logs.skprob - logs['two threads']).mean()):.2f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("names", nargs="*")
    with threadpool_limits(1):
        main(**vars(parser.parse_args()))
