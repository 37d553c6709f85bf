"""Small models of every estimator and family, and ways to judge what they predict."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import skprob
from skprob.families._registry import ZERO_INFLATED
from tests.families.cases import estimator_for, family_for, simulate

ROOT = Path(__file__).parents[2]
SMALL = {"n_members": 1, "hidden_layer_sizes": 16}
# For tests of reading and storing, where how well the model learns is beside the point.
# With no rows held out, even so short a fit keeps weights that depend on X.
TINY = {"n_members": 2, "hidden_layer_sizes": 4, "n_bins": 3, "max_iter": 2}
TINY["early_stopping"] = False
IGNORE_CUT_OFF = "ignore:Training stopped at max_iter"
# Their bases make no zeros, and so learn nothing from them.
ZEROS_APART = [name for name in ZERO_INFLATED if not family_for(name).support.integer]

_OWN_ESTIMATORS = {
    "normal": skprob.HeteroscedasticRegressor,
    "bernoulli": skprob.BernoulliClassifier,
    "categorical": skprob.CategoricalClassifier,
    "ordinal": skprob.OrdinalClassifier,
}


def model_for(name, **params):
    """A small model of the family, by its own estimator if it has one."""
    params = SMALL | params
    if name in _OWN_ESTIMATORS:
        return _OWN_ESTIMATORS[name](random_state=0, **params)
    if name == "auto":
        return skprob.DistributionRegressor("auto", random_state=0, **params)
    return estimator_for(name, **params)


def tiny(name="normal", **params):
    return model_for(name, **TINY | params)


def nll(model, X, y):
    return -model.predict_dist(X).log_prob(y).mean()


def training_rows(name):
    return simulate(name, 600)


def new_rows(name):
    return simulate(name, 500, seed=1)


@cache
def clean_model(name):
    return model_for(name).fit(*training_rows(name))


@cache
def clean_nll(name):
    return nll(clean_model(name), *new_rows(name))


@cache
def blind_nll(name):
    """The NLL on new rows of the exact fit that ignores X."""
    (X, y), (X_new, y_new) = training_rows(name), new_rows(name)
    model = model_for(name, solver="lbfgs", hidden_layer_sizes=()).fit(0 * X, y)
    return nll(model, 0 * X_new, y_new)


def assert_finite(model, X):
    """Every number that a user may ask of the model is finite."""
    dist = model.predict_dist(X)
    values = {"entropy": dist.entropy(), "loss_curve_": model.loss_curve_}
    if hasattr(model, "predict_proba"):
        values["predict_log_proba"] = model.predict_log_proba(X)
    else:
        values |= {"predict": model.predict(X), "sample": dist.sample(random_state=0)}
    if hasattr(dist, "interval") and not hasattr(dist, "classes"):
        values["interval"] = dist.interval(0.9)
    assert [key for key, value in values.items() if not np.isfinite(value).all()] == []


def assert_same(model, X, other, X_other):
    """Two models predict the same, to the last bit."""
    np.testing.assert_equal(
        parameters(model.predict_dist(X)), parameters(other.predict_dist(X_other))
    )


def parameters(dist):
    """A distribution's parameters, and those of its parts, as a flat dict of arrays."""
    if isinstance(dist, np.ndarray):
        return {"": dist}
    parts = dict(enumerate(dist.marginals)) if hasattr(dist, "marginals") else dist.params
    return {
        f"{key}.{inner}".rstrip("."): values
        for key, part in parts.items()
        for inner, values in parameters(part).items()
    }


def table(n=120, seed=0):
    """A frame with every kind of column, and a y that depends on each."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=n),
            "rooms": rng.integers(0, 100, n),
            "town": pd.Series(rng.choice(["Zürich", "Oslo", "東京"], n), dtype=object),
            "lift": rng.random(n) < 0.5,
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, n), "D"),
            "wait": pd.to_timedelta(rng.integers(0, 999, n), "h"),
        }
    )
    signal = X["size"] + X["rooms"] / 50 + 2 * (X["town"] == "Oslo") + X["lift"]
    signal += (X["sold"].dt.year - 2020) + X["wait"].dt.days / 20
    return X, (signal + rng.normal(0, 0.3, n)).rename("price")


def start_python(*arguments, cwd=ROOT, **environment):
    """A new interpreter. A variable given as None is unset."""
    variables = {key: str(v) for key, v in (os.environ | environment).items() if v is not None}
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    """What the process printed, once it has ended well. One that hangs is killed."""
    with process:
        try:
            output, errors = process.communicate(timeout=1_500)
        finally:
            process.kill()
    assert process.returncode == 0, errors
    return output
