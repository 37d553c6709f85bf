"""KL(p‖q) between any two densities on the line, by adaptive quadrature.

The integral of p·log(p/q) runs over a variable t that suits p. The panels of all the rows share
one flat list, so that a row costs only as much as its own difficulty.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from scipy.special import ndtri

from skprob._typing import Array
from skprob.distributions import (
    Beta,
    Gamma,
    GaussianMixture,
    Recalibrated,
    StudentT,
    Transformed,
    ZeroInflated,
)
from skprob.distributions._components import Components
from skprob.distributions._numerics import blocks
from skprob.distributions._reweighted import ReweightedDistribution
from skprob.distributions._special import LOG_SQRT_2PI

# At the points t of shape (m, len(rows)): p's weight for each unit of t, and the log ratio.
Integrand = Callable[[Array, Array], tuple[Array, Array]]

_NODES, _WEIGHTS = legendre.leggauss(16)
# These give the two highest Legendre coefficients of a panel. They overstate the error of a smooth
# integrand by far, since the rule is exact to twice their degree.
_ROUGHNESS = legendre.legvander(_NODES, 15)[:, -2:].T * _WEIGHTS * 15
_TOLERANCE = 1e-5
_NEGLIGIBLE = 1e-13
_MOST_ROUNDS = 30
_MOST_PANELS = 128
_CACHED_VALUES = 2**15

_SCORE_EDGES = np.array([0, 2.5, 5, 8, 14, 26])
_SINH_EDGES = np.array([0, 1.25, 2.5, 5, 10, 25, 80, 300])
_COMPONENT_REACH, _COMPONENT_STEP = 7.5, 3.75


def between_densities(p: Any, q: Any) -> Array:
    """KL(p‖q), for rows in which q's support holds p's."""
    # A gamma or beta may crowd its mass closer to an end than floats resolve. Its own log density
    # is then best left to the formula for its entropy.
    by_entropy = isinstance(p, Gamma | Beta)

    def integrand(rows: Array, t: Array) -> tuple[Array, Array]:
        own, other = p._take(rows), q._take(rows)
        y, weight, log_p = _points(own, t)
        log_ratio = (0 if by_entropy else log_p) - _log_density(other, y)
        if isinstance(p, Transformed | ZeroInflated | ReweightedDistribution):
            # Smaller masses are only a far tail, rounded onto one float.
            log_ratio[(own.point_mass(y) > 1e-9) & (other.point_mass(y) == 0)] = np.inf
        overflowed = ~np.isfinite(log_ratio) & ~(weight > 1e-30)
        return np.nan_to_num(weight), np.where(overflowed, 0.0, log_ratio)

    total = _integrate(integrand, _edges(p, q), open_ended=not isinstance(p, GaussianMixture))
    return total - p.entropy() if by_entropy else total


def _log_density(dist: Any, y: Array) -> Array:
    if not isinstance(dist, GaussianMixture):
        return dist.log_prob(y)
    # A panel's points share their components, which `log_prob` would gather anew for each point.
    parts, result = dist._components(), np.empty(y.shape)
    for at in blocks(len(dist), _CACHED_VALUES // (len(y) * len(parts.loc))):
        result[:, at] = Components(*(part[:, None, at] for part in parts)).log_density(y[:, at])
    return result


def _points(p: Any, t: Array) -> tuple[Array, Array, Array]:
    """The value y at each t, its weight, and its log density."""
    if isinstance(p, GaussianMixture):
        log_p = _log_density(p, t)
        return t, np.exp(log_p), log_p
    if isinstance(p, StudentT):
        # Tails that fall as a power of y fall exponentially in t, and need no costly quantile.
        y = p.loc + p.scale * np.sinh(t)
        log_p = p.log_prob(y)
        return y, np.exp(log_p + np.log(p.scale * np.cosh(t))), log_p
    y, (low, high) = p._from_score(t), p.support()
    inside = np.clip(y, np.nextafter(low + 1e-300, high), np.nextafter(high, low))
    y = np.where(p.point_mass(y) > 0, y, inside)
    return y, np.exp(-t * t / 2 - LOG_SQRT_2PI), p.log_prob(y)


def _edges(p: Any, q: Any) -> Array:
    """The first panels' edges, ascending, of shape (m, n), with one at each peak or kink of q."""
    if isinstance(p, GaussianMixture) and isinstance(q, GaussianMixture):
        return _mixture_edges(p, q)
    peaks = _mixture_edges(q) if isinstance(q, GaussianMixture) else q.median()[None]
    if isinstance(q, Recalibrated):
        peaks = np.vstack([peaks, q._from_score(q._edges())])
    if isinstance(p, GaussianMixture):
        fixed = _mixture_edges(p)
        return np.sort(np.vstack([fixed, np.clip(peaks, fixed[0], fixed[-1])]), axis=0)
    if isinstance(p, StudentT):
        side, peaks = _SINH_EDGES, np.arcsinh((peaks - p.loc) / p.scale)
    else:
        side, peaks = _SCORE_EDGES, ndtri(p.cdf(peaks))
    if isinstance(p, Recalibrated):
        peaks = np.vstack([peaks, p._edges()])
    if isinstance(inner := p.base if isinstance(p, Transformed) else p, ZeroInflated):
        # The extra zeros end at one of these, as the transformer rises or falls.
        peaks = np.vstack([peaks, ndtri(inner.zero_prob), -ndtri(inner.zero_prob)])
    fixed = np.repeat(np.concatenate([-side[:0:-1], side])[:, None], len(p), axis=1)
    return np.sort(np.vstack([fixed, np.clip(peaks, -side[-3], side[-3])]), axis=0)


