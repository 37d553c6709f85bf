"""One column of a fitted transformer, as a monotone function and its inverse."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from skprob._typing import Array
from skprob.distributions._numerics import middle_float

_HUGE = 1e300
_TRIAL_POINTS = (0.5, 0.0, -0.5, 2.0, -2.0, 10.0, -10.0, 1e3, -1e3)
_REFUSALS = (ValueError, ArithmeticError)


class MonotoneMap:
    """y = inverse(z) and z = forward(y), for z between `lower` and `upper`.

    The transformer is a black box, so its direction, range and slope are found by calling it.
    `bounds` is that range if it is known; otherwise it is sought around the value `near` of z.
    """

    def __init__(
        self,
        transformer: Any,
        column: int,
        *,
        near: float = 0.5,
        bounds: Sequence[float] | None = None,
    ) -> None:
        self.transformer, self.column = transformer, column
        self._width = getattr(transformer, "n_features_in_", 1)
        if not isinstance(column, int | np.integer) or not 0 <= column < self._width:
            raise ValueError(
                f"column must be a position among the transformer's {self._width} columns, "
                f"from 0; got {column!r}."
            )
        # Probing goes outside the transformer's domain on purpose.
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            self._y_row, self._z_row = self._valid_row(
                _TRIAL_POINTS if bounds else (near, *_TRIAL_POINTS)
            )
            self.lower, self.upper = bounds or self._find_bounds()
            last = np.array([self.lower, self.upper])
            ends, inner = self.inverse(np.array([last, np.nextafter(last, last[::-1])]))
        self.sign = 1.0 if ends[1] > ends[0] else -1.0
        # An end that overflow set may round to a y that the transformer refuses.
        self._least, self._most = np.sort(np.where(np.abs(ends) > 1e100, ends * (1 - 1e-9), ends))
        # At a pole, y leaps outward between the last two floats of z.
        is_open = (np.abs(ends) > 1e100) | (np.abs(ends) > np.maximum(1.01 * np.abs(inner), 1))
        # On the way to zero, y may underflow or z overflow.
        is_zero = np.abs(ends) < np.where(np.abs(last) > 1e290, 1e-6, 1e-290)
        self.support = np.sort(np.select([is_open, is_zero], [np.copysign(np.inf, ends), 0], ends))

    def _apply(self, method: str, table: Array) -> Array:
        names = getattr(self.transformer, "feature_names_in_", None)
        given = (
            table if names is None or method != "transform" else pd.DataFrame(table, columns=names)
        )
        return np.asarray(getattr(self.transformer, method)(given), np.float64).reshape(table.shape)

    def _call(self, method: str, row: Array, values: Array) -> Array:
        """The method on this column, with the other columns held at a row that it accepts."""
        if values.size == 0:
            return np.empty(values.shape)
        table = np.tile(row, (values.size, 1))
        table[:, self.column] = values.ravel()
        return self._apply(method, table)[:, self.column].reshape(values.shape)

    def forward(self, y: Array) -> Array:
        y = np.clip(np.nan_to_num(y), np.nextafter(self._least, np.inf), self._most)
        return np.clip(self._call("transform", self._y_row, y), self.lower, self.upper)

    def inverse(self, z: Array) -> Array:
        return self._call("inverse_transform", self._z_row, np.clip(z, self.lower, self.upper))

    def _valid_row(self, trials: Sequence[float]) -> tuple[Array, Array]:
        """A row of y, and its z, on which the two directions agree."""
        cause = None
        for trial in trials:
            try:
                y = self._apply("inverse_transform", np.full((1, self._width), trial))
                z = self._apply("transform", y.copy())
                back = self._apply("inverse_transform", z.copy())
            except _REFUSALS as error:
                cause = error
                continue
            if np.isfinite([y, z]).all() and np.allclose(back, y, rtol=1e-6, atol=0):
                return y[0], z[0]
        raise ValueError(
            f"The inverse_transform of this {type(self.transformer).__name__} does not undo its "
            "transform. Give a fitted, monotone transformer that has both."
        ) from cause

    def _probe(self, method: str, value: float) -> float:
        row = self._y_row if method == "transform" else self._z_row
        try:
            return float(self._call(method, row, np.array([value]))[0])
        except _REFUSALS:
            return np.nan

    def _find_bounds(self) -> list[float]:
        y, z = self._y_row[self.column], self._z_row[self.column]
        self._check_columns_are_separate()
        for step in np.geomspace(1e-6, 1e12, 7) * (abs(z) or 1):
            rise = self._probe("inverse_transform", z + step) - self._probe(
                "inverse_transform", z - step
            )
            if rise != 0:
                break
        sign = -1 if rise < 0 else 1
        bounds = sorted(self._farthest(y, z, way, sign) for way in (-1, 1))
        if bounds[0] == bounds[1]:
            raise ValueError(
                f"This {type(self.transformer).__name__} maps every y to {z:g}. Give a monotone "
                "transformer, fitted on a y that varies."
            )
        return bounds

    def _check_columns_are_separate(self) -> None:
        table = np.tile(self._z_row, (2, 1))
        table[1, self.column] += 1e-3 * (abs(table[1, self.column]) or 1)
        if self._width > 1:
            others = np.delete(self._apply("inverse_transform", table), self.column, axis=1)
            if not np.allclose(others[0], others[1], rtol=1e-12, atol=0):
                raise ValueError(
                    f"This {type(self.transformer).__name__} mixes its columns. Give a transformer "
                    "that treats each column alone."
                )

    def _farthest(self, y: float, z: float, way: int, sign: int) -> float:
        """The last z that is reached as y moves one way, by bisection over all floats."""
        good, bad, slack = y, way * _HUGE, 1e-9 * abs(z)
        while (y := float(middle_float(good, bad))) not in (good, bad):
            trial = self._probe("transform", y)
            back = self._probe("inverse_transform", trial)
            # y need not come back if the transform is flat from there to `back`, as where it clips
            # or saturates. If it is not flat, y is on another branch.
            undone = abs(back - y) <= 1e-9 * abs(y) or abs(
                self._probe("transform", (y + back) / 2) - trial
            ) <= slack + 1e-9 * abs(trial)
            if undone and np.isfinite([trial, back]).all() and way * sign * (trial - z) >= -slack:
                good, z = y, trial
            else:
                bad = y
        return float(z)

    def log_slope(self, z: Array) -> Array:
        """log |dy/dz|, by differences whose step shrinks until two of them agree."""
        flat = z.ravel()
        slope, least_error = np.zeros(flat.shape), np.full(flat.shape, np.inf)
        which, step = np.arange(flat.size), 2e-4 * np.maximum(np.abs(flat), 1)
        for _ in range(16):
            points = np.clip(
                flat[which] + step * [[-1], [-0.5], [0.5], [1]], self.lower, self.upper
            )
            y = self.inverse(points)
            wide, narrow = (y[[3, 2]] - y[:2]) / (points[[3, 2]] - points[:2])
            rounding = 2**-52 * np.abs(y[1] / (y[2] - y[1]))
            error = np.abs(wide / narrow - 1) + rounding
            better = error < least_error[which]
            # Richardson's step removes the error of second order, once that is the main one.
            estimate = np.where(error < 1e-3, narrow + (narrow - wide) / 3, narrow)
            slope[which[better]], least_error[which[better]] = estimate[better], error[better]
            go_on = least_error[which] > np.maximum(16 * rounding, 1e-6)
            which, step = which[go_on], step[go_on] / 16
            if not which.size:
                break
        return np.log(np.clip(np.abs(slope), 1 / _HUGE, _HUGE)).reshape(z.shape)

    def preimage(self, y: Array) -> Array:
        """The least and the greatest z that give each y, stacked on a first axis.

        They differ where the inverse is flat, as a quantile transformer's is at tied values.
        """
        z = self.forward(y)
        ends, back = np.array([z, z]), self.inverse(z)
        for end, way, bound in (ends[0, ...], -1, self.lower), (ends[1, ...], 1, self.upper):
            beside = np.clip(z + way * 1e-4 * np.maximum(np.abs(z), 1), self.lower, self.upper)
            tied = self._gives(beside, back) & (beside != z)
            if tied.any():
                values, at, copies = np.unique(back[tied], return_index=True, return_inverse=True)
                end[tied] = self._end_of_flat(values, beside[tied][at], bound)[copies]
        # The transform may round a y beside a flat into it, and then only one end is near.
        return np.where(_is_tied(back, y), ends, np.where(self.sign * (y - back) > 0, *ends[::-1]))

    def _gives(self, z: Array, y: Array) -> Array:
        return _is_tied(self.inverse(z), y)

    def _end_of_flat(self, y: Array, inside: Array, bound: float) -> Array:
        outside = np.full(len(y), bound)
        for _ in range(64):
            middle = np.sinh((np.arcsinh(inside) + np.arcsinh(outside)) / 2)
            same = self._gives(middle, y)
            inside, outside = np.where(same, middle, inside), np.where(same, outside, middle)
        return np.clip(inside, self.lower, self.upper)


def _is_tied(value: Array, y: Array) -> Array:
    """Whether it is y, but for the rounding that parts tied quantiles."""
    return np.asarray(np.abs(value - y) <= 2 * np.spacing(np.abs(y)))
