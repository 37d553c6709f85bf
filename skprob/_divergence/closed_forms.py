"""KL(p‖q) for the pairs of distributions over single numbers that have a formula."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import gammaln, i0e, i1e, kl_div

from skprob._typing import Array
from skprob.distributions import (
    Beta,
    Binomial,
    Exponential,
    Gamma,
    Histogram,
    Laplace,
    LogNormal,
    NegativeBinomial,
    Normal,
    Poisson,
    StudentT,
    VonMises,
    Weibull,
    ZeroOneInflated,
)
from skprob.distributions._numerics import integrate_over_log
from skprob.distributions._special import digamma_error, stirling_error


def _excess(log_ratio: Array) -> Array:
    """r − 1 − log r, from log r."""
    return np.expm1(log_ratio) - log_ratio


def _normal(p: Normal, q: Normal) -> Array:
    log_ratio = np.log(p.scale) - np.log(q.scale)
    return (_excess(2 * log_ratio) + ((p.loc - q.loc) / q.scale) ** 2) / 2


def _lognormal(p: LogNormal, q: LogNormal) -> Array:
    # Taking the log of both changes no divergence.
    return _normal(Normal(p.mu, p.sigma), Normal(q.mu, q.sigma))


def _student_t_from_normal(p: StudentT, q: Normal) -> Array:
    cross_entropy = -q.log_prob(p.loc) + (p.std() / q.scale) ** 2 / 2
    return np.where(p.df > 2, cross_entropy - p.entropy(), np.inf)


def _laplace(p: Laplace, q: Laplace) -> Array:
    ratio, distance = p.scale / q.scale, np.abs(p.loc - q.loc)
    return _excess(np.log(ratio)) + distance / q.scale + ratio * np.expm1(-distance / p.scale)


def _gamma_terms(a: Array, b: Array, log_mean_ratio: Array) -> Array:
    """KL between gammas of shapes a and b, with the huge terms of log Γ cancelled by hand."""
    shapes = np.log(a / b) / 2 - (a - b) * digamma_error(a)
    return b * _excess(log_mean_ratio) + shapes + (stirling_error(b) - stirling_error(a))


def _gamma(p: Gamma | Exponential, q: Gamma | Exponential) -> Array:
    a, b = (d.concentration if isinstance(d, Gamma) else np.ones(len(d)) for d in (p, q))
    return _gamma_terms(a, b, np.log(p.mean() / q.mean()))


def _weibull(p: Weibull, q: Weibull) -> Array:
    ratio, shift = q.shape / p.shape, q.shape * np.log(p.scale / q.scale)
    hazard = np.expm1(shift + gammaln(1 + ratio))
    return hazard - shift - np.log(ratio) + np.euler_gamma * (ratio - 1)


def between_shares(p: Array, q: Array) -> Array:
    """KL between Dirichlets with concentrations of shape (shares, n)."""
    # Independent gammas are the same thing as their sum and, independently, their shares.
    p_total, q_total = p.sum(axis=0), q.sum(axis=0)
    gammas = _gamma_terms(p, q, np.log((p / p_total) / (q / q_total))).sum(axis=0)
    return gammas - _gamma_terms(p_total, q_total, np.zeros(len(p_total)))


def _beta(p: Beta, q: Beta) -> Array:
    return between_shares(np.array([p.a, p.b]), np.array([q.a, q.b]))


def _zero_one_inflated(p: ZeroOneInflated, q: ZeroOneInflated) -> Array:
    if not (type(p.base) is Beta and type(q.base) is Beta):
        return np.full(len(p), np.nan)
    ours, theirs = ([d.zero_prob, d.one_prob, d._base_prob()] for d in (p, q))
    return kl_div(ours, theirs).sum(axis=0) + p._base_prob() * _beta(p.base, q.base)


def _histogram(p: Histogram, q: Histogram) -> Array:
    if p.edges.shape != q.edges.shape:
        return np.full(len(p), np.nan)
    return np.where((p.edges == q.edges).all(axis=1), kl_div(p.probs, q.probs).sum(axis=1), np.nan)


def _binomial(p: Binomial, q: Binomial) -> Array:
    of_one = kl_div(p.probs, q.probs) + kl_div(1 - p.probs, 1 - q.probs)
    return np.where(p.trials == q.trials, p.trials * of_one, np.nan)


def _von_mises(p: VonMises, q: VonMises) -> Array:
    a, b = p.concentration, q.concentration
    resultant = i1e(a) / i0e(a)
    turn = 2 * np.sin(np.pi * (p.loc - q.loc) / p.period) ** 2
    return np.log(i0e(b) / i0e(a)) + (b - a) * (1 - resultant) + b * resultant * turn


def _poisson(p: Poisson, q: Poisson) -> Array:
    return kl_div(p.rate, q.rate)


def _negative_binomial(p: NegativeBinomial, q: NegativeBinomial) -> Array:
    a, b = p._trials()[0], q._trials()[0]
    fewer, gap, odds = np.minimum(a, b), np.abs(a - b), p.mu / a

    def log_rising_ratio(t: float) -> Array:
        """The mean under p of Malmstén's integrand for log(Γ(Y + a)·Γ(b) / (Γ(Y + b)·Γ(a)))."""
        u = -np.expm1(-t)
        return np.exp(-fewer * t) * np.expm1(-gap * t) * np.expm1(-a * np.log1p(odds * u)) / u

    lowest = -34 - np.log(np.max((1 + gap) * (1 + p.mu)))
    ratio = integrate_over_log(log_rising_ratio, max(lowest, -700), 4 - np.log(fewer.min()))
    successes = b * np.log1p(q.mu / b) - a * np.log1p(odds)
    failures = p.mu * (np.log1p(b / q.mu) - np.log1p(1 / odds))
    # The terms cancel when the mean and the number of successes are both large.
    accurate = np.minimum(p.mu, fewer + gap) < 1e4
    return np.where(accurate, np.sign(a - b) * ratio + successes + failures, np.nan)


# Keyed by exact type, since a subclass may have another density. A formula gives NaN in the rows
# that it cannot do accurately.
CLOSED_FORMS: dict[tuple[type, type], Callable[[Any, Any], Array]] = {
    (Beta, Beta): _beta,
    (Binomial, Binomial): _binomial,
    (Exponential, Exponential): _gamma,
    (Exponential, Gamma): _gamma,
    (Gamma, Exponential): _gamma,
    (Gamma, Gamma): _gamma,
    (Histogram, Histogram): _histogram,
    (Laplace, Laplace): _laplace,
    (LogNormal, LogNormal): _lognormal,
    (NegativeBinomial, NegativeBinomial): _negative_binomial,
    (Normal, Normal): _normal,
    (Poisson, Poisson): _poisson,
    (StudentT, Normal): _student_t_from_normal,
    (VonMises, VonMises): _von_mises,
    (Weibull, Weibull): _weibull,
    (ZeroOneInflated, ZeroOneInflated): _zero_one_inflated,
}
