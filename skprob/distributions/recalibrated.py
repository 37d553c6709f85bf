"""A distribution whose probability levels have been corrected."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr, ndtri

from skprob._typing import Array
from skprob.distributions._checks import parameter, quietly
from skprob.distributions._numerics import (
    PRECISE,
    QUICK,
    Effort,
    first_float,
    integrate,
    just_below,
    maximise,
    weighted,
)
from skprob.distributions._reweighted import BLOCK, ReweightedDistribution
from skprob.distributions._score_map import ScoreMap, normal_score
from skprob.distributions._special import LOG_SQRT_2PI, log_between
from skprob.distributions.base import Distribution
from skprob.distributions.count import CountDistribution, count_quantile
from skprob.distributions.normal import Normal
from skprob.distributions.univariate import UnivariateDistribution

_TAIL_EDGES = np.array([-16, -11, -7.5, -4, 4, 7.5, 11, 16])
_MODE_EDGES = np.linspace(-4, 4, 17)
_FARTHEST = 37  # Beyond this score a level underflows, and the base's quantiles may fail.


class Recalibrated(ReweightedDistribution):
    """The distribution whose cdf is that of `base`, passed through a strictly increasing map.

    The map works on normal scores: cdf(y) = Φ(g(Φ⁻¹(base.cdf(y)))), where g joins the `knots` by
    straight lines. Beyond the outer knots, the base's tails keep their shape and are only scaled.
    The support and the places of point masses are the base's, and so is having `pmf` or `pdf`. A
    density steps at each knot. Moments, entropy, the mode and the CRPS are found numerically.

    `skprob.calibration.CalibratedRegressorCV` learns the knots.

    Parameters
    ----------
    base : UnivariateDistribution
        Any distribution over one number on a line.
    knots : array-like of shape (m, 2)
        Two or more pairs (z, g(z)), which increase in both, from z ≤ 0 to z ≥ 0. After
        `concatenate`, the attribute is a tuple of such arrays if the rows have different ones.
    index, name : optional
        The rows' labels and the target's name; the base's by default.

    Examples
    --------
    Errors have been twice as large as the base expects:

    >>> from skprob.distributions import Normal, Recalibrated
    >>> wider = Recalibrated(Normal([0, 10], 1), knots=[[-12, -6], [12, 6]])
    >>> wider.std().round(3), wider.quantile(0.975).round(2)
    (array([2., 2.]), array([ 3.92, 13.92]))
    """

    _adjective = "recalibrated"
    # Each row uses the knots at its position in `_which`.
    _tables: tuple[Array, ...]
    _which: Array

    def __init__(
        self,
        base: UnivariateDistribution,
        knots: ArrayLike,
        *,
        index: Any = None,
        name: Hashable = None,
    ) -> None:
        if not isinstance(base, UnivariateDistribution) or base._period:
            raise ValueError(
                f"A {type(base).__name__} cannot be recalibrated: base must be a distribution over "
                "one number on a line. Recalibrate several outputs one marginal at a time."
            )
        index, name = base._labels if index is None else index, base.name if name is None else name
        which = np.zeros(len(base), dtype=np.intp)
        self._restore(base=base, knots=[knots], which=which, index=index, name=name)

    def _arguments(self) -> dict[str, Any]:
        base = self.base._labelled(None, self.base.name)
        return {"base": base, "knots": list(self._tables), "which": self._which}

    def _restore(self, **stored: Any) -> None:
        base, tables = stored["base"], tuple(map(_checked, stored["knots"]))
        params = {"base": base._labelled(None, base.name), "_which": np.array(stored["which"])}
        self._initialise(params, stored["index"], stored["name"], _tables=tables)

    @classmethod
    def _concatenate(cls, parts: Sequence[Self]) -> Distribution:
        tables = {table.tobytes(): table for part in parts for table in part._tables}
        renumbered = []
        for part in parts:
            places = np.array([list(tables).index(table.tobytes()) for table in part._tables])
            renumbered.append(part._with_params({**part._params, "_which": places[part._which]}))
            vars(renumbered[-1]).update(_tables=tuple(tables.values()))
        return super()._concatenate(renumbered)

    @property
    def knots(self) -> Any:
        """The pairs (z, g(z)), or a tuple of such arrays if the rows have different ones."""
        used = tuple(self._tables[at] for at in np.unique(self._which))
        return used if len(used) > 1 else (*used, self._tables[0])[0]

    @property
    def params(self) -> dict[Any, Any]:
        """The distribution before the correction, under the name ``base``."""
        return {"base": self.base}

    def _parameter_columns(self) -> dict[Any, Array]:
        return {f"base.{key}": value for key, value in self.base._parameter_columns().items()}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(base={self.base!r})"

    def _mapped(self, method: Callable[[ScoreMap, Array], Array], z: Array) -> Array:
        """Each row's own map applied to its scores."""
        result = np.empty(z.shape)
        for at, table in enumerate(self._tables):
            rows = np.broadcast_to(self._which == at, z.shape)
            result[rows] = method(ScoreMap(*table.T), z[rows])
        return result

    def _support(self) -> tuple[Any, Any]:
        return self.base._support()

    def _to_score(self, y: Array) -> Array:
        return self._mapped(ScoreMap.forward, normal_score(self.base, y))

    def _logcdf(self, y: Array) -> Array:
        return log_ndtr(self._to_score(y))

    def _logsf(self, y: Array) -> Array:
        return log_ndtr(-self._to_score(y))

    def _log_prob(self, y: Array) -> Array:
        result = self.base.log_prob(y)
        gain = self._mapped(ScoreMap.log_gain, normal_score(self.base, y))
        if not (atom := self._is_atom(y) & (result > -np.inf)).any():
            return result + gain
        ends = self._to_score(just_below(y)), self._to_score(y)
        mass = log_between(*(log_ndtr([z, -z]) for z in ends))
        # A difference of levels cannot resolve a tiny step, across which the gain is even.
        return np.where(atom & (ends[1] - ends[0] > 1e-6), mass, result + gain)

    @quietly
    def _from_score(self, z: Array) -> Array:
        score = self._mapped(ScoreMap.inverse, self._values(z))
        if isinstance(self.base, Normal):
            return self.base._from_score(score)
        y = np.array(self.base._from_score(np.clip(score, -_FARTHEST, _FARTHEST)))
        if (far := np.abs(score) > _FARTHEST).any():
            rows, goal = self.base._take(np.nonzero(far)[-1] % len(self)), score[far]
            y[far] = first_float(lambda y: normal_score(rows, y) >= goal, *rows.support())
        return y

    def _ppf(self, q: Array) -> Array:
        y = self._from_score(ndtri(q))
        # Rounding in the level may cross a step of the cdf.
        return count_quantile(self, q, y, upper=False) if self._counts else y

    def _isf(self, q: Array) -> Array:
        return self._from_score(-ndtri(q))

    def _edges(self, *more: Array) -> Array:
        """Sorted scores of shape (m, n): each row's knots, the ends of any extra zeros, `more`."""
        most = max(map(len, self._tables))
        knots = np.array([np.resize(table[:, 1], most) for table in self._tables])[self._which].T
        lowest = self._to_score(self.support().lower)
        if np.isfinite(lowest).any():
            more = (*more, lowest[None])
        edges = np.vstack([knots, *map(self._values, more)])
        return np.sort(np.clip(edges, _TAIL_EDGES[0], _TAIL_EDGES[-1]), axis=0)

    @quietly
    def _average(self, func: Callable[[Array, Array], Any], effort: Effort, *kinks: Array) -> Array:
        """The mean of ``func(y, its score)``, integrated over the score."""
        # A quantile that rounds onto an end with no mass would make log y, say, infinite.
        ends = np.array(self.support())
        inside = np.where(self.point_mass(ends) > 0, ends, np.nextafter(ends, ends[::-1]))

        def integrand(z: Array) -> Array:
            values = func(np.clip(self._from_score(z), *inside), z)
            return weighted(np.asarray(values), np.exp(-z * z / 2 - LOG_SQRT_2PI))

        return integrate(integrand, self._edges(_TAIL_EDGES[:, None], *kinks), effort)

    def expect(self, func: Callable[[Array], ArrayLike]) -> Array:
        if self._counts:
            return CountDistribution.expect(self, func)  # type: ignore[arg-type]
        return self._average(lambda y, _: func(y), PRECISE)

    def _standard(self) -> Self:
        """A standard normal through each of the maps. A normal's moments follow from these."""
        which = np.arange(len(self._tables))
        standard = object.__new__(type(self))
        base = Normal(np.zeros(len(which)), 1)
        standard._restore(base=base, knots=self._tables, which=which, index=None, name=None)
        return standard

    def _mean(self) -> Array:
        if not isinstance(self.base, Normal):
            return super()._mean()
        shift = ReweightedDistribution._mean(self._standard())
        return self.base.loc + self.base.scale * shift[self._which]

    def _var(self) -> Array:
        if not isinstance(self.base, Normal):
            return super()._var()
        return self.base.var() * ReweightedDistribution._var(self._standard())[self._which]

    def _crps(self, y: Array) -> Array:
        def pinball(rows: Self, y: Array) -> Array:
            def loss(quantile: Array, z: Array) -> Array:
                return 2 * np.abs(quantile - y) * ndtr(np.where(quantile > y, -z, z))

            return rows._average(loss, QUICK, rows._to_score(y)[None])

        if self._counts:
            return CountDistribution._crps(self, y)  # type: ignore[arg-type]
        return self._by_values(pinball, y, BLOCK)

    def mode(self) -> Array:
        """The likeliest count. Else a point mass of ½ or more, or the peak of the density."""
        return self._by_blocks(Recalibrated._peak, BLOCK)

    @quietly
    def _peak(self) -> Array:
        def height(y: Array) -> Array:
            if self._counts:  # Joined by lines, so that the search meets no flat stretch.
                low = np.floor(y)
                return self.pmf(low) * (low + 1 - y) + self.pmf(low + 1) * (y - low)
            return np.where(self._is_atom(y), -np.inf, self.log_prob(y))

        # Any stretch between two knots may hold the peak, within it or just inside an end.
        edges = self._edges(_MODE_EDGES[:, None])
        low, high = self._from_score(edges[:-1] + 1e-12), self._from_score(edges[1:] - 1e-12)
        trials = np.vstack([low, high, maximise(height, low, high)])
        trials = trials.round() if self._counts else trials
        peak = np.take_along_axis(trials, height(trials).argmax(axis=0)[None], axis=0)[0]
        median = self.median()
        return np.where(self.point_mass(median) >= 0.5, median, peak)


def _checked(knots: ArrayLike) -> Array:
    table = parameter("knots", knots, "real", 2)
    rising = table.shape[1] == 2 and len(table) > 1 and (np.diff(table, axis=0) > 0).all()
    if not rising or table[0, 0] > 0 or table[-1, 0] < 0:
        raise ValueError(
            "knots must be two or more pairs of normal scores (z, g(z)) that increase in both, "
            "from z ≤ 0 to z ≥ 0, such as [[-4, -2], [4, 2]]."
        )
    table.setflags(write=False)
    return table
