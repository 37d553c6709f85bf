"""A limit on a member's spread, and on a mean that is also the exponential of a raw output.

In an odd row that it never saw, one member's spread can be a million times the others'. For a
normal that is an absurd interval. For a log-normal it is a mean that outweighs the whole table.
"""

import math

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.model import Model
from skprob._model.observed import Observed
from skprob._typing import Array
from skprob.families import Family

_MOST_ODD, _ODD_SHARE = 10, 0.005  # of the rows: the fewer of the two
_MARGIN, _MEAN_MARGIN = math.log(2), math.log(100)


def raw_limits(model: Model, raw: Array, whole: Dataset | None) -> Array | None:
    """The least and greatest (2, k) raw outputs, given the members' for some training rows.

    `whole` is all that it has learned from, which a stream or a warm start no longer has.
    A GLM is left alone, so that its coefficients say all that it does.
    """
    if len(model.members.net.widths) == 1:
        return None
    caps = [math.inf] * len(model.heads.families)
    if whole:
        caps = [_log_range(family, seen) for family, seen in model.heads.observed(whole)]
    parts = zip(model.heads.split(raw), caps, strict=True)
    limits = np.hstack([_on_spread(family, part, cap) for (family, part), cap in parts])
    if model.encoder.numeric.soften:  # Otherwise trends go on.
        most = [_on_mean(family, part) for family, part in model.heads.split(raw)]
        limits[1] = np.minimum(limits[1], np.concatenate(most))
    return limits if np.isfinite(limits).any() else None


def _on_mean(family: Family, raw: Array) -> Array:
    """The greatest raw outputs (k,), of which only a log mean has any."""
    most = np.full(raw.shape[-1], np.inf)
    if family._has_log_mean():
        most[0] = np.median(raw[..., 0], axis=0).max() + _MEAN_MARGIN / family._log_mean_unit()
    return most


def _on_spread(family: Family, raw: Array, cap: float) -> Array:
    """A member may be twice as wide as most members are in the widest row, or as the `cap`.

    Where the spread drives the mean, a few odd rows do not count. A parameter's raw outputs share
    a limit, as each member has a mixture's components in an order of its own.
    """
    names, shift = np.array(family.raw_names()), family._widening()[1]
    if not shift.any():  # It may have a spread that training does not widen.
        (shift,) = family._widened(np.zeros((1, len(names))), np.ones(1))
    n_odd = min(_MOST_ODD, int(_ODD_SHARE * raw.shape[1])) * family._has_explosive_mean()
    limits = np.repeat([[-np.inf], [np.inf]], len(names), axis=1)
    for name in set(names[shift != 0]):
        outputs = (names == name) & (shift != 0)
        step = shift[outputs][0]
        widths = np.median((np.sign(step) * raw[..., outputs]).max(axis=-1), axis=0)
        widest = min(np.sort(widths)[-1 - n_odd], cap) + _MARGIN * max(abs(step), 1)
        limits[int(step > 0), outputs] = np.sign(step) * widest
    return limits


def _log_range(family: Family, seen: Observed) -> float:
    """That of y as the kernel sees it, where the spread is known to be a log scale of the same."""
    is_scale = family.scaling == "location-scale" and family.widening == {"scale": 1}
    if not (is_scale and seen.bounds is None and len(seen.values)) or family._has_log_mean():
        return math.inf
    return math.log(max(np.ptp(family.encode(seen.values), axis=0).max(), 1))  # y may be constant.
