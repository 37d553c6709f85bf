"""Every family, with a true model to simulate from. A new family needs a line in TRUTHS."""

import numpy as np
from scipy.special import expit, softmax

import skprob
from skprob import distributions as d
from skprob.families import (
    BetaBinomialFamily,
    BinomialFamily,
    GaussianMixtureFamily,
    LeastSquaresFamily,
    PlackettLuceFamily,
    VonMisesFamily,
)
from skprob.families._registry import FAMILIES, ZERO_INFLATED, make_family

REGISTERED = [*FAMILIES, *ZERO_INFLATED]
NAMES = [*REGISTERED, "least_squares", "plackett_luce"]

_OBJECTS = {
    "gaussian_mixture": GaussianMixtureFamily(n_components=2),
    "von_mises": VonMisesFamily(period=360),
    "binomial": BinomialFamily(trials=200),
    "beta_binomial": BetaBinomialFamily(trials=200),
    "least_squares": LeastSquaresFamily(),
    "plackett_luce": PlackettLuceFamily(),
}


def _columns(*columns):
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _mixture(u, v):
    weights = softmax(_columns(v, 0), axis=1)
    return d.GaussianMixture(weights, _columns(u - 4, 4 - u), _columns(np.exp(v / 2), 0.6))


def _correlated(u, v):
    rows = _columns(np.exp(v / 2), 0, 0), _columns(20 * u, 10, 0), _columns(0.1, -0.2 * v, 0.2)
    return d.MultivariateNormal(_columns(np.sin(2 * u), 100 + 30 * v, u), np.stack(rows, axis=1))


def _heaped(u, v):
    probs = softmax(_columns(-u - 1, -u, v, np.sin(2 * u), 2 * u - 2), axis=1)
    return d.Histogram([0, 0, 40, 40, 50, 80], probs)


def _ordered(u, v):
    below = expit(np.array([-np.inf, -1.5, 0, 2, np.inf]) - _columns(2 * np.sin(2 * u) + v))
    return d.Ordinal(np.diff(below))


TRUTHS = {
    "normal": lambda u, v: d.Normal(50 + 9 * np.sin(2 * u), 3 * np.exp(v)),
    "least_squares": lambda u, v: d.Normal(50 + 9 * np.sin(2 * u), 3),
    "laplace": lambda u, v: d.Laplace(50 + 9 * np.sin(2 * u), 3 * np.exp(v)),
    "student_t": lambda u, v: d.StudentT(4 * np.exp(u / 2), 9 * np.sin(2 * u), 3 * np.exp(v)),
    "sinh_arcsinh": lambda u, v: d.SinhArcsinh(5 * u, 2 * np.exp(v / 2), u / 2, np.exp(v / 3)),
    "gaussian_mixture": _mixture,
    "exponential": lambda u, v: d.Exponential(0.01 * np.exp(np.sin(2 * u) + v)),
    "gamma": lambda u, v: d.Gamma(3 * np.exp(v), 0.01 * np.exp(np.sin(2 * u))),
    "lognormal": lambda u, v: d.LogNormal(5 + np.sin(2 * u), 0.5 * np.exp(v)),
    "weibull": lambda u, v: d.Weibull(2 * np.exp(v / 2), 300 * np.exp(np.sin(2 * u))),
    "beta": lambda u, v: d.Beta(3 * np.exp(np.sin(2 * u)), 6 * np.exp(v)),
    "multivariate_normal": _correlated,
    "von_mises": lambda u, v: d.VonMises(150 * u % 360, 6 * np.exp(1.5 * v), 360),
    "poisson": lambda u, v: d.Poisson(3 * np.exp(np.sin(2 * u) + v / 2)),
    "negative_binomial": lambda u, v: d.NegativeBinomial(9 * np.exp(np.sin(2 * u)), np.exp(v - 1)),
    "tweedie": lambda u, v: d.Tweedie(90 * np.exp(np.sin(2 * u)), 15 * np.exp(v), 1.4),
    "binomial": lambda u, v: d.Binomial(200, expit(np.sin(2 * u) / 2 + v / 4)),
    "beta_binomial": lambda u, v: d.BetaBinomial(200, 3 * np.exp(np.sin(2 * u)), 6 * np.exp(v)),
    "zero_one_inflated_beta": lambda u, v: d.ZeroOneInflated(
        expit(u - 1) / 2, expit(2 * v) / 2, TRUTHS["beta"](u, v)
    ),
    "dirichlet": lambda u, v: d.Dirichlet(4 * np.exp(_columns(np.sin(2 * u), v, u * v))),
    "histogram": _heaped,
    "ordinal": _ordered,
    "bernoulli": lambda u, v: d.Bernoulli(expit(2 * np.sin(2 * u) + v)),
    "categorical": lambda u, v: d.Categorical(softmax(_columns(2 * u, np.sin(3 * v), 0), axis=1)),
    "plackett_luce": lambda u, v: d.PlackettLuce(_columns(2 * u, np.sin(3 * v), 0, 1 - u)),
}


def family_for(name):
    return make_family(_OBJECTS.get(name, name))


def estimator_for(name, **params):
    if name == "plackett_luce":
        return skprob.PlackettLuceRanker(random_state=0, **params)
    if name == "least_squares":
        return skprob.GaussianNLLRegressor(random_state=0, **params)
    return skprob.DistributionRegressor(family=family_for(name), random_state=0, **params)


def truth(name, X):
    if name in ZERO_INFLATED:
        return d.ZeroInflated(expit(X[:, 1] - X[:, 0] - 1), truth(ZERO_INFLATED[name], X))
    return TRUTHS[name](X[:, 0], X[:, 1])


def simulate(name, n, seed=0):
    """X, whose third column is noise, and y."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 3))
    y = truth(name, X).sample(random_state=rng)
    if name == "plackett_luce":  # Some rows rank only their best one, two or three.
        y = np.where(y <= rng.integers(1, 6, (n, 1)), y, np.nan)
    return X, y


def fitted(family, y):
    """The fitted family, y as it reads it, y encoded, and the start values."""
    y, weights = family.validate(np.asarray(y)), np.ones(len(y))
    encoded = family.fit(y, weights).encode(y)
    return family, y, encoded, family.start(encoded, weights)
