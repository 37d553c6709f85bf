"""family="auto" beside the normal, and the negative binomial beside statsmodels' GLM.

Run by hand: ``python -m tests.benchmarks.choice FOLDER [name ...]``.
"""

import argparse

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats

from skprob import DistributionRegressor
from skprob._model.cells import Grid
from skprob.metrics import nll
from tests.benchmarks.tables import read_baselines, read_table
from tests.benchmarks.timing import print_machine, seconds


def auto_and_normal(table, split):
    X, y, X_test, y_test = table.split(split)
    auto, normal = (DistributionRegressor(name, random_state=0) for name in ("auto", "normal"))
    choosing = seconds(auto.fit, X, y)
    winner = DistributionRegressor(auto.family_.name, random_state=0)
    costs = [choosing / seconds(single.fit, X, y) for single in (normal, winner)]
    grid, y_test = Grid.of(y.to_numpy(float)), y_test.to_numpy(float)
    dists = auto.predict_dist(X_test), normal.predict_dist(X_test)
    own, plain = (grid.nll(dist, y_test).mean() for dist in dists)
    return auto.family_.name, nll(y_test, dists[0]), own - plain, *costs


def network_and_glm(table, split):
    X, y, X_test, y_test = table.split(split)
    model = DistributionRegressor("negative_binomial", random_state=0).fit(X, y)
    design = sm.add_constant(pd.get_dummies(table.X, drop_first=True).astype(float))
    glm = sm.NegativeBinomial(y, design.loc[X.index]).fit(disp=0, maxiter=500)
    size, mean = 1 / glm.params["alpha"], glm.predict(design.loc[X_test.index])
    losses = -stats.nbinom.logpmf(y_test, size, size / (size + mean))
    return nll(y_test, model.predict_dist(X_test)), losses.mean()


def main(folder, names):
    print_machine("statsmodels")
    visits = read_table(folder, "doctor_visits")
    losses = np.mean([network_and_glm(visits, i) for i in range(len(visits.test_rows))], axis=0)
    print("doctor_visits: test NLL {:.3f}, against the GLM's {:.3f}".format(*losses))
    auto_and_normal(visits, 0)  # Compiles.
    for name, n_splits in read_baselines(folder).splits[names or slice(None)].items():
        table = read_table(folder, name)
        if table.regression:
            rows = [auto_and_normal(table, i) for i in range(n_splits)]
            chosen, *figures = zip(*rows, strict=True)
            loss, gap, normals, winners = np.mean(figures, axis=1)
            print(
                f"{name:12} NLL {loss:6.3f}; on the grid {gap:+.3f} against the normal; "
                f"{normals:.1f} normal fits, {winners:.1f} of the winner's; "
                f"{', '.join(dict.fromkeys(chosen))}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("names", nargs="*")
    main(**vars(parser.parse_args()))
