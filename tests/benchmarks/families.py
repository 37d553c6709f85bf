"""What a training step costs with each family, as a multiple of the normal's.

The network and batch are the defaults for 10,000 rows of 8 features. The difference between a
long and a short fit leaves out all else. Run by hand: ``python -m tests.benchmarks.families``.
"""

import warnings

import numpy as np

from tests.benchmarks.timing import best_of, print_machine
from tests.families import cases


def seconds_an_epoch(name):
    X, y = cases.simulate(name, 10_000)
    X = np.hstack([X, np.random.default_rng(1).normal(size=(len(X), 5))])
    model = cases.estimator_for(name, n_members=1, early_stopping=False)
    if name == "gaussian_mixture":
        model.set_params(family=name)
    short, long = (best_of(3, model.set_params(max_iter=n).fit, X, y) for n in (10, 110))
    return (long - short) / 100


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # These fits stop short, or overfit, by design.
    print_machine()
    normal = seconds_an_epoch("normal")
    for name in cases.NAMES:
        print(f"{name:32} {seconds_an_epoch(name) / normal:.2f}", flush=True)
