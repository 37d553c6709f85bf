"""What importing and compiling cost, in new processes, and the time to predict one row.

Run by hand: ``python -m tests.benchmarks.startup``.
"""

import os
import subprocess
import sys
import tempfile

import numpy as np
from sklearn.neural_network import MLPRegressor

from skprob import HeteroscedasticRegressor
from tests.benchmarks.timing import best_of, print_machine

SCRIPT = """
import time
import numpy as np, sklearn.ensemble, sklearn.linear_model, sklearn.neural_network
times = [time.perf_counter()]
import skprob
times.append(time.perf_counter())
X = np.random.default_rng(0).normal(size=(500, 5))
for _ in range(2):
    skprob.HeteroscedasticRegressor(random_state=0).fit(X[:, 1:], X.sum(axis=1))
    times.append(time.perf_counter())
importing, first, second = np.diff(times)
print(importing, first - second)
"""


def new_process(cache):
    """The seconds that the import adds, and those that the first fit takes beyond the second."""
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
    return np.array(output.split(), dtype=float)


def one_row():
    rng = np.random.default_rng(0)
    for n_features in (8, 32):
        X = rng.normal(size=(2_000, n_features))
        y = X[:, 0] + rng.normal(size=len(X))
        models = HeteroscedasticRegressor(), MLPRegressor(early_stopping=True)
        own, mlp = (best_of(2_000, model.fit(X, y).predict, X[:1]) for model in models)
        print(f"One row of {n_features}: {own * 1e6:.0f} µs, {own / mlp:.1f}× MLPRegressor's time")


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as cache:
        print(f"The first fit after installing adds {new_process(cache)[1]:.1f} s")
        importing, loading = np.median([new_process(cache) for _ in range(5)], axis=0)
    print(f"Importing adds {importing:.2f} s, and a later process's first fit {loading:.2f} s")
    one_row()