def _mixture_edges(p: GaussianMixture, *others: GaussianMixture) -> Array:
    """Steps across p that are short enough for every component that is met on the way."""
    reach = _COMPONENT_REACH * p.scale
    edges = [(p.loc - reach).min(axis=1)]
    every = Components(*np.hstack([dist._components() for dist in (p, *others)]))
    for which, _, right in every._panels(_COMPONENT_REACH, _COMPONENT_STEP):
        edges.append(edges[-1].copy())
        edges[-1][which] = right
    return np.clip(edges, edges[0], (p.loc + reach).max(axis=1))


def _diverges(last: Array, second: Array, third: Array) -> Array:
    """Whether the integrand has yet to fall, at the outermost edge that floats can reach."""
    outer, inner = np.where(last > 0, [last, second], [second, third])
    return outer > np.maximum(inner / 2, 1e-9)


def _integrate(integrand: Integrand, edges: Array, *, open_ended: bool) -> Array:
    count = edges.shape[1]
    weight, log_ratio = integrand(np.arange(count), edges)
    height, width = weight * (1 + np.abs(log_ratio)), np.diff(edges, axis=0)
    total = np.zeros(count)
    if open_ended:
        total[_diverges(*height[:3]) | _diverges(*height[::-1][:3])] = np.inf

    needed = (np.maximum(height[:-1], height[1:]) * width > _NEGLIGIBLE) & (total == 0)
    rows = np.nonzero(needed)[1]
    half = width[needed] / 2
    middle = edges[:-1][needed] + half
    size = np.zeros(count)
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        if not rows.size:
            break
        weight, log_ratio = integrand(rows, middle + half * _NODES[:, None])
        values = weight * log_ratio * half
        size = np.maximum(size, np.bincount(rows, _WEIGHTS @ np.abs(values), count))
        split = np.abs(_ROUGHNESS @ values).sum(axis=0) > _TOLERANCE * size[rows] + _NEGLIGIBLE
        # Rounding noise never smooths out, so a row's panels have a limit.
        split &= (np.bincount(rows)[rows] <= _MOST_PANELS) & (rounds_left > 0)
        total += np.bincount(rows[~split], (_WEIGHTS @ values)[~split], count)
        rows, middle, half = rows[split], middle[split], half[split] / 2
        rows, middle, half = np.tile(rows, 2), np.r_[middle - half, middle + half], np.tile(half, 2)
    return total
