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


def _zero_one_inflated(y, zero_prob, one_prob, base):
    if y in (0, 1):
        return mp.log(one_prob if y else zero_prob)
    return mp.log(1 - zero_prob - one_prob) + _row(base, y)


def _tweedie(y, mu, dispersion, power):
    """Dunn and Smyth's series, or for very many claims the integral of its terms."""
    rate, shape = mu ** (2 - power) / (dispersion * (2 - power)), (2 - power) / (power - 1)
    if y == 0:
        return -rate

    def log_term(n):
        claims = _gamma(y, n * shape, 1 / (dispersion * (power - 1) * mu ** (power - 1)))
        return n * mp.log(rate) - rate - mp.loggamma(n + 1) + claims

    peak = mp.ceil(y ** (2 - power) / (dispersion * (2 - power)))
    reach, top = 12 * mp.sqrt(peak) + 30, log_term(peak)
    if peak > 3000:
        nodes = mp.linspace(peak - reach, peak + reach, 301)
        return top + mp.log(sum(mp.exp(log_term(n) - top) for n in nodes) * reach / 150)
    counts = range(max(1, int(peak - reach)), int(peak + reach))
    return top + mp.log(sum(mp.exp(log_term(mp.mpf(n)) - top) for n in counts))


def _binomial(y, trials, probs):
    return mp.log(mp.binomial(trials, y)) + y * mp.log(probs) + (trials - y) * mp.log1p(-probs)


def _beta_binomial(y, trials, a, b):
    return mp.log(mp.binomial(trials, y)) + _log_beta(a + y, b + trials - y) - _log_beta(a, b)


def _dirichlet(y, concentration):
    parts = zip(y / sum(y), concentration, strict=True)
    return mp.loggamma(sum(concentration)) + sum(
        (a - 1) * mp.log(x) - mp.loggamma(a) for x, a in parts
    )


def _histogram(y, edges, probs):
    bins = list(zip(edges, edges[1:], probs, strict=False))
    if masses := [mass for low, high, mass in bins if low == y == high]:
        return mp.log(masses[0])
    k = sum(edge <= y for edge in edges[1:-1])
    low, high, mass = bins[k]
    if mp.isfinite(high - low):
        return mp.log(mass / (high - low))
    start, scale = (low, low - edges[k - 1]) if k else (high, edges[2] - high)
    return mp.log(mass / scale) - abs(y - start) / scale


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
    d.ZeroOneInflated: _zero_one_inflated,
    d.Tweedie: _tweedie,
    d.Binomial: _binomial,
    d.BetaBinomial: _beta_binomial,
    d.Dirichlet: _dirichlet,
    d.Histogram: _histogram,
    d.Ordinal: lambda y, probs: mp.log(probs[int(y)]),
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


def _fit_ends(y):
    between = (y > 0) & (y < 1)
    log_prob = _fit_labels(np.where(between, 2, y).astype(int))
    log_prob[between] += MAXIMUM_LIKELIHOOD["beta"](y[between])
    return log_prob


def _fit_tweedie(y):
    def log_prob(rate, shape, scale):
        n = np.arange(1, 80)[:, None]
        sums = stats.poisson.pmf(n, rate) * stats.gamma.pdf(y + (y == 0), n * shape, scale=scale)
        return np.where(y == 0, -rate, np.log(sums.sum(axis=0)))

    return _at_best(log_prob, 2, 1, 50)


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
    "tweedie": _fit_tweedie,
    "binomial": lambda y: stats.binom.logpmf(y, 200, y.mean() / 200),
    "beta_binomial": lambda y: _at_best(lambda a, b: stats.betabinom.logpmf(y, 200, a, b), 2, 3),
    "zero_one_inflated_beta": _fit_ends,
    "dirichlet": lambda y: _at_best(lambda *a: stats.dirichlet.logpdf(y.T, a), 2, 2, 2),
    "ordinal": _fit_labels,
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
