"""Quadrature rules that take up the roughness of a monotone map, for all rows to share.

A *cell* is an interval [k·w, (k + 1)·w] whose width w is a power of two. Its rule integrates a
polynomial times a factor of the map's slope, from the polynomial's values at `NODES`. The map may
have any number of kinks, ties and jumps there: they are found once, by halving the cell.

Values and rules have the nodes on their last axis but one, and the cells on the last.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.polynomial import chebyshev

from skprob._typing import Array
from skprob.distributions._monotone import MonotoneMap
from skprob.distributions._numerics import NODES, gauss_rule

Factors = Callable[[Array], list[Array]]

_RESOLUTION = 3e-9  # in z, or as a share of |z| where that is over 1
_MOST_HALVED = 20_000  # at once; beyond it, the map is taken for noise
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(2 * NODES - 1, len(NODES) - 1))
_TO_INTEGRAL_SERIES = chebyshev.chebint(_TO_SERIES, lbnd=-1, scl=0.5)


def _interpolating(shares: Array, series: Array = _TO_SERIES) -> Array:
    """The matrix that takes a polynomial from its values at `NODES` to those at `shares`."""
    return np.asarray(chebyshev.chebvander(2 * shares - 1, len(series) - 1) @ series)


TO_INTEGRALS = _interpolating(NODES, _TO_INTEGRAL_SERIES)
_TO_SLOPES = _interpolating(NODES, chebyshev.chebder(_TO_SERIES, scl=2))
_TO_LEFT, _TO_RIGHT = _interpolating(NODES / 2), _interpolating((1 + NODES) / 2)
_POINTS, _WEIGHTS = np.transpose(gauss_rule(len(NODES)))
_TO_RULE = (_interpolating(_POINTS).T * _WEIGHTS) @ _interpolating(_POINTS)
_FROM_RULE = np.linalg.inv(_TO_RULE)


def remainder(values: Array) -> Array:
    """How far a function is from the polynomial through its values."""
    return np.asarray(np.abs(_TO_SERIES[-2:] @ values).sum(axis=-2))


def halves(left: Array, width: Array) -> tuple[Array, Array]:
    """All the left halves of some cells, and then all the right ones."""
    return np.concatenate([left, left + width / 2]), np.tile(width / 2, 2)


class Atlas:
    """The rules of the cells asked for so far, one for each of the `factors` of |dy/dz|.

    A rule is NaN where the map overflows or is noise.
    """

    def __init__(self, mapping: MonotoneMap, factors: Factors) -> None:
        self.map, self._factors = mapping, factors
        self._middles = pd.Index([], dtype=float)  # No two cells have the same.
        self._rules = np.array(factors(np.empty((len(NODES), 0))))
        self._halved = np.empty(0, dtype=bool)
        self._flats = [np.empty((2, 0))]

    def rules(self, left: Array, width: Array) -> Array:
        """The weights, of shape (factors, nodes, cells)."""
        places = self._places(left, width)
        return self._rules.take(places, axis=-1)

    def ties(self) -> Array:
        """The starts and the ends of the stretches met so far on which the map stands still."""
        starts, ends = np.sort(np.hstack(self._flats).clip(self.map.lower, self.map.upper))
        gaps = np.flatnonzero(starts[1:] > ends[:-1])
        return np.array([np.append(starts[:1], starts[gaps + 1]), np.append(ends[gaps], ends[-1:])])

    def up_to(self, stop: Array, values: Array, left: Array, width: Array) -> Array:
        """The first factor times a polynomial, integrated from each cell's left end to `stop`."""
        result, which = np.zeros(len(stop)), np.arange(len(stop))
        while which.size:
            width = width / 2
            past, first = stop >= left + width, _TO_LEFT @ values
            result[which] += past * np.einsum("ij,ij->j", first, self.rules(left, width)[0])
            values, left = np.where(past, _TO_RIGHT @ values, first), left + past * width
            places = self._places(left, width)
            rough = self._halved[places]
            product = values[:, ~rough] * (_FROM_RULE @ self._rules[0].take(places[~rough], axis=1))
            shares = ((stop - left) / width)[~rough]
            result[which[~rough]] += chebyshev.chebval(
                2 * shares - 1, _TO_INTEGRAL_SERIES @ product, tensor=False
            )
            which, stop, values, left, width = (
                each.compress(rough, axis=-1) for each in (which, stop, values, left, width)
            )
        return result

    def _places(self, left: Array, width: Array) -> Array:
        places = self._middles.get_indexer(left + width / 2)
        if (new := places < 0).any():
            self._add(left[new], width[new])
            places = self._middles.get_indexer(left + width / 2)
        return np.asarray(places)

    def _add(self, left: Array, width: Array) -> None:
        """Halve cells until the map is smooth in each, and put their rules together again."""
        rules, halved, widths, known = [self._rules], [self._halved], [], len(self._middles)
        while left.size:
            middles, first = np.unique(left + width / 2, return_index=True)
            new = self._middles.get_indexer(middles) < 0
            left, width = left[first[new]], width[first[new]]
            slopes, rough = self._slopes(left, width)
            if rough.sum() > _MOST_HALVED:
                slopes[:, rough], rough[:] = np.nan, False
            self._middles = self._middles.append(pd.Index(middles[new]))
            self._flats.append(np.array([left, left + width])[:, slopes[0] == 0])
            rules.append(_TO_RULE @ np.array(self._factors(slopes)) * width)
            halved.append(rough)
            widths.append(width)
            left, width = halves(left[rough], width[rough])
        self._rules, self._halved = np.concatenate(rules, axis=-1), np.concatenate(halved)
        width, rough = np.concatenate(widths), self._halved[known:]
        for size in np.unique(width[rough]):
            places = known + np.flatnonzero(rough & (width == size))
            middles = self._middles.to_numpy()[places]
            first, second = (self.rules(start, size / 2) for start in (middles - size / 2, middles))
            self._rules[..., places] = _TO_LEFT.T @ first + _TO_RIGHT.T @ second

    def _slopes(self, left: Array, width: Array) -> tuple[Array, Array]:
        """|dy/dz| at each cell's nodes, and whether the cell is too rough for that to hold."""
        y = self.map.inverse(left + width * NODES[:, None])
        rise, rounding = np.abs(y[-1] - y[0]), np.spacing(np.abs(y[0]))
        tied = rise <= 2 * rounding
        shape = np.maximum(np.abs(_TO_SLOPES @ ((y - y[0]) / rise)), 1e-16)
        error = remainder(np.log(shape))
        allowed = _RESOLUTION * np.maximum(np.abs(left), 1) / width + 100 * rounding / rise
        shape[:, tied | (error > 0.01)] = 1  # At a kink, the chord is safer than the polynomial.
        return shape * np.where(tied, 0, rise / width), ~tied & (error > allowed)
