"""What the timed benchmarks share."""

import os
import time
from importlib.metadata import version

import scipy.linalg  # noqa: F401  Loads the BLAS that compiled code calls.
from threadpoolctl import threadpool_info


def seconds(function, *args):
    began = time.perf_counter()
    function(*args)
    return time.perf_counter() - began


def best_of(repeats, function, *args):
    return min(seconds(function, *args) for _ in range(repeats))


def print_machine(*packages):
    kernels = {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"}
    print(f"{os.cpu_count()} cores; BLAS kernels: {', '.join(map(str, kernels))}")
    print(", ".join(f"{name} {version(name)}" for name in ("numba", "scikit-learn", *packages)))
