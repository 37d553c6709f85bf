"""Fits can be interrupted, and run side by side in threads and in other processes."""

import multiprocessing
import pickle
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from threadpoolctl import threadpool_info, threadpool_limits

from skprob._network.workers import Workers, one_blas_thread
from skprob.distributions import Poisson
from skprob.metrics import pit
from tests.families.cases import simulate
from tests.robustness.helpers import (
    IGNORE_CUT_OFF,
    assert_same,
    output_of,
    start_python,
    table,
    tiny,
)

pytestmark = pytest.mark.filterwarnings(IGNORE_CUT_OFF)
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork or POSIX signals")

X, y = table()


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def shared_state_is_kept():
    """The test leaves the BLAS limits, NumPy's global generator and the threads as they were."""

    def state():
        generator = pickle.dumps(np.random.get_state())  # noqa: NPY002
        return blas_threads(), generator, set(threading.enumerate())

    with threadpool_limits(2, "blas"):
        before = state()
        yield
        assert state() == before


# Each would train for hours.
ENDLESS = {
    "one thread": {"early_stopping": False},
    "two threads": {"early_stopping": False, "n_jobs": 2},
    "lbfgs": {"solver": "lbfgs", "alpha": 0, "hidden_layer_sizes": 256},
}


@posix_only
@pytest.mark.usefixtures("shared_state_is_kept")
@pytest.mark.parametrize("case", ENDLESS)
def test_ctrl_c_stops_a_refit_and_leaves_the_earlier_model_whole(case):
    model = tiny().fit(X, y).set_params(max_iter=1_000_000, **ENDLESS[case])
    before, rows = pickle.dumps(model), simulate("normal", 20_000)
    ctrl_c = threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    ctrl_c.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(*rows)
    finally:
        ctrl_c.cancel()
        ctrl_c.join()
        signal.signal(signal.SIGINT, handler)
    assert pickle.dumps(model) == before


@pytest.mark.usefixtures("shared_state_is_kept")
def test_a_member_that_fails_stops_the_others():
    def endless():
        while True:
            yield 0.0

    def failing():
        yield 0.0
        raise MemoryError

    with pytest.raises(MemoryError):
        Workers(2).run([endless, endless, failing])


@pytest.mark.usefixtures("shared_state_is_kept")
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("warm_start", [False, True])
@pytest.mark.parametrize("name", ["least_squares", "gamma", "categorical"])
def test_a_failed_refit_leaves_the_earlier_model_whole(name, warm_start, method):
    X, y = simulate(name, 600)
    model = getattr(tiny(name, warm_start=warm_start), method)(X, y).set_params(learning_rate=1e9)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=r"NaN|features"):  # while reading
        getattr(model, method)(X[:, :2], y * np.nan)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(ConvergenceWarning):  # once training is over
            getattr(model, method)(X, y)
    assert pickle.dumps(model) == before


def test_a_failed_first_fit_leaves_the_model_unfitted():
    model = tiny()
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X, y * np.nan)
    assert vars(model) == vars(tiny())
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.usefixtures("shared_state_is_kept")
def test_threads_can_fit_at_once():
    def fit(name):
        return tiny(name, max_iter=40, n_jobs=2).fit(*simulate(name, 300))

    names, rows = ["normal", "gamma", "categorical", "normal"] * 2, simulate("normal", 50)[0]
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(fit, names))
    for name, model in zip(names, models, strict=True):
        assert_same(model, rows, fit(name), rows)


@pytest.mark.usefixtures("shared_state_is_kept")
def test_threads_can_predict_from_one_model_at_once():
    model, tables = tiny().fit(X, y), [table(2000, seed)[0] for seed in range(16)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(model.predict, tables))
    np.testing.assert_equal(found, [model.predict(rows) for rows in tables])


UNSEEDED = {
    "fit": lambda: tiny().set_params(random_state=None).fit(X, y).predict(X),
    "partial_fit": lambda: tiny().set_params(random_state=None).partial_fit(X, y).predict(X),
    "sample": lambda: Poisson(np.full(50, 9.0)).sample(),
    "pit": lambda: pit(np.arange(50), Poisson(np.full(50, 9.0)), random_state=None),
}


@pytest.mark.parametrize("action", UNSEEDED)
def test_with_no_seed_of_its_own_a_call_follows_numpys(action):
    def twice():
        np.random.seed(0)  # noqa: NPY002
        return UNSEEDED[action](), UNSEEDED[action]()

    first, second = twice()
    np.testing.assert_array_equal(twice(), [first, second])
    assert not np.array_equal(first, second)


@pytest.mark.usefixtures("shared_state_is_kept")
def test_blas_stays_on_one_thread_until_the_last_of_two_overlapping_fits_ends():
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    during = blas_threads()
    second.__exit__(None, None, None)
    assert during <= {1}


IN_A_CHILD = """
import multiprocessing, sys
from tests.robustness.helpers import assert_same, table, tiny

X, y = table()
parent = tiny(n_jobs=2).fit(X, y)
with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
    child = pool.apply_async(tiny(n_jobs=2).fit, (X, y)).get(timeout=600)
assert_same(parent, X, child, X)
print("same")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "method",
    [
        pytest.param(method, marks=[] if method == "fork" else pytest.mark.slow)
        for method in multiprocessing.get_all_start_methods()
    ],
)
def test_a_child_of_a_process_that_has_fitted_fits_the_same_model(method):
    assert output_of(start_python("-c", IN_A_CHILD, method)) == "same\n"


@pytest.mark.slow
def test_members_train_the_same_in_joblibs_processes():
    with parallel_config("loky"):
        model = tiny(n_jobs=2).fit(X, y)
    assert_same(model, X, tiny().fit(X, y), X)
