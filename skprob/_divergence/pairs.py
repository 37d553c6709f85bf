"""KL(p‖q) for any two distributions: line up their rows, then pick a method by their types."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import rel_entr

from skprob._divergence.closed_forms import CLOSED_FORMS, between_shares
from skprob._divergence.quadrature import between_densities
from skprob._typing import Array
from skprob.distributions import (
    ContinuousDistribution,
    CountDistribution,
    Dirichlet,
    Distribution,
    Joint,
    MultivariateNormal,
    PlackettLuce,
    Transformed,
    UnivariateDistribution,
    ZeroInflated,
)
from skprob.distributions._atoms import DensityWithAtoms
from skprob.distributions._checks import quietly
from skprob.distributions._labels import LabelDistribution
from skprob.distributions._numerics import blocks, weighted
from skprob.distributions._reweighted import ReweightedDistribution

_BLOCK_ROWS = 1024
_LINE = "a density on the line"


@quietly
def divergence(p: Distribution, q: Distribution) -> Array:
    """KL(p‖q) in nats, for each row; a distribution of one row stands for all."""
    if len(p) != len(q):
        if 1 not in (len(p), len(q)):
            raise ValueError(
                f"p has {len(p)} rows and q has {len(q)}. Give both the same number, or one row."
            )
        count = len(p) * len(q)
        p, q = (d._take(np.zeros(count, np.intp)) if len(d) == 1 else d for d in (p, q))
    if _kind(p) != _kind(q):
        raise ValueError(
            f"p, a {type(p).__name__}, is {_kind(p)}, but q, a {type(q).__name__}, is {_kind(q)}, "
            "so their ratio has no meaning. Give two distributions of one kind. To compare a "
            "count model with a continuous one, use skprob.metrics.crps on observed values."
        )
    # Rounding can leave a divergence that is nearly zero just below it.
    return np.maximum(_method(p, q)(p, q), 0) if len(p) else np.zeros(0)


def _kind(dist: Distribution) -> str:
    match dist:
        case ZeroInflated() | ReweightedDistribution():
            return _kind(dist.base)
        case _ if dist._period:
            return f"a density on a circle of period {dist._period}"
        case ContinuousDistribution() | DensityWithAtoms():
            return _LINE
        case CountDistribution():
            return "a mass on counts"
        case LabelDistribution():
            return "a mass on labels"
        case PlackettLuce():
            return f"a mass on rankings of {len(dist.names)} items"
        case Dirichlet():
            return f"a density on {len(dist.names)} shares"
        case Joint() | MultivariateNormal():
            return f"a distribution over {len(dist.names)} outputs"
    raise ValueError(
        f"There is no rule for the divergence of a {type(dist).__name__}. Derive it from "
        "ContinuousDistribution or CountDistribution."
    )


def _method(p: Distribution, q: Distribution) -> Callable[[Any, Any], Array]:
    if isinstance(q, Dirichlet):
        return _shares
    general = Transformed | ReweightedDistribution | DensityWithAtoms
    if isinstance(p, general) or isinstance(q, general):
        return _univariate
    if isinstance(p, ZeroInflated) or isinstance(q, ZeroInflated):
        return _zero_inflated
    if isinstance(q, UnivariateDistribution):
        return _univariate
    if isinstance(q, Joint):
        return _from_joint
    if isinstance(q, MultivariateNormal):
        return _from_multivariate_normal
    return _rankings if isinstance(q, PlackettLuce) else _labels


def _univariate(p: UnivariateDistribution, q: UnivariateDistribution) -> Array:
    """By formula where there is one, and else by summation or quadrature."""
    formula = CLOSED_FORMS.get((type(p), type(q)))
    result = formula(p, q) if formula else np.full(len(p), np.nan)
    (p_low, p_high), (q_low, q_high) = p.support(), q.support()
    if not isinstance(p, DensityWithAtoms):  # Its outer bins or its ends may hold no mass.
        result[(p_low < q_low) | (p_high > q_high)] = np.inf
    is_summed = hasattr(p, "pmf") or isinstance(p, DensityWithAtoms)
    is_summed |= isinstance(q, DensityWithAtoms) and not isinstance(p, Transformed)
    method = _by_expectation if is_summed else between_densities
    left = np.flatnonzero(np.isnan(result))
    for block in blocks(len(left), _BLOCK_ROWS):
        rows = left[block]
        result[rows] = method(p._take(rows), q._take(rows))
    return result


def _by_expectation(p: Any, q: Any) -> Array:
    def log_ratio(y: Array) -> Array:
        ratio = p.log_prob(y) - q.log_prob(y)
        if hasattr(p, "pmf"):
            return ratio
        return np.where(_has_mass(p, y) & ~_has_mass(q, y), np.inf, ratio)

    return p.expect(log_ratio)


def _has_mass(dist: Any, y: Array) -> Array:
    return dist._is_atom(y) if isinstance(dist, DensityWithAtoms) else dist.point_mass(y) > 0


def _zero_inflated(p: UnivariateDistribution, q: UnivariateDistribution) -> Array:
    """The term at zero, plus the bases' divergence over all other values."""
    (p_extra, p_base), (q_extra, q_base) = (
        (d.zero_prob, d.base) if isinstance(d, ZeroInflated) else (np.zeros(len(d)), d)
        for d in (p, q)
    )
    p_zero, q_zero = (
        d.log_prob(0) if isinstance(d, CountDistribution) else np.full(len(d), -np.inf)
        for d in (p_base, q_base)
    )
    elsewhere = divergence(p_base, q_base) - _term(p_zero, q_zero)
    elsewhere += weighted(np.log1p(-p_extra) - np.log1p(-q_extra), -np.expm1(p_zero))
    at_zero = _term(
        np.logaddexp(np.log(p_extra), np.log1p(-p_extra) + p_zero),
        np.logaddexp(np.log(q_extra), np.log1p(-q_extra) + q_zero),
    )
    return at_zero + weighted(elsewhere, 1 - p_extra)


