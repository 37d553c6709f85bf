"""The CRPS and entropy of Y = g(Z), as integrals over z by the rules of an `Atlas` of g.

A row then needs only its base's density at the nodes, and no call of the transformer there. Where
the integral does not settle, as under a tail that g makes very heavy, the result is NaN.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import entr, ndtr

from skprob._typing import Array
from skprob.distributions._atlas import TO_INTEGRALS, Atlas, Factors, halves, remainder
from skprob.distributions._checks import quietly
from skprob.distributions._numerics import NODES, QUICK, blocks

if TYPE_CHECKING:
    from skprob.distributions.transformed import Transformed

_BLOCK = 8192
_ROUNDING = 1e-13
_FIRST_CELLS, _MOST_CELLS, _MOST_ROUNDS = 6, 24, 30  # of one row
# Two gauge the CRPS's size. It is integrated to the third, if the fourth shows little beyond.
_SCORES = np.array([1, 3, 5.5, 8])


class _Cells(NamedTuple):
    """Cells of an atlas, each with the row that is integrated over it."""

    rows: Array
    left: Array
    width: Array

    def where(self, kept: Array) -> "_Cells":
        return _Cells(*(each[kept] for each in self))


class _Base(NamedTuple):
    """The base at the nodes of some cells. `unseen` is any mass between them, as in a spike."""

    log_pdf: Array
    pdf: Array
    cdf: Array
    unseen: Array


@quietly
def crps(dist: "Transformed", y: Array) -> Array:
    """∫ (F(z) − [z ≥ g⁻¹(y)])² |dg(z)|, where F is the base's cdf within the cut."""
    result = np.full(len(y), np.nan)
    for atlas, at in _batches(dist, lambda slope: [slope]):
        result[at] = _crps(dist._take(at), y[at], atlas)
    return result


@quietly
def entropy(dist: "Transformed") -> Array:
    """E[log |g′(Z)| − log p(Z)] where g moves, plus −m·log m for the mass m of each tie."""
    result = np.full(len(dist), np.nan)
    for atlas, at in _batches(dist, lambda slope: [np.sign(slope), np.log(slope + (slope == 0))]):
        result[at] = _entropy(dist._take(at), atlas)
    return result


def _batches(dist: "Transformed", factors: Factors) -> Iterator[tuple[Atlas, Array]]:
    """Blocks of rows that share a map, without those too narrow or too far cut to resolve."""
    low, high = dist.base._from_score(np.array([[-1.0], [1.0]]))
    wide = np.abs(high - low) > 1e-4 * np.maximum(np.abs(low), 1)
    for position, mapping in enumerate(dist._maps):
        atlas = Atlas(mapping, factors)
        rows = np.flatnonzero((dist._which == position) & wide & (dist._cut.log_mass > -10))
        for block in blocks(len(rows), _BLOCK):
            yield atlas, rows[block]


def _crps(dist: "Transformed", y: Array, atlas: Atlas) -> Array:
    z = dist._base_from_score(np.concatenate([-_SCORES, _SCORES])[:, None]).reshape(2, -1, len(y))
    lower, upper = atlas.map.inverse(z)
    spans, tails = np.abs(upper - lower), ndtr(-_SCORES)
    miss = np.minimum(np.abs(y - lower[0]), np.abs(y - upper[0]))
    size = 3 * tails[:2] @ spans[:2] + miss / 10
    beyond = tails[2:] ** 2 @ spans[2:]
    low, high = np.where(beyond <= 1e-9 * size, np.sort(z[:, 2], axis=0), np.nan)
    preimage = atlas.map.forward(y)
    stop = np.clip(preimage, low, high)

    left, width, cdf = np.empty(len(y)), np.empty(len(y)), np.empty((len(NODES), len(y)))

    def integrand(cells: _Cells, base: _Base) -> Array:
        above = cells.left + cells.width > stop[cells.rows]
        # Each row notes the cell that holds its y, and notes it anew if that is halved.
        holds = np.flatnonzero(above & (cells.left <= stop[cells.rows]))
        rows = cells.rows[holds]
        left[rows], width[rows] = cells.left[holds], cells.width[holds]
        cdf[:, rows] = base.cdf.take(holds, axis=1)
        return ((base.cdf - above.astype(float)) ** 2)[None]

    result = _integrate(dist, integrand, atlas, (low, high), size)
    # That cell was counted as if all above y. Below y, F² − (1 − F)² = 2F − 1.
    at = np.flatnonzero(~np.isnan(result))
    level = _cdf(dist, at, preimage[at])
    climb = atlas.map.sign * (y[at] - atlas.map.inverse(left[at]))
    excess = atlas.up_to(stop[at], cdf.take(at, axis=1) - level, left[at], width[at])
    result[at] += (2 * level - 1) * climb + 2 * excess
    return result


