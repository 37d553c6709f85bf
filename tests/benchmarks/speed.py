"""One thread, one member, and the same network, batch and epochs as MLPRegressor and PyTorch.

Each time is the best of the whole fits that 20 s allow for the three, and of at least two. They are
taken in turns, so that a slow spell hits all alike.

Run by hand: ``python -m tests.benchmarks.speed``. Add ``avx2`` to hold every library to AVX2.
"""

import os
import subprocess
import sys
import time
import warnings

import numpy as np
import torch
from scipy.linalg.blas import sgemm
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import r2_score
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from skprob import GaussianNLLRegressor
from tests.benchmarks.instructions import held_to_avx2, print_instructions
from tests.benchmarks.timing import best_of, print_machine

# rows, features, units, batch, epochs
SHAPES = [
    (2_000, 8, 64, 32, 200),
    (20_000, 16, 128, 128, 50),
    (20_000, 128, 128, 128, 50),
    (50_000, 128, 256, 256, 30),
]
RATE, SECONDS_A_SHAPE = 1e-3, 20


def fit_skprob(X, y, units, batch, epochs):
    model = GaussianNLLRegressor(
        hidden_layer_sizes=units, activation="relu", n_bins=0, n_members=1, early_stopping=False,
        batch_size=batch, max_iter=epochs, random_state=0,
    )  # fmt: skip
    return model.fit(X, y).predict


def fit_mlp(X, y, units, batch, epochs):
    model = MLPRegressor(
        hidden_layer_sizes=units, batch_size=batch, max_iter=epochs, n_iter_no_change=epochs,
        learning_rate_init=RATE, random_state=0,
    )  # fmt: skip
    return model.fit(X, y).predict


def fit_torch(X, y, units, batch, epochs):
    X, y = torch.from_numpy(X), torch.from_numpy(y)[:, None]
    layers = torch.nn.Linear(X.shape[1], units), torch.nn.ReLU(), torch.nn.Linear(units, 1)
    net = torch.nn.Sequential(*layers)
    optimiser = torch.optim.AdamW(net.parameters(), lr=RATE, fused=True)
    for _ in range(epochs):
        order = torch.randperm(len(X))
        for inputs, targets in zip(X[order].split(batch), y[order].split(batch), strict=True):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(net(inputs), targets).backward()
            optimiser.step()
    return lambda X: net(torch.from_numpy(X)).detach().numpy()[:, 0]


def seconds_and_score(fit, X, y, *settings):
    began = time.perf_counter()
    predict = fit(X, y, *settings)
    return time.perf_counter() - began, r2_score(y, predict(X))


def main():
    print_machine("torch")
    print_instructions()
    rng = np.random.default_rng(0)
    fit_skprob(rng.normal(size=(100, 2)), rng.normal(size=100), 8, 32, 1)  # This compiles.
    square = np.asfortranarray(rng.standard_normal((2_048, 2_048), np.float32))
    peak = 2 * 2_048**3 / best_of(5, sgemm, 1.0, square, square)
    print(f"A large sgemm: {peak / 1e9:.0f} GFLOP/s")
    for rows, features, units, batch, epochs in SHAPES:
        X = rng.standard_normal((rows, features), np.float32)
        y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + rng.standard_normal(rows, np.float32) / 4
        fits, task = (fit_skprob, fit_mlp, fit_torch), (X, y, units, batch, epochs)
        rounds, end = [], time.perf_counter() + SECONDS_A_SHAPE
        while len(rounds) < 2 or time.perf_counter() < end:
            rounds.append([seconds_and_score(fit, *task) for fit in fits])
        own, mlp, pytorch = np.min(rounds, axis=0)[:, 0]
        scores = [f"{score:.2f}" for _, score in rounds[0]]
        # Two products with the first matrix, and three with the last.
        flops = rows * epochs * units * (4 * features + 6)
        print(
            f"{rows:,} × {features}, {units} units, batch {batch}, {epochs} epochs: {own:.3f} s, "
            f"{mlp / own:.1f}× MLPRegressor, {pytorch / own:.1f}× PyTorch, "
            f"{flops / own / peak:.0%} of sgemm; training R² {', '.join(scores)}",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:] == ["avx2"]:  # The libraries choose their instructions as they are loaded.
        command = [sys.executable, "-m", __spec__.name]
        sys.exit(subprocess.call(command, env=os.environ | held_to_avx2()))
    if sys.argv[1:]:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", ConvergenceWarning)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
