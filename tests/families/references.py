"""Right answers from outside: textbook densities in mpmath, and SciPy's own fits."""

import mpmath as mp
import numpy as np
from scipy import optimize, stats
from scipy.special import logsumexp
from sklearn.mixture import GaussianMixture

from skprob import distributions as d


def _normal(y, loc, scale):
    return -(((y - loc) / scale) ** 2) / 2 - mp.log(scale * mp.sqrt(2 * mp.pi))


def _log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def _student_t(y, df, loc, scale):
    distance = mp.log1p(((y - loc) / scale) ** 2 / df)
    return -(df + 1) / 2 * distance - mp.log(scale * mp.sqrt(df)) - _log_beta(df / 2, 0.5)


def _sinh_arcsinh(y, loc, scale, skewness, tailweight):
    u = (y - loc) / scale
    w = mp.asinh(u) / tailweight - skewness
    return _normal(mp.sinh(w), 0, 1) + mp.log(mp.cosh(w) / (scale * tailweight * mp.hypot(1, u)))


def _mixture(y, weights, loc, scale):
    parts = zip(weights, loc, scale, strict=True)
    return mp.log(sum(weight * mp.exp(_normal(y, *rest)) for weight, *rest in parts))


def _gamma(y, concentration, rate):
    return concentration * mp.log(rate * y) - rate * y - mp.log(y) - mp.loggamma(concentration)


def _weibull(y, shape, scale):
    z = shape * mp.log(y / scale)
    return mp.log(shape / y) + z - mp.exp(min(z, 700))


def _multivariate_normal(y, loc, scale_tril):
    z, total = [], 0
    for j, row in enumerate(scale_tril):
        mean = loc[j] + mp.fdot(row[:j], z)
        z.append((y[j] - mean) / row[j])
        total += _normal(y[j], mean, row[j])
    return total


def _degrees(y, loc, concentration):
    normaliser = 360 * mp.besseli(0, concentration)
    return concentration * mp.cos(mp.radians(y - loc)) - mp.log(normaliser)


def _negative_binomial(y, mu, dispersion):
    r = 1 / dispersion
    ways = mp.loggamma(y + r) - mp.loggamma(r) - mp.loggamma(y + 1)
    return ways + r * mp.log(r / (r + mu)) + y * mp.log(mu / (r + mu))


def _plackett_luce(y, logits):
    return sum(
        logit - mp.log(sum(mp.exp(v) for r, v in zip(y, logits, strict=True) if not r < rank))
        for rank, logit in zip(y, logits, strict=True)
        if not mp.isnan(rank)
    )


def _zero_inflated(y, zero_prob, base):
    if y != 0:
        return mp.log1p(-zero_prob) + _row(base, y)
    counts = isinstance(base, d.Poisson | d.NegativeBinomial)
    return mp.log(zero_prob + ((1 - zero_prob) * mp.exp(_row(base, y)) if counts else 0))


_DENSITIES = {
    d.Normal: _normal,
    d.Laplace: lambda y, loc, scale: -abs(y - loc) / scale - mp.log(2 * scale),
    d.StudentT: _student_t,
    d.SinhArcsinh: _sinh_arcsinh,
    d.GaussianMixture: _mixture,
    d.Exponential: lambda y, rate: mp.log(rate) - rate * y,
    d.Gamma: _gamma,
    d.LogNormal: lambda y, mu, sigma: _normal(mp.log(y), mu, sigma) - mp.log(y),
    d.Weibull: _weibull,
    d.Beta: lambda y, a, b: (a - 1) * mp.log(y) + (b - 1) * mp.log1p(-y) - _log_beta(a, b),
    d.MultivariateNormal: _multivariate_normal,
    d.VonMises: _degrees,
    d.Poisson: lambda y, rate: y * mp.log(rate) - rate - mp.loggamma(y + 1),
    d.NegativeBinomial: _negative_binomial,
    d.PlackettLuce: _plackett_luce,
    d.ZeroInflated: _zero_inflated,
}
_exact = np.frompyfunc(lambda value: mp.mpf(float(value)), 1, 1)


