"""Read a folder of benchmark tables: index.csv, baselines.csv, and each table with its splits."""

import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from skprob import BernoulliClassifier, CategoricalClassifier, HeteroscedasticRegressor


@dataclass
class Table:
    name: str
    task: str
    suite: str
    X: pd.DataFrame
    y: pd.Series
    test_rows: list[np.ndarray]

    @property
    def regression(self):
        return self.task in ("regression", "count")

    def split(self, number):
        """X_train, y_train, X_test, y_test."""
        test = np.isin(np.arange(len(self.y)), self.test_rows[number])
        return self.X[~test], self.y[~test], self.X[test], self.y[test]


def read_baselines(folder):
    return pd.read_csv(Path(folder) / "baselines.csv", index_col="name")


def read_table(folder, name):
    folder = Path(folder)
    about = pd.read_csv(folder / "index.csv", index_col="name").loc[name]
    X = pd.read_csv(folder / f"{name}.csv.gz")
    y = X.pop(about.target)
    with gzip.open(folder / f"{name}.test_rows.gz", "rt") as lines:
        test_rows = [np.array(line.split(), dtype=int) for line in lines]
    return Table(name, about.task, about.suite, X, y, test_rows)


def default_model(table, **parameters):
    classifiers = {"binary": BernoulliClassifier, "multiclass": CategoricalClassifier}
    return classifiers.get(table.task, HeteroscedasticRegressor)(**parameters)
