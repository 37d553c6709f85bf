"""Time and peak memory of a default fit, on one thread, as tables grow long or wide.

Each case runs in a new process. Run by hand, on Linux:
``python -m tests.benchmarks.scale [case ...]``.
"""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from skprob import CategoricalClassifier, HeteroscedasticRegressor
from skprob.metrics import nll
from tests.benchmarks.timing import print_machine, seconds

N_TEST = 10_000
rng = np.random.default_rng(0)


def noisy(X, mean):
    """The model, X and y. The true model's NLL is 0.726."""
    return HeteroscedasticRegressor(random_state=0), X, rng.normal(mean, 0.5)


def numbers(n_rows, n_columns):
    X = rng.standard_normal((n_rows + N_TEST, n_columns), np.float32)
    return noisy(X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3])


def levels(n_rows=500_000, n_levels=50_000):
    codes, x = rng.integers(n_levels, size=n_rows + N_TEST), rng.normal(size=n_rows + N_TEST)
    X = pd.DataFrame({"level": pd.Categorical(codes), "x": x})
    return noisy(X, rng.normal(size=n_levels)[codes] + x)


def classes(n_rows=50_000, n_classes=200):
    y = rng.integers(n_classes, size=n_rows + N_TEST)
    X = rng.normal(rng.normal(size=(n_classes, 20))[y])
    return CategoricalClassifier(random_state=0), X, y


def sparse_columns(n_rows=200_000, n_columns=50_000, per_row=10):
    cells = rng.integers(n_columns, size=(n_rows + N_TEST) * per_row)
    X = sparse.csr_array((np.ones(len(cells)), cells, np.arange(0, len(cells) + 1, per_row)))
    return noisy(X, X @ rng.normal(size=n_columns) / np.sqrt(per_row))


CASES = {
    "100k": partial(numbers, 100_000, 20),
    "1m": partial(numbers, 1_000_000, 20),
    "10m": partial(numbers, 10_000_000, 20),
    "wide": partial(numbers, 10_000, 2_000),
    "levels": levels,
    "classes": classes,
    "sparse": sparse_columns,
}


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def measure(case):
    model, X, y = CASES[case]()
    X_train, y_train, X_test, y_test = X[N_TEST:], y[N_TEST:], X[:N_TEST], y[:N_TEST]
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = megabytes("VmRSS")
    fitting = seconds(model.fit, X_train, y_train)
    predicting = seconds(model.predict, X_train)
    return (
        f"{case:8} {X_train.shape}: fit {fitting:.1f} s, predict {predicting:.1f} s, peak "
        f"{megabytes('VmHWM') - before:.0f} MB beyond the input, "
        f"test NLL {nll(y_test, model.predict_dist(X_test)):.3f}"
    )


def streaming(n_rows=200_000, chunk=10_000, passes=3):
    model, X, y = numbers(n_rows, 20)
    streamed = HeteroscedasticRegressor(n_members=1, random_state=0)
    for start in passes * list(range(N_TEST, len(y), chunk)):
        streamed.partial_fit(X[start : start + chunk], y[start : start + chunk])
    model.set_params(n_members=1).fit(X[N_TEST:], y[N_TEST:])
    losses = [nll(y[:N_TEST], each.predict_dist(X[:N_TEST])) for each in (streamed, model)]
    return "streaming, one member: test NLL {:.3f}, against {:.3f} from fit".format(*losses)


if __name__ == "__main__":
    print_machine()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for case in sys.argv[1:] or [*CASES, "streaming"]:
            job = pool.submit(streaming) if case == "streaming" else pool.submit(measure, case)
            print(job.result(), flush=True)
