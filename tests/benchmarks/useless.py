"""Test NLL with default parameters, as columns of pure noise are added to a table.

Run by hand: ``python -m tests.benchmarks.useless FOLDER name ...``.
"""

import argparse

import numpy as np
import pandas as pd

from skprob.metrics import nll
from tests.benchmarks.tables import default_model, read_table


def with_noise(X, n_columns, rng):
    noise = pd.DataFrame(rng.normal(size=(len(X), n_columns)), index=X.index)
    return X.join(noise.add_prefix("noise"))


def loss(table, split, n_columns):
    X, y, X_test, y_test = table.split(split)
    rng = np.random.default_rng(split)
    model = default_model(table, random_state=split).fit(with_noise(X, n_columns, rng), y)
    return nll(y_test, model.predict_dist(with_noise(X_test, n_columns, rng)))


def main(folder, names):
    for name in names:
        table = read_table(folder, name)
        for n_columns in (0, 50, 300):
            losses = [loss(table, split, n_columns) for split in range(len(table.test_rows))]
            print(f"{name:14} {n_columns:3} columns of noise: {np.mean(losses):.3f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("names", nargs="+")
    main(**vars(parser.parse_args()))
