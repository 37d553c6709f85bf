"""Time `predict_dist` against 500 CatBoost trees, for a large batch and for one row.

Both use one thread, and then two for the batch. Run by hand:
``python -m tests.benchmarks.prediction FOLDER [table ...]``.
"""

import argparse
import copy
import time
import timeit
from functools import partial

import numpy as np

from tests.benchmarks.peers import catboost_of, text_for_catboost
from tests.benchmarks.tables import default_model, read_table
from tests.benchmarks.timing import print_machine

BATCH, SINGLES = 50_000, 100
CASES = "batch", "one row", "n_jobs=2"


def best_times(*calls, repeats=5, clock=time.process_time):
    """The least time of each. They take turns, so that a slow spell hits them alike."""
    timers = [timeit.Timer(call, timer=clock) for call in calls]
    return np.min([[timer.timeit(1) for timer in timers] for _ in range(repeats)], axis=0)


def one_by_one(predict, X):
    """A call that predicts each row from a frame of its own."""
    rows = [X.iloc[[row]] for row in range(len(X))]
    return lambda: list(map(predict, rows))


def compare(own, peer, X):
    """Both times in µs a row, and their ratio, for each of the `CASES`."""
    X = X.sample(BATCH, replace=True, random_state=0)
    text = text_for_catboost(X)

    def on_threads(count):
        threaded = copy.copy(own).set_params(n_jobs=count)
        return (threaded.predict_dist, X), (partial(peer.predict, thread_count=count), text)

    alone, shared = on_threads(1), on_threads(2)
    times = (
        best_times(*(partial(*pair) for pair in alone), repeats=3) / BATCH,
        best_times(*(one_by_one(predict, rows[:SINGLES]) for predict, rows in alone)) / SINGLES,
        best_times(*(partial(*pair) for pair in shared), repeats=3, clock=time.perf_counter)
        / BATCH,
    )
    return "".join(f"{a * 1e6:10.1f}{b * 1e6:10.1f}{a / b:7.2f}" for a, b in times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("names", nargs="*", default=["diamonds", "ames", "hotel_rates", "credit"])
    options = parser.parse_args()
    print_machine("pandas", "catboost")
    print(f"{'µs a row':12}" + "".join(f"{t:>10}  CatBoost  ratio" for t in CASES))
    for name in options.names:
        table = read_table(options.folder, name)
        X, y, X_test, _ = table.split(0)
        own = default_model(table, random_state=0).fit(X, y)
        peer = catboost_of(X, table.regression, iterations=500).set_params(thread_count=-1)
        peer.fit(text_for_catboost(X), y)
        print(f"{name:12}{compare(own, peer, X_test)}", flush=True)


if __name__ == "__main__":
    main()
