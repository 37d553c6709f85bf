"""Members, searches and predictions on the workers of a local Dask cluster."""

import dask.dataframe as dd
import joblib
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from skprob import (
    CategoricalClassifier,
    DistributionRegressor,
    HeteroscedasticRegressor,
    cross_val_predict_dist,
    predict_dist,
)
from skprob.metrics import neg_nll_scorer
from tests.town_table import SMALL, X, X_new, label, y

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

TRIO = SMALL | {"n_members": 3, "max_iter": 3}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard the scheduler serves HTTP, by default on a fixed port.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (HeteroscedasticRegressor(n_jobs=-1, **TRIO), y),
        (CategoricalClassifier(**TRIO), label),
        (DistributionRegressor("auto", **TRIO), y),
    ],
    ids=["regressor", "classifier with the backend's n_jobs", "family choice"],
)
def test_members_train_on_dask_workers(client, estimator, target):
    before = tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        remote = clone(estimator).fit(X, target)
    assert tasks_done(client) >= before + 3
    local = clone(estimator).fit(X, target)
    tables = (each.predict_dist(X_new).to_frame() for each in (remote, local))
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    assert_array_equal(remote.validation_loss_curve_, local.validation_loss_curve_)


def test_a_search_runs_on_dask_workers(client):
    def search():
        estimator, grid = HeteroscedasticRegressor(**TRIO), {"n_bins": [0, 4]}
        return GridSearchCV(estimator, grid, cv=2, scoring=neg_nll_scorer, n_jobs=-1).fit(X, y)

    before = tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        remote = search()
    assert tasks_done(client) >= before + 4
    with joblib.parallel_config(backend="sequential"):
        local = search()
    assert_array_equal(remote.cv_results_["mean_test_score"], local.cv_results_["mean_test_score"])
    assert_array_equal(predict_dist(remote, X_new).std(), predict_dist(local, X_new).std())


def test_folds_run_on_dask_workers(client):
    estimator, before = HeteroscedasticRegressor(**SMALL), tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        remote = cross_val_predict_dist(estimator, X, y, cv=3, n_jobs=-1)
    assert tasks_done(client) >= before + 3
    assert_array_equal(remote.interval(), cross_val_predict_dist(estimator, X, y, cv=3).interval())


def test_map_partitions_predicts_a_dask_frame(client):
    model = HeteroscedasticRegressor(**SMALL).fit(X, y)

    def summarise(part):
        return model.predict_dist(part).to_frame()

    expected, before = summarise(X_new), tasks_done(client)
    table = dd.from_pandas(X_new, npartitions=3)
    result = table.map_partitions(summarise, meta=expected.iloc[:0]).compute()
    assert tasks_done(client) >= before + 3
    pd.testing.assert_frame_equal(result, expected, rtol=1e-9)
