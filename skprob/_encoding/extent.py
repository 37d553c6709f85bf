"""Where the training rows lie among the numeric columns, and how far outside another row does."""

from dataclasses import dataclass, replace

import numpy as np

from skprob._data.table import Table
from skprob._encoding.numeric import FARTHEST, NumericEncoder
from skprob._typing import Array

_CHUNK = 2**20  # cells at a time
_MOST_COMBINED, _ROWS_A_COLUMN = 100, 10  # A wider table has no covariance to judge a row by.
_CLEAREST = 100.0  # spreads from the median, beyond which softening blurs a value
_REACH = 10.0  # standard deviations


@dataclass(frozen=True)
class Extent:
    """A box, for each column's range, and an ellipsoid, for their combinations."""

    low: Array  # this and the next two in the units of `NumericEncoder.scaled`
    high: Array
    std: Array
    sphering: Array  # (columns, axes): maps the ellipsoid of dense inputs to the unit ball
    reach: float  # beyond the box, up to which a distance counts in full

    @classmethod
    def of(cls, numeric: NumericEncoder, table: Table, sample: Table, free: Array) -> "Extent":
        """`free` marks the columns that may combine in any way."""
        d = len(numeric.columns)
        low, high = np.zeros(d), np.zeros(d)  # the median, at which gaps lie
        for _, part in table.chunks(max(1, _CHUNK // max(d, 1))):
            scaled = numeric.scaled(part)
            low, high = (
                np.fmin(low, np.fmin.reduce(scaled, 1)),
                np.fmax(high, np.fmax.reduce(scaled, 1)),
            )
        scaled = np.nan_to_num(numeric.scaled(sample))
        std = np.maximum(np.clip(scaled, -30, 30).std(axis=1), 0.5)
        sphering = np.zeros((d, 0))
        if 1 < (~free).sum() <= min(_MOST_COMBINED, sample.n_rows / _ROWS_A_COLUMN):
            dense = np.clip(numeric.standardised(scaled.T), -30, 30)
            variances, axes = np.linalg.eigh(dense[:, ~free].T @ dense[:, ~free] / len(dense))
            sphering = np.zeros((d, len(axes)))
            sphering[~free] = axes / np.sqrt(np.abs(variances) + 1e-6)
            sphering /= np.quantile(np.linalg.norm(dense @ sphering, axis=1), 0.999) or 1.0
        # Unsoftened, a prediction follows a value however far it goes, and so must its doubt.
        return cls(low, high, std, sphering, _REACH if numeric.soften else np.inf)

    def unbounded(self, columns: Array) -> "Extent":
        """With no value outside the box in the columns that a mask marks."""
        low, high = np.where(columns, [[-FARTHEST], [FARTHEST]], [self.low, self.high])
        return replace(self, low=low, high=high)

    def joined(self, other: "Extent") -> "Extent":
        """The box around both. Two ellipsoids make no third."""
        both = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        was_unbounded = self.high - self.low == 2 * FARTHEST
        low, high = np.where(was_unbounded, [other.low, other.high], both)
        return replace(self, low=low, high=high, sphering=self.sphering[:, :0])

    def box(self, numeric: NumericEncoder) -> Array:
        """Its two corners (2, columns) as dense inputs, cut to where those tell values apart."""
        return numeric.standardised(np.clip([self.low, self.high], -_CLEAREST, _CLEAREST))

    def is_outside(self, box: Array, dense: Array) -> Array:
        """Which rows lie outside the `box` or the ellipsoid."""
        own = dense[:, : len(self.low)]
        outside = self._radii(dense) > 1
        if (beyond := (own < box[0]) | (own > box[1])).any():
            outside |= beyond.any(axis=1)
        return outside

    def beyond(self, numeric: NumericEncoder, table: Table) -> Array:
        """How far (rows, columns) each value lies outside the box, in standard deviations.

        Past the `reach` it grows by its logarithm. A real value that lies so far out is a code, a
        mistake or part of a long tail, and seldom takes y with it.
        """
        scaled = numeric.scaled(table).T
        distance = np.fmax(np.fmax(self.low - scaled, scaled - self.high), 0) / self.std
        is_far = distance > self.reach
        distance[is_far] = self.reach * (1 + np.log(distance[is_far] / self.reach))
        return np.asarray(distance)

    def nearest(self, numeric: NumericEncoder, dense: Array) -> Array:
        """The dense inputs of the nearest rows within the box."""
        nearest, d = dense.copy(), len(self.low)
        nearest[:, :d] = np.clip(
            dense[:, :d], *numeric.standardised(np.array([self.low, self.high]))
        )
        return nearest

    def strangeness(self, dense: Array) -> Array:
        """How far each row lies outside the ellipsoid, in its radii, levelling off at two."""
        return np.asarray(2 * np.tanh(np.maximum(self._radii(dense) - 1, 0) / 2))

    def _radii(self, dense: Array) -> Array:
        sphered = dense[:, : len(self.low)] @ self.sphering
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", sphered, sphered)))
