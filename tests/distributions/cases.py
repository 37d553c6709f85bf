"""Examples of every distribution, with three rows each. The contract tests run over all of them."""

from typing import ClassVar

import numpy as np
from scipy import stats
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, PowerTransformer

from skprob import distributions as sd


class Gumbel(sd.ContinuousDistribution):
    """A continuous distribution as a user would add it."""

    domains: ClassVar = {"loc": "real", "scale": "positive"}
    generator = stats.gumbel_r

    def __init__(self, loc, scale, *, index=None, name=None):
        super().__init__(loc=loc, scale=scale, index=index, name=name)


class Binomial(sd.CountDistribution):
    """A count distribution as a user would add it."""

    domains: ClassVar = {"n": "positive", "p": "probability"}
    generator = stats.binom

    def __init__(self, n, p, *, index=None, name=None):
        super().__init__(n=n, p=p, index=index, name=name)


SKEWED = np.random.default_rng(0).gamma(3, 2, (200, 1))
LOG = FunctionTransformer(np.log, np.exp)
LOG1P = FunctionTransformer(np.log1p, np.expm1)
SQRT = FunctionTransformer(np.sqrt, np.square)
NEGATE = FunctionTransformer(np.negative, np.negative)
BOX_COX = PowerTransformer("box-cox").fit(SKEWED)
YEO_JOHNSON = PowerTransformer().fit(SKEWED - 5)

LOC, SCALE = np.array([-1.0, 0.3, 20.0]), np.array([0.5, 1.0, 3.0])
NARROW = sd.Normal([-0.5, 0.3, 2.0], [0.5, 0.8, 0.2])
TRIL = np.array([[1.0, 0, 0], [0.5, 2, 0], [-1, 0.3, 0.4]]) * SCALE[:, None, None]
KNOTS = [[-4, -3], [-1.1, -1], [0.3, 0], [1, 1.2], [5, 3.2]]