def _row(dist, y):
    params = {k: v if k == "base" else _exact(v[0]) for k, v in dist.params.items()}
    return _DENSITIES[type(dist)](y, **params)


def exact_log_prob(dist, y):
    """From the distribution's parameters alone, to 60 digits."""
    with mp.workdps(60), np.errstate(invalid="ignore"):  # An unranked item is NaN.
        return np.array([float(_row(row, _exact(y[i]))) for i, row in enumerate(dist)])


def _at_best(log_prob, *start):
    """Each row's log-probability at the parameters that maximise their mean."""
    result = optimize.minimize(
        lambda p: -log_prob(*p).mean(), start, method="Nelder-Mead", tol=1e-7
    )
    assert result.success
    return log_prob(*result.x)


def _fit(generator, **fixed):
    return lambda y: generator.logpdf(y, *generator.fit(y, **fixed))


def _fit_sinh_arcsinh(y):
    def log_prob(loc, scale, skewness, tailweight):
        u = (y - loc) / scale
        w = np.arcsinh(u) / tailweight - skewness
        stretch = scale * tailweight * np.hypot(1, u) / np.cosh(w)
        return stats.norm.logpdf(np.sinh(w)) - np.log(stretch)

    return _at_best(log_prob, y.mean(), y.std(), 0.1, 1)


def _fit_mixture(y):
    model = GaussianMixture(2, tol=1e-12, reg_covar=0, random_state=0)
    return model.fit(y[:, None]).score_samples(y[:, None])


def _fit_labels(y):
    return np.log(np.bincount(y)[y] / len(y))


def _fit_rankings(y):
    left = ~(y[:, None, :] < y[:, :, None])  # the items still in the race when each is placed

    def log_prob(*free):
        logits = np.array([0, *free])
        return ((logits - logsumexp(np.where(left, logits, -np.inf), axis=2)) * (y > 0)).sum(axis=1)

    return _at_best(log_prob, 0.1, 0.1, 0.1)


def _fit_hurdle(base):
    def fit(y):
        log_prob = _fit_labels((y > 0).astype(int))
        log_prob[y > 0] += MAXIMUM_LIKELIHOOD[base](y[y > 0])
        return log_prob

    return fit


def _fit_inflated(generator, *start):
    def fit(y):
        return _at_best(
            lambda p, *rest: np.log(p * (y == 0) + (1 - p) * generator.pmf(y, *rest)), 0.3, *start
        )

    return fit


# For each family, y → each row's log-probability under the best fit that ignores X.
MAXIMUM_LIKELIHOOD = {
    "normal": _fit(stats.norm),
    "least_squares": _fit(stats.norm),
    "laplace": _fit(stats.laplace),
    "student_t": _fit(stats.t),
    "sinh_arcsinh": _fit_sinh_arcsinh,
    "gaussian_mixture": _fit_mixture,
    "exponential": _fit(stats.expon, floc=0),
    "gamma": _fit(stats.gamma, floc=0),
    "lognormal": _fit(stats.lognorm, floc=0),
    "weibull": _fit(stats.weibull_min, floc=0),
    "beta": _fit(stats.beta, floc=0, fscale=1),
    "multivariate_normal": _fit(stats.multivariate_normal),
    "von_mises": lambda y: _fit(stats.vonmises, fscale=1)(np.radians(y)) + np.log(np.pi / 180),
    "poisson": lambda y: stats.poisson.logpmf(y, y.mean()),
    "negative_binomial": lambda y: _at_best(lambda n, p: stats.nbinom.logpmf(y, n, p), 1.5, 0.1),
    "bernoulli": _fit_labels,
    "categorical": _fit_labels,
    "plackett_luce": _fit_rankings,
    "zero_inflated_exponential": _fit_hurdle("exponential"),
    "zero_inflated_gamma": _fit_hurdle("gamma"),
    "zero_inflated_lognormal": _fit_hurdle("lognormal"),
    "zero_inflated_weibull": _fit_hurdle("weibull"),
    "zero_inflated_beta": _fit_hurdle("beta"),
    "zero_inflated_poisson": _fit_inflated(stats.poisson, 4),
    "zero_inflated_negative_binomial": _fit_inflated(stats.nbinom, 1.5, 0.1),
}
