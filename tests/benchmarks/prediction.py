"""Time `predict_dist` against 500 CatBoost trees, on one thread: a large batch, and one row.

Run by hand: ``python -m tests.benchmarks.prediction FOLDER [table ...]``.
"""

import argparse
import time
import timeit
from functools import partial

import numpy as np

from tests.benchmarks.peers import catboost_of, text_for_catboost
from tests.benchmarks.tables import default_model, read_table
from tests.benchmarks.timing import print_machine

BATCH, SINGLES = 100_000, 100


def best_times(*calls, repeats=5):
    """The least CPU time of each. They take turns, so that a slow spell hits them alike."""
    timers = [timeit.Timer(call, timer=time.process_time) for call in calls]
    return np.min([[timer.timeit(1) for timer in timers] for _ in range(repeats)], axis=0)


def one_by_one(predict, X):
    """A call that predicts each row from a frame of its own."""
    rows = [X.iloc[[row]] for row in range(len(X))]
    return lambda: list(map(predict, rows))


def compare(own, peer, X):
    """Both times in µs a row, and their ratio: for the batch, and then for single rows."""
    X = X.sample(BATCH, replace=True, random_state=0)
    pairs = (own, X), (partial(peer.predict, thread_count=1), text_for_catboost(X))
    batch = best_times(*(partial(*pair) for pair in pairs)) / BATCH
    single = best_times(*(one_by_one(predict, rows[:SINGLES]) for predict, rows in pairs)) / SINGLES
    return "".join(f"{a * 1e6:10.1f}{b * 1e6:10.1f}{a / b:7.2f}" for a, b in (batch, single))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("names", nargs="*", default=["diamonds", "ames", "hotel_rates", "credit"])
    options = parser.parse_args()
    print_machine("pandas", "catboost")
    print(f"{'µs a row':12}" + "".join(f"{t:>10}  CatBoost  ratio" for t in ("batch", "one row")))
    for name in options.names:
        table = read_table(options.folder, name)
        X, y, X_test, _ = table.split(0)
        own = default_model(table, random_state=0).fit(X, y)
        peer = catboost_of(X, table.regression, iterations=500).fit(text_for_catboost(X), y)
        print(f"{name:12}{compare(own.predict_dist, peer, X_test)}", flush=True)


if __name__ == "__main__":
    main()