def _entropy(dist: "Transformed", atlas: Atlas) -> Array:
    def integrand(_: _Cells, base: _Base) -> Array:
        return np.array([base.pdf * np.minimum(-base.log_pdf, 1e3), base.pdf])

    low, high = np.sort(dist._base_from_score(np.array([[-6.5], [6.5]])), axis=0)
    result = _integrate(dist, integrand, atlas, (low, high), np.ones(len(dist)))
    starts, ends = atlas.ties()
    ties, rows = np.nonzero((starts[:, None] < high) & (ends[:, None] > low))
    below, through = _cdf(dist, rows, np.array([starts[ties], ends[ties]]))
    return result + np.bincount(rows, entr(np.maximum(through - below, 0)), len(dist))


def _cdf(dist: "Transformed", rows: Array, z: Array) -> Array:
    """The base's cdf within the cut, which goes on smoothly outside it."""
    under, mass = np.exp([dist._cut.lower[0], dist._cut.log_mass])
    return np.asarray((dist.base._take(rows).cdf(z) - under[rows]) / mass[rows])


def _base_in(dist: "Transformed", cells: _Cells) -> _Base:
    """The cdf is the density's integral, as that is many times quicker than its own formula."""
    base, z = dist.base._take(cells.rows), NODES[:, None] * cells.width + cells.left
    log_pdf = base._log_prob(z) - dist._cut.log_mass[cells.rows]
    if base._rules_out(z[[0, -1]]).any():
        log_pdf[base._rules_out(z)] = -np.inf
    pdf, (first, last) = np.exp(log_pdf), _cdf(dist, cells.rows, z[[0, -1]])
    cdf = TO_INTEGRALS @ pdf
    cdf *= cells.width  # in place, as a new array of this size costs more than the arithmetic
    cdf += first
    return _Base(log_pdf, pdf, cdf, np.abs(last - cdf[-1]))


def _integrate(
    dist: "Transformed",
    integrand: Callable[[_Cells, _Base], Array],
    atlas: Atlas,
    reach: tuple[Array, Array],
    size: Array,
) -> Array:
    """Each row's integral over its `reach` or a little further.

    `integrand` gives what multiplies each of the atlas's factors. A cell is halved until its error
    is small beside the row's `size`.
    """
    low, high = reach
    rows, count = np.divmod(np.arange(len(dist) * _FIRST_CELLS), _FIRST_CELLS)
    width = np.exp2(np.floor(np.log2((high - low) / (_FIRST_CELLS - 1))) + 1)[rows]
    cells = _Cells(rows, (np.ceil(low[rows] / width) - 1 + count) * width, width)
    result = np.where(np.isfinite(high - low), 0.0, np.nan)
    for _ in range(_MOST_ROUNDS):
        rows, left, width = cells
        result[np.bincount(rows, minlength=len(dist)) > _MOST_CELLS] = np.nan
        cells = cells.where(
            (left <= high[rows]) & (left + width >= low[rows]) & ~np.isnan(result[rows])
        )
        base, rules = _base_in(dist, cells), atlas.rules(cells.left, cells.width)
        values = integrand(cells, base)
        area = np.einsum("fij,fij->j", values, rules)
        error = ((remainder(values) + _ROUNDING) * np.abs(rules).sum(axis=1)).sum(axis=0)
        done = error <= QUICK.tolerance * size[cells.rows]
        done &= base.unseen <= QUICK.tolerance / 10
        result += np.bincount(cells.rows[done], area[done], len(dist))
        rows, left, width = cells.where(~done)
        cells = _Cells(np.tile(rows, 2), *halves(left, width))
        if done.all():
            break
    result[cells.rows] = np.nan
    return result
