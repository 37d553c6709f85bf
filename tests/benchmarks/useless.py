"""Test NLL with default parameters, as columns of pure noise are added to a table.

Run by hand: ``python -m tests.benchmarks.useless FOLDER name ...``.
"""

import argparse

import numpy as np
import pandas as pd

from skprob.metrics import nll
from tests.benchmarks.tables import default_model, read_table

NOISE = [(0, "numbers"), (50, "numbers"), (300, "numbers"), (50, "labels")]


def with_noise(X, n_columns, kind, rng):
    """Labels have 2, 3, 5 and 10 levels in turn."""
    shape = len(X), n_columns
    if kind == "labels":
        noise = rng.integers(np.resize([2, 3, 5, 10], n_columns), size=shape).astype(str)
    else:
        noise = rng.normal(size=shape)
    return X.join(pd.DataFrame(noise, index=X.index).add_prefix("noise"))


def loss(table, split, noise):
    X, y, X_test, y_test = table.split(split)
    rng = np.random.default_rng(split)
    model = default_model(table, random_state=split).fit(with_noise(X, *noise, rng), y)
    return nll(y_test, model.predict_dist(with_noise(X_test, *noise, rng)))


def main(folder, names):
    for name in names:
        table = read_table(folder, name)
        for noise in NOISE:
            losses = [loss(table, split, noise) for split in range(len(table.test_rows))]
            print(
                f"{name:14} {noise[0]:3} columns of {noise[1]:7} {np.mean(losses):.3f}", flush=True
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("names", nargs="+")
    main(**vars(parser.parse_args()))
