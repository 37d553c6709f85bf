"""Every distribution, with seeded random parameters."""

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from skprob.distributions import (
    Bernoulli,
    Beta,
    BetaBinomial,
    Binomial,
    Categorical,
    Dirichlet,
    Exponential,
    Gamma,
    GaussianMixture,
    Histogram,
    Joint,
    Laplace,
    LogNormal,
    MultivariateNormal,
    NegativeBinomial,
    Normal,
    Ordinal,
    PlackettLuce,
    Poisson,
    Recalibrated,
    SinhArcsinh,
    StudentT,
    Transformed,
    Tweedie,
    VonMises,
    Weibull,
    ZeroInflated,
    ZeroOneInflated,
)

LOG = FunctionTransformer(np.log, np.exp)
LOG1P = FunctionTransformer(np.log1p, np.expm1)


class Draw:
    """Seeded parameters for n rows."""

    def __init__(self, seed, n):
        self.rng, self.n = np.random.default_rng(seed), n

    def real(self, *shape):
        return self.rng.normal(size=(self.n, *shape))

    def positive(self, *shape):
        return np.exp(self.real(*shape) / 2)

    def simplex(self, k):
        return self.rng.dirichlet(np.ones(k), self.n)

    def chance(self):
        return self.rng.uniform(0.05, 0.95, self.n)

    def tril(self, k):
        return np.tril(self.real(k, k), -1) + self.positive(k)[:, :, None] * np.eye(k)


MAKERS = {
    "normal": lambda d: Normal(d.real(), d.positive()),
    "laplace": lambda d: Laplace(d.real(), d.positive()),
    "student_t": lambda d: StudentT(4 + d.positive(), d.real(), d.positive()),
    "sinh_arcsinh": lambda d: SinhArcsinh(
        d.real(), d.positive(), d.real() / 3, 0.8 + d.chance() / 2
    ),
    "mixture": lambda d: GaussianMixture(d.simplex(3), 2 * d.real(3), d.positive(3)),
    "big_mixture": lambda d: GaussianMixture(d.simplex(15), 2 * d.real(15), d.positive(15) ** 2),
    "exponential": lambda d: Exponential(d.positive()),
    "gamma": lambda d: Gamma(2 * d.positive(), d.positive()),
    "lognormal": lambda d: LogNormal(d.real(), d.positive() / 2),
    "weibull": lambda d: Weibull(1 + d.positive(), d.positive()),
    "beta": lambda d: Beta(2 * d.positive(), 1 + d.positive()),
    "von_mises": lambda d: VonMises(100 * d.real(), 3 * d.positive(), period=360),
    "transformed": lambda d: Transformed(Normal(d.real(), d.positive() / 2), LOG),
    "truncated": lambda d: Normal(d.real(), d.positive()).truncate(-1, 2),
    "recalibrated": lambda d: Recalibrated(MAKERS["normal"](d), [[-4, -3], [0, 0.2], [4, 4.5]]),
    "poisson": lambda d: Poisson(5 * d.positive()),
    "negative_binomial": lambda d: NegativeBinomial(5 * d.positive(), d.positive() / 2),
    "inflated_gamma": lambda d: ZeroInflated(d.chance(), MAKERS["gamma"](d)),
    "inflated_beta": lambda d: ZeroInflated(d.chance(), MAKERS["beta"](d)),
    "inflated_poisson": lambda d: ZeroInflated(d.chance(), Poisson(d.positive())),
    "inflated_counts": lambda d: ZeroInflated(d.chance(), MAKERS["negative_binomial"](d)),
    "inflated_ends": lambda d: ZeroOneInflated(d.chance() / 2, d.chance() / 2, MAKERS["beta"](d)),
    "tweedie": lambda d: Tweedie(d.positive(), d.positive(), 1.3 + d.chance() / 3),
    "histogram": lambda d: Histogram([0, 0, 1, 2, 2, 4, np.inf], d.simplex(6)),
    "binomial": lambda d: Binomial(12, d.chance()),
    "beta_binomial": lambda d: BetaBinomial(12, 2 * d.positive(), d.positive()),
    "ordinal": lambda d: Ordinal(d.simplex(4)),
    "dirichlet": lambda d: Dirichlet(3 * d.positive(3)),
    "bernoulli": lambda d: Bernoulli(d.chance()),
    "categorical": lambda d: Categorical(d.simplex(4)),
    "multivariate_normal": lambda d: MultivariateNormal(d.real(3), d.tril(3)),
    "joint": lambda d: Joint([MAKERS[key](d) for key in ("gamma", "bernoulli", "poisson")]),
    "joint_densities": lambda d: Joint(
        [MAKERS[key](d) for key in ("normal", "laplace", "mixture")]
    ),
    "ranking": lambda d: PlackettLuce(d.real(5)),
    "long_ranking": lambda d: PlackettLuce(d.real(14)),
}