CASES = {
    "normal": sd.Normal(LOC, SCALE),
    "laplace": sd.Laplace(LOC, SCALE),
    "student_t": sd.StudentT([4.5, 9, 300], LOC, SCALE),
    "sinh_arcsinh": sd.SinhArcsinh(LOC, SCALE, [-0.8, 0, 1.5], [0.6, 1, 1.8]),
    "gaussian_mixture": sd.GaussianMixture(
        weights=[[0.2, 0.5, 0.3], [0.6, 0.4, 0], [0.9, 0.04, 0.06]],
        loc=[[-2, 0, 1], [-3, 3, 50], [0, 1, 1.2]],
        scale=[[1, 0.7, 0.5], [1, 0.8, 2], [3, 0.05, 0.4]],
    ),
    "exponential": sd.Exponential(SCALE),
    "gamma": sd.Gamma([0.7, 2.5, 80], SCALE),
    "lognormal": sd.LogNormal([-1, 0.3, 5], [0.1, 1, 0.5]),
    "weibull": sd.Weibull([0.8, 2.5, 150], SCALE),
    "beta": sd.Beta([0.8, 2, 60], [3, 2, 9]),
    "von_mises": sd.VonMises([10, 180, 355], [0.3, 4, 90], period=360),
    "poisson": sd.Poisson([0.2, 6.5, 900.3]),
    "negative_binomial": sd.NegativeBinomial([0.4, 7.3, 250.1], [3, 0.4, 0.02]),
    "zero_inflated_poisson": sd.ZeroInflated([0.3, 0.02, 0], sd.Poisson([0.5, 6.5, 40.2])),
    "zero_inflated_negative_binomial": sd.ZeroInflated(0.25, sd.NegativeBinomial(SCALE * 9, 0.7)),
    "zero_inflated_gamma": sd.ZeroInflated([0.7, 0.2, 0.01], sd.Gamma([1.5, 2.5, 8], SCALE)),
    "zero_inflated_beta": sd.ZeroInflated([0.4, 0.1, 0.6], sd.Beta([2, 3, 9], 4)),
    "zero_one_inflated": sd.ZeroOneInflated([0.1, 0, 0.4], [0.2, 0.3, 0.35], sd.Beta([2, 3, 9], 4)),
    "tweedie": sd.Tweedie([0.5, 30, 4], [3, 2, 0.02], [1.5, 1.15, 1.7]),
    "histogram": sd.Histogram(
        edges=[[-np.inf, -1, 0, 0, 2, 2.5, np.inf], [0, 0, 1, 1, 2, 2, 7], [3, 4, 6, 6, 9, 10, 10]],
        probs=[[0.1, 0.2, 0.25, 0.3, 0.1, 0.05], [0.3, 0, 0.4, 0, 0.28, 0.02], [1 / 6] * 6],
    ),
    "binomial": sd.Binomial([4, 30, 500], [0.1, 0.45, 0.9]),
    "beta_binomial": sd.BetaBinomial([4, 30, 500], [0.5, 2, 900], [0.3, 7, 80]),
    "transformed_log1p": sd.Transformed(NARROW, LOG1P),
    "transformed_sqrt": sd.Transformed(NARROW, SQRT),
    "transformed_box_cox": sd.Transformed(NARROW, BOX_COX),
    "transformed_yeo_johnson": sd.Transformed(NARROW, YEO_JOHNSON),
    "transformed_scaler": sd.Transformed(sd.Laplace(LOC, SCALE), MinMaxScaler().fit(SKEWED)),
    "transformed_twice": sd.Transformed(sd.Transformed(NARROW, LOG), NEGATE),
    "transformed_zero_inflated": sd.Transformed(
        sd.ZeroInflated(0.3, sd.Gamma(3, 15 / SCALE)), LOG1P
    ),
    "truncated_normal": sd.Normal(LOC, SCALE).truncate([-1.2, -np.inf, 26], [0, 0.5, np.inf]),
    "truncated_poisson": sd.Poisson([0.2, 6.5, 900.3]).truncate([1, 2.5, 950], [np.inf, 12, 1e3]),
    "truncated_zero_inflated": sd.ZeroInflated(0.3, sd.Gamma(3, SCALE)).truncate([0, 0, 1], 7),
    "recalibrated": sd.Recalibrated(sd.Gamma([1.7, 2.5, 80], SCALE), KNOTS),
    "recalibrated_normal": sd.Recalibrated(NARROW, KNOTS),
    "transformed_recalibrated": sd.Transformed(sd.Recalibrated(NARROW, KNOTS), LOG1P),
    "recalibrated_counts": sd.Recalibrated(sd.Poisson([0.2, 6.5, 900.3]), KNOTS),
    "recalibrated_zero_inflated": sd.Recalibrated(
        sd.ZeroInflated([0.7, 0.2, 0.01], sd.Gamma([1.5, 2.5, 8], SCALE)), KNOTS
    ),
    "gumbel": Gumbel(LOC, SCALE),
    "own_binomial": Binomial([4, 30, 500], [0.1, 0.45, 0.9]),
    "bernoulli": sd.Bernoulli([0.1, 0.6, 0.97], classes=["no", "yes"]),
    "categorical": sd.Categorical([[0.2, 0.5, 0.3], [0, 0.1, 0.9], [0.7, 0.2, 0.1]], list("abc")),
    "ordinal": sd.Ordinal([[0.2, 0.5, 0.3], [0, 0.1, 0.9], [0.7, 0.2, 0.1]], list("SML")),
    "dirichlet": sd.Dirichlet([[0.5, 2, 1], [3, 3, 3], [90, 7, 40]], list("uvw")),
    "multivariate_normal": sd.MultivariateNormal(np.outer(LOC, [1, 2, -1]), TRIL, list("uvw")),
    "plackett_luce": sd.PlackettLuce(
        [[0, 1, 2, -1], [3, 0, 0.5, 0.2], [-4, 4, 0, 1]], list("abcd")
    ),
    "joint": sd.Joint({"size": sd.Gamma(3, SCALE), "count": sd.Poisson([0.2, 3.5, 9.1])}),
}

UNIVARIATE = {key: d for key, d in CASES.items() if isinstance(d, sd.UnivariateDistribution)}
ON_A_LINE = {key: d for key, d in UNIVARIATE.items() if not isinstance(d, sd.VonMises)}
