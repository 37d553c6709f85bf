"""A link for the location of a y that spans orders of magnitude, as populations do.

A network could not reach the largest values otherwise, and would call them noise.
"""

import math
from typing import Any, ClassVar

import numpy as np
from scipy.special import logsumexp

from skprob._jit import jitable
from skprob._typing import Array
from skprob.families._robust import winsorised
from skprob.families.base import Family, Stage

_BEND, _LONG_TAIL = 3.0, 15.0  # in units of y's own spread


@jitable
def _stretched(raw: Any, reach: Any) -> tuple[Any, Any]:
    """A link and its slope: near the identity for usual values, then exponential to y's end."""
    inside = np.minimum(np.maximum(raw, -reach), reach)
    slope = np.cosh(inside / _BEND)
    return _BEND * np.sinh(inside / _BEND) + (raw - inside) * slope, slope


@jitable
def located(raw: float, options: Array, column: int) -> tuple[float, float]:
    """For kernels: the location that a raw output stands for in a column of y, and its slope."""
    return _stretched(raw, options[column]) if len(options) else (raw, 1.0)


class StretchingFamily(Family):
    """A family of real numbers whose kernels read loc through `located`."""

    _location: ClassVar[str | None] = "loc"
    reach_: Any = 0.0  # the raw output up to which loc is stretched; of a vector, for each column

    @property
    def _stretches(self) -> bool:
        return "reach_" in vars(self)

    def _reach(self, y: Array) -> None:
        farthest = np.abs(winsorised(self.encode(y))).max(axis=0)
        is_own = StretchingFamily in type(self).__bases__  # A subclass may read raw itself.
        if (farthest > _LONG_TAIL).any() and is_own:
            ends = [_BEND * math.asinh(each / _BEND) * (each > _LONG_TAIL) for each in farthest]
            reach = np.maximum(ends, self.reach_)  # A warm start keeps what it has reached.
            self.reach_ = reach if self.multivariate else reach.item()

    def _stages(self) -> list[Stage]:
        return [(self.kernel, np.atleast_1d(self.reach_))] if self._stretches else super()._stages()

    def _located(self, raw: Array) -> tuple[Array, Array | float]:
        """The locations that these raw outputs stand for, and their slopes."""
        return _stretched(raw, self.reach_) if self._stretches else (raw, 1.0)

    def _raw_for(self, loc: Any) -> Any:
        """The inverse of `_located`."""
        if not self._stretches:
            return loc
        end, slope = _stretched(self.reach_, self.reach_)
        inside = np.clip(loc, -end, end)
        return _BEND * np.arcsinh(inside / _BEND) + (loc - inside) / slope


def mean_with_disagreement(family: StretchingFamily, raw: Array) -> Array:
    """The members' mean raw outputs, with the variance of their loc added to scale²."""
    mean, loc, scale = raw.mean(axis=0), *map(family.parameters.index, ("loc", "scale"))
    locs = family._located(raw[..., loc])[0]
    mean[:, loc] = family._raw_for(locs.mean(axis=0))
    if len(raw) > 1 and "scale" not in family._constant_names():
        own = logsumexp(2 * raw[..., scale], axis=0, b=1 / len(raw))
        mean[:, scale] = np.logaddexp(own, np.log(locs.var(axis=0) + 1e-300)) / 2
    return mean
