"""What a family has not declared is measured from its distributions, never read from a name."""

from typing import Any

import numpy as np

from skprob._typing import Array, Sides
from skprob.distributions import PlackettLuce, UnivariateDistribution
from skprob.distributions._labels import LabelDistribution

_STEP, _SLIGHT = 0.1, 1e-3
_ENTROPY_OF_UNIT_SPREAD = 0.5 * (np.log(2 * np.pi) + 1)


def measured_widening(family: Any) -> Array:
    """Each raw output's shrinkage and shift. The spread is what adds entropy and moves y least."""
    members, dist = _nudged(family)
    widening = np.zeros((2, members.shape[1]))
    if isinstance(dist, LabelDistribution | PlackettLuce):
        widening[0] = 1
        return widening
    wider, moved = _effects(dist)
    merit = np.where(np.abs(wider) > 0.1, np.abs(wider) - moved / 0.75, 0)
    if merit[best := merit.argmax()] > 0:
        widening[1] = members[best] * np.clip(1 / wider[best], -2, 2)
    return widening


def measured_location(family: Any) -> Array:
    """Which raw outputs belong to the parameter that moves y most."""
    members, dist = _nudged(family)
    if isinstance(dist, LabelDistribution | PlackettLuce):
        return np.asarray(members.any(axis=0))
    return members[_effects(dist)[1].argmax()]


def measured_over_noise(family: Any, raw: Array, variance: Array, sides: Sides) -> Array:
    """The squared move of the mean, in standard deviations, when `raw` moves by one of its own."""
    dist = family._pooled(raw, sides)
    if isinstance(dist, LabelDistribution | PlackettLuce):  # logits, by MacKay's approximation
        return np.pi / 8 * variance.max(axis=1)
    size = np.sqrt(variance.max(axis=1, keepdims=True)) + 1e-300
    nudged = family._pooled(raw + _SLIGHT * np.sqrt(variance) / size, sides)
    with np.errstate(all="ignore"):
        slopes = ((nudged.mean() - dist.mean()) / dist.std() / _SLIGHT).reshape(len(dist), -1)
    slopes = np.where(np.isfinite(slopes), slopes, 1)  # Without moments, y's own spread must do.
    return np.asarray(np.mean((slopes * size) ** 2, axis=1))


def _nudged(family: Any) -> tuple[Array, Any]:
    """Each parameter's raw outputs, and the distributions with none and then each one nudged."""
    members = np.array(family.parameters)[:, None] == np.array(family.raw_names())
    return members, family.distribution(_STEP * np.vstack([0 * members[0], members]))


def _effects(dist: Any) -> tuple[Array, Array]:
    """For each nudge: the growth in log width, and the move in standard deviations."""
    centre = dist.mean() if isinstance(dist, UnivariateDistribution) else dist.mode()
    centre = (centre if np.isfinite(centre).all() else dist.median()).reshape(len(dist), -1)
    entropy = dist.entropy() / centre.shape[1]
    moved = np.abs(centre[1:] - centre[0]).max(axis=1)
    spread = np.exp(entropy[0] - _ENTROPY_OF_UNIT_SPREAD)
    return (entropy[1:] - entropy[0]) / _STEP, moved / spread / _STEP
