"""A distribution carried back through the inverse of a target's transformer."""

import copy
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, ndtr, ndtri

from skprob._typing import Array
from skprob.distributions import _mapped
from skprob.distributions._checks import quietly
from skprob.distributions._moments import CheckedMoments
from skprob.distributions._monotone import MonotoneMap
from skprob.distributions._numerics import QUICK, Effort, weighted
from skprob.distributions._reweighted import unweighted
from skprob.distributions._special import log_between
from skprob.distributions.base import Distribution
from skprob.distributions.continuous import ContinuousDistribution
from skprob.distributions.recalibrated import Recalibrated
from skprob.distributions.univariate import UnivariateDistribution
from skprob.distributions.zero_inflated import ZeroInflated, crps_with_point_mass

_BLOCK = 2048


class Transformed(CheckedMoments, ContinuousDistribution):
    """The distribution of ``transformer.inverse_transform(Z)``, where Z follows `base`.

    Its density is p(y) = base.pdf(z)·|dz/dy| / m, with z = transform(y). Z is cut to the range
    where the inverse exists, such as z ≥ 0 for a square root, and m is the mass in that range.

    Where many z give one y, as at the tied values of a ``QuantileTransformer``, or where the base
    has extra zeros, y has a point mass, and `log_prob` is the log of that mass.

    Moments, entropy, the mode and the CRPS are found numerically. Under a steep inverse the mean
    may rest on the far tail or not exist, as for Box-Cox with a negative λ. Then `mean`, `var` and
    `std` warn: use the median and quantiles there.
    The CRPS leaves out levels within 1e-15 of 0 and 1, so it is finite even where it should not be.

    Parameters
    ----------
    base : ContinuousDistribution, or ZeroInflated over one
        The distribution in the transformed units. It may be recalibrated or truncated.
    transformer : fitted scikit-learn transformer
        Increasing or decreasing in each column, with `transform` and `inverse_transform`. It is
        copied. After `concatenate`, the attribute is a tuple if the rows have different ones.
    column : int, default=0
        The column that `base` describes, if the transformer was fitted on several.
    index, name : optional
        The rows' labels and the target's name.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.preprocessing import FunctionTransformer
    >>> from skprob.distributions import Normal, Transformed
    >>> price = Transformed(Normal([1, 3], 0.5), FunctionTransformer(np.log1p, np.expm1))
    >>> price.median().round(2), price.mean().round(2)
    (array([ 1.72, 19.09]), array([ 2.08, 21.76]))
    """

    _settings = ("column",)
    _transformed = True
    base: UnivariateDistribution
    column: int
    # Each row uses the map at its position in `_which`.
    _maps: tuple[MonotoneMap, ...]
    _which: Array

    def __init__(
        self,
        base: UnivariateDistribution,
        transformer: Any,
        column: int = 0,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        inner = unweighted(base)
        inner = inner.base if isinstance(inner, ZeroInflated) else inner
        if not isinstance(inner, ContinuousDistribution) or inner._period:
            raise ValueError(
                f"A {type(inner).__name__} cannot be transformed: base must be a continuous "
                "distribution over one number on a line, with no point mass but extra zeros. Fit "
                "y untransformed, as skprob scales it anyway, or name a family such as 'normal'. "
                "Transform several outputs one marginal at a time."
            )
        if not (hasattr(transformer, "transform") and hasattr(transformer, "inverse_transform")):
            raise ValueError(
                "transformer must have transform and inverse_transform, as "
                f"FunctionTransformer(np.log, np.exp) has; got a {type(transformer).__name__}."
            )
        near = float(np.median(base._take(slice(1000)).median())) if len(base) else 0.5
        maps = (MonotoneMap(copy.deepcopy(transformer), column, near=near),)
        index, name = base._labels if index is None else index, base.name if name is None else name
        self._assemble(base, maps, np.zeros(len(base), dtype=np.intp), index, name)
        if (lost := np.isinf(self._cut.log_mass)).any():
            raise ValueError(
                f"In {lost.sum()} rows, base has no mass between {maps[0].lower:g} and "
                f"{maps[0].upper:g}, where the inverse exists. Give the transformer that made it."
            )

    def _assemble(
        self,
        base: Distribution,
        maps: tuple[MonotoneMap, ...],
        which: Array,
        index: Any,
        name: Hashable,
    ) -> None:
        params = {"base": base._labelled(None, base.name), "_which": which}
        self._initialise(params, index, name, _maps=maps, column=int(maps[0].column))

    def _expose(self) -> None:
        super()._expose()
        vars(self).pop("_cut", None)

    def _arguments(self) -> dict[str, Any]:
        return {
            "base": self.base._labelled(None, self.base.name),
            "transformers": [each.transformer for each in self._maps],
            "bounds": [[each.lower, each.upper] for each in self._maps],
            "which": self._which,
            "column": self.column,
        }

    def _restore(self, **stored: Any) -> None:
        pairs = zip(stored["transformers"], stored["bounds"], strict=True)
        maps = tuple(MonotoneMap(each, stored["column"], bounds=bounds) for each, bounds in pairs)
        self._assemble(
            stored["base"], maps, np.array(stored["which"]), stored["index"], stored["name"]
        )

    @classmethod
    def _concatenate(cls, parts: Sequence[Self]) -> Distribution:
        maps = tuple(dict.fromkeys(each for part in parts for each in part._maps))
        renumbered = []
        for part in parts:
            places = np.array([maps.index(each) for each in part._maps])
            renumbered.append(part._with_params({**part._params, "_which": places[part._which]}))
            vars(renumbered[-1]).update(_maps=maps)
        return super()._concatenate(renumbered)

    @property
    def transformer(self) -> Any:
        """The transformer, or a tuple of them if the rows have different ones."""
        used = tuple(self._maps[at].transformer for at in np.unique(self._which))
        return used if len(used) > 1 else (*used, self._maps[0].transformer)[0]

    @property
    def params(self) -> dict[Any, Any]:
        """The distribution in the transformed units, under the name ``base``."""
        return {"base": self.base}

    def _parameter_columns(self) -> dict[Any, Array]:
        return {f"base.{key}": value for key, value in self.base._parameter_columns().items()}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(base={self.base!r}, transformer={self.transformer!r})"

    def _of_maps(self, attribute: str) -> Array:
        return np.array([getattr(each, attribute) for each in self._maps])[self._which]

    def _mapped(self, method: str, values: Array, lead: tuple[int, ...] = ()) -> Array:
        """Each row's own map applied to its values; `lead` is any axes that the method adds."""
        if len(self._maps) == 1:
            return getattr(self._maps[0], method)(values)
        result, which = np.empty(lead + values.shape), np.broadcast_to(self._which, values.shape)
        for at in np.unique(self._which):
            result[..., which == at] = getattr(self._maps[at], method)(values[which == at])
        return result

    @cached_property
    @quietly
    def _cut(self) -> "_Cut":
        lower = self.base._tails(np.nextafter(self._of_maps("lower"), -np.inf))
        upper = self.base._tails(self._of_maps("upper"))
        return _Cut(lower, upper, log_between(lower, upper))

    def _support(self) -> tuple[Array, Array]:
        ends = self.base.support()
        reached = self._mapped("inverse", np.array(ends))
        own = self._of_maps("support").T
        own = np.where(self._of_maps("sign") > 0, own, own[::-1])
        inside = [ends.lower > self._of_maps("lower"), ends.upper < self._of_maps("upper")]
        low, high = np.sort(np.where(inside, reached, own), axis=0)
        return low, high

    def _preimage(self, y: Array) -> Array:
        ends = self._mapped("preimage", y, lead=(2,))
        if isinstance(unweighted(self.base), ZeroInflated):
            # The transform of the extra zeros' image may miss zero by a rounding error.
            ends = np.where(y == self._mapped("inverse", np.zeros(len(self))), 0.0, ends)
        return ends

    def _log_point_mass(self, first: Array, last: Array) -> Array:
        result = np.log(self.base.point_mass(first))
        if (flat := first < last).any():
            stretch = self.base._log_between(np.nextafter(first, -np.inf), last)
            result = np.where(flat, stretch, result)
        return result - self._cut.log_mass

    @quietly
    def point_mass(self, y: ArrayLike) -> Array:
        """P(Y = y), which is zero except at the transformer's ties and the base's extra zeros."""
        y, (low, high) = self._values(y), self._support()
        mass = np.exp(self._log_point_mass(*self._preimage(y)))
        return np.select([np.isnan(y), (y < low) | (y > high)], [np.nan, 0.0], mass)

    def _log_prob(self, y: Array) -> Array:
        first, last = self._preimage(y)
        density = self.base.log_prob(first) - self._mapped("log_slope", first) - self._cut.log_mass
        mass = self._log_point_mass(first, last)
        return np.where(mass > -np.inf, mass, density)

    def _log_side(self, y: Array, *, upper: bool) -> Array:
        first, last = self._preimage(y)
        rising = self._of_maps("sign") > 0
        at = self.base._tails(np.where(rising, last, np.nextafter(first, -np.inf)))
        log_odds = log_between(self._cut.lower, at) - log_between(at, self._cut.upper)
        return log_expit(np.where(rising == upper, -log_odds, log_odds))

    def _logcdf(self, y: Array) -> Array:
        return self._log_side(y, upper=False)

    def _logsf(self, y: Array) -> Array:
        return self._log_side(y, upper=True)

    def _from_score(self, z: Array) -> Array:
        return self._mapped("inverse", self._base_from_score(z))

    def _base_from_score(self, z: Array) -> Array:
        sign = self._of_maps("sign")
        score = self._values(z) * sign
        under, over, mass = np.exp([self._cut.lower[0], self._cut.upper[1], self._cut.log_mass])
        if (cut := under + over > 0).any():
            tails = mass * ndtr(z), mass * ndtr(-z)
            below, above = under + np.where(sign > 0, *tails), over + np.where(sign < 0, *tails)
            depth = ndtri(np.maximum(np.minimum(below, above), 1e-300))
            score = np.where(cut, np.where(below < above, depth, -depth), score)
        return self.base._from_score(score)

    def _ppf(self, q: Array) -> Array:
        return self._from_score(ndtri(q))

    def _isf(self, q: Array) -> Array:
        return self._from_score(-ndtri(q))

    def _split_zeros(self, base: ZeroInflated) -> tuple[Array, Array, Self]:
        """Where the extra zeros land, their mass, and the rest, which is smooth to integrate."""
        kept = (self._of_maps("lower") <= 0) & (self._of_maps("upper") >= 0)
        mass = np.where(kept, np.exp(np.log(base.zero_prob) - self._cut.log_mass), 0.0)
        rest = self._with_params({**self._params, "base": base.base})
        return self._mapped("inverse", np.zeros(len(self))), np.minimum(mass, 1.0), rest

    def _with_steps(self, base: Recalibrated) -> Recalibrated:
        """The same distribution, in a form that knows at which scores its density steps."""
        scores = np.concatenate([table[:, 1] for table in base._tables])
        scores = np.union1d([0, 1], np.outer(np.unique(self._of_maps("sign")), scores))
        return Recalibrated(self, np.column_stack([scores, scores]))

    def mode(self) -> Array:
        if isinstance(self.base, Recalibrated):
            return self._with_steps(self.base).mode()
        return super().mode()

    @quietly
    def _expect(self, func: Callable[[Array], ArrayLike], effort: Effort) -> Array:
        if isinstance(self.base, Recalibrated):
            return self._with_steps(self.base)._average(lambda y, _: func(y), effort)
        if not isinstance(self.base, ZeroInflated):
            return super()._expect(func, effort)
        point, mass, rest = self._split_zeros(self.base)
        at_point = weighted(np.asarray(func(point[None])), mass[None])[0]
        return at_point + weighted(rest._expect(func, effort), 1 - mass)

    def _crps(self, y: Array) -> Array:
        if isinstance(self.base, ZeroInflated):
            return crps_with_point_mass(y, *self._split_zeros(self.base))
        if isinstance(self.base, Recalibrated):  # Its density has too many steps for the cells.
            return super()._crps(y)
        rows, values = self._flattened(y)
        result = _mapped.crps(rows, values)
        rough = np.isnan(result)
        result[rough] = ContinuousDistribution._crps(rows._take(rough), values[rough])
        return result.reshape(y.shape)

    def _mean(self) -> Array:
        def mean(rows: Self) -> Array:
            # Measured from the median, the tolerance is a share of the spread and not of y itself.
            median = rows.median()
            return median + rows._expect(lambda y: y - median, QUICK)

        return self._by_blocks(mean, _BLOCK)

    def _var(self) -> Array:
        def var(rows: Self) -> Array:
            mean = rows._mean()
            return rows._expect(lambda y: (y - mean) ** 2, QUICK)

        return self._by_blocks(var, _BLOCK)

    def entropy(self) -> Array:
        base = self.base
        stepped = isinstance(unweighted(base), ZeroInflated) or isinstance(base, Recalibrated)
        result = np.full(len(self), np.nan) if stepped else _mapped.entropy(self)
        rest = self._take(rough := np.isnan(result))
        result[rough] = rest._by_blocks(lambda rows: -rows._expect(rows.log_prob, QUICK), _BLOCK)
        return result


class _Cut(NamedTuple):
    """The base's two log tails at each end of the range kept, and the log mass between."""

    lower: Array
    upper: Array
    log_mass: Array