def _term(log_p: Array, log_q: Array) -> Array:
    """p·log(p/q)."""
    return weighted(log_p - log_q, np.exp(log_p))


def _labels(p: LabelDistribution, q: LabelDistribution) -> Array:
    table, _ = LabelDistribution._union([p, q])
    return rel_entr(table[: len(p)], table[len(p) :]).sum(axis=1)


def _order(p: Any, q: Any) -> list[int]:
    """Where p has each of q's outputs: by name, or by position if either has only numbers."""
    positions = list(range(len(q.names)))
    if set(p.names) == set(q.names):
        places = dict(zip(p.names, positions, strict=True))
        return [places[name] for name in q.names]
    if positions not in (p.names, q.names):
        raise ValueError(f"p describes {p.names} but q describes {q.names}. Use the same names.")
    return positions


def _shares(p: Dirichlet, q: Dirichlet) -> Array:
    return between_shares(p.concentration[:, _order(p, q)].T, q.concentration.T)


def _rankings(p: PlackettLuce, q: PlackettLuce) -> Array:
    # Both terms use the same draws of a long ranking, so their difference is never negative.
    return p._cross_entropy(PlackettLuce(q.logits[:, np.argsort(_order(p, q))])) - p.entropy()


def _from_joint(p: Joint | MultivariateNormal, q: Joint) -> Array:
    """The marginals' divergences, plus what q loses by ignoring p's correlations."""
    marginals = p.marginals
    total = np.zeros(len(p))
    for place, name, other in zip(_order(p, q), q.names, q.marginals, strict=True):
        try:
            total += divergence(marginals[place], other)
        except ValueError as error:
            raise ValueError(f"In the output {name!r}: {error}") from error
    if isinstance(p, MultivariateNormal):
        total += p._each("entropy").sum(axis=1) - p.entropy()
    return total


def _from_multivariate_normal(p: Joint | MultivariateNormal, q: MultivariateNormal) -> Array:
    """The cross-entropy against a normal needs only p's mean and covariance."""
    order = _order(p, q)
    if isinstance(p, MultivariateNormal):
        root = p.scale_tril
    elif all(
        _kind(m) == _LINE and not isinstance(m, ZeroInflated | DensityWithAtoms)
        for m in p.marginals
    ):
        root = p.std()[:, :, None] * np.eye(len(order))
    else:
        raise ValueError(
            "q is a density over real vectors, but an output of p has masses or lies on a circle, "
            "so their ratio has no meaning. Give two distributions of one kind."
        )
    moments = np.dstack([root, p.mean() - q.loc[:, np.argsort(order)]])[:, order]
    finite = np.isfinite(moments).all(axis=(1, 2))
    spread = (np.linalg.solve(q.scale_tril, moments) ** 2).sum(axis=(1, 2))
    return np.where(finite, spread / 2 - q._log_peak() - p.entropy(), np.inf)
