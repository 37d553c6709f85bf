"""Read X: learn what its columns hold when fitting, and hold later tables to that."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skprob._data import columns as col
from skprob._data import text
from skprob._data.cells import PLAIN_READERS, cells_of, plain_labels, plain_numbers
from skprob._data.differences import among_dates, among_numbers
from skprob._data.directions import check_directed, read_directions
from skprob._data.frames import integer_names
from skprob._data.table import Difference, Labels, Table
from skprob._typing import Array
from skprob._warn import warn


@dataclass
class Schema:
    """What each column of X held in training."""

    kinds: list[str]
    numbered: list[int] | None  # a frame's integer column names, which scikit-learn ignores
    sides: dict[str, int]  # the columns that are no features, by their role, such as "exposure"
    calendar: bool
    gapless: list[int]  # the features that had a value in every row
    directions: dict[int, int] = field(default_factory=dict)  # 1 or −1, for each constrained column
    blanks_are_gaps: bool = True  # A stored model may take blank text for a level.
    differences: list[Difference] = field(default_factory=list)
    ages: list[Difference] = field(default_factory=list)  # those whose dates do not keep pace
    has_months: bool = True  # A stored model's calendar may lack them.

    @classmethod
    def learn(
        cls,
        X: Any,
        categorical: Any,
        sides: dict[str, Any],
        calendar: bool,
        constraints: Any = None,
        may_combine: bool = False,
    ) -> tuple["Schema", Table]:
        """The schema of some training rows, and those rows as it reads them."""
        names, by_dtype = names_of(X), isinstance(categorical, str)
        chosen = set() if by_dtype else _chosen(categorical, names)
        directions = read_directions(constraints, names)
        if isinstance(X, pd.DataFrame):
            kinds = [_role(X.iloc[:, j], j in chosen, by_dtype) for j in range(len(names))]
            for j in directions.keys() - chosen:  # False comes before True.
                if col.kind_of(X.iloc[:, j]) == col.CODES:
                    kinds[j] = col.NUMBERS
        else:
            kinds = [col.CODES if j in chosen else col.NUMBERS for j in range(len(names))]
        found = _found(sides, names)
        for j in directions:
            check_directed(names[j], kinds[j], {at: role for role, at in found.items()}.get(j))
        schema = cls(kinds, integer_names(X), found, calendar, [], directions)
        table = schema.read(X)
        gaps = schema._gaps(table)
        if empty := [names[j] for j in schema._features if gaps[j] == table.n_rows]:
            warn(
                f"{subject(empty)} empty in every training row, and so will be ignored even if "
                "filled later. Check how the table was read or joined, or drop what is empty."
            )
        differences, ages = schema._differences_in(table) if may_combine else ([], [])
        gapless = np.flatnonzero(gaps == 0).tolist()
        schema = replace(schema, gapless=gapless, differences=differences, ages=ages)
        return schema, table.with_differences(differences)

    @property
    def dates(self) -> list[int]:
        """The columns of X that hold dates, be it as text."""
        return [j for j in self._features if self.kinds[j] in col.ANY_DATES]

    @property
    def times(self) -> list[int]:
        """Where each of those has its time elapsed, among a table's numbers."""
        return [self.numeric.index(j) for j in self.dates]

    @property
    def days_of_month(self) -> list[int]:
        """Where each has its day of the month, if they have any: after the rest of its parts."""
        ends = np.searchsorted(self.numeric, self.dates, side="right")
        return (ends - 1).tolist() if self.calendar and self.has_months else []

    @cached_property
    def categorical(self) -> list[int]:
        """The column of X behind each of a table's labels."""
        return [j for j in self._features if self.kinds[j] in col.CATEGORICAL]

    @cached_property
    def numeric(self) -> list[int]:
        """The column behind each of a table's numbers. Differences count on from X's columns."""
        return self._numeric_in_x + list(range(len(self.kinds), self.n_columns))

    @property
    def n_columns(self) -> int:
        """X's, and the differences."""
        return len(self.kinds) + len(self.differences)

    @cached_property
    def _numeric_in_x(self) -> list[int]:
        """The column of X behind each number that is read from it. A date may give several."""
        unread = (*col.CATEGORICAL, col.NOTHING)
        columns = [j for j in self._features if self.kinds[j] not in unread]
        n = 1 + len(col.calendar(np.zeros(0), self.has_months))
        return [j for j in columns for _ in range(n if self._has_calendar(self.kinds[j]) else 1)]

    @cached_property
    def _has_only_numbers(self) -> bool:
        """Whether no numeric column holds dates or durations."""
        return all(self.kinds[j] == col.NUMBERS for j in self._numeric_in_x)

    @property
    def _features(self) -> list[int]:
        return [j for j in range(len(self.kinds)) if j not in self.sides.values()]

    def _has_calendar(self, kind: str) -> bool:
        return self.calendar and kind in col.ANY_DATES

    def in_step_with(self, column: int) -> set[int]:
        """One of a table's numbers, and those that keep pace with it."""
        joined, paced = {column}, [each for each in self.differences if each not in self.ages]
        for _ in paced:
            joined.update(*(pair for *pair, _ in paced if joined & {*pair}))
        return joined

    def read(self, X: Any) -> Table:
        self._check_integer_names(X)
        table = self._table(X).with_differences(self.differences)
        if self.gapless and (found := table.empty_columns()) and not self._is_blank_row(X):
            sources, names = self.numeric + self.categorical, names_of(X)
            if empty := [names[j] for j in sorted({sources[k] for k in found} & {*self.gapless})]:
                warn(
                    f"{subject(empty)} empty in every row given, but never in training, so a "
                    "typical value stands in. Check how the table was read or joined, or train "
                    "on rows with such gaps."
                )
        return table

    def check_unchanged(self, names: list[Any], sides: dict[str, Any], constraints: Any) -> None:
        """Refuse to go on training with other side columns or constraints than at first."""
        found = _found(sides, names)
        changed = [role for role in sides if found.get(role) != self.sides.get(role)]
        changed += ["monotonic_cst"] * (read_directions(constraints, names) != self.directions)
        if changed:
            raise ValueError(
                f"Training cannot go on from the earlier fit, because {changed[0]} has changed. "
                "Restore it, or call fit with warm_start=False."
            )

    def _differences_in(self, table: Table) -> tuple[list[Difference], list[Difference]]:
        """All, and the ages. None has a constrained column, as that could undo the constraint."""
        sources = np.array(self.numeric, int)
        is_free, times = ~np.isin(sources, list(self.directions)), np.array(self.times, int)
        numbers = np.flatnonzero(is_free & ~np.isin(sources, self.dates))
        paced, ages = among_dates(table, times[is_free[times]])
        return paced + ages + among_numbers(table, numbers), ages

    def _gaps(self, table: Table) -> Array:
        """The number of gaps in each column of X. One that is not read counts as all gaps."""
        gaps = np.full(len(self.kinds), table.n_rows)
        gaps[self.numeric + self.categorical] = table.gaps()
        return gaps

    def _table(self, X: Any) -> Table:
        cells = cells_of(X)
        if not cells and isinstance(X, pd.DataFrame) and all(map(_is_sparse, X.dtypes)):
            X = X.sparse.to_coo().tocsr()
        if not isinstance(X, pd.DataFrame):
            _refuse_infinity(X.data if sparse.issparse(X) else X, "X")
            if not self.sides and set(self.kinds) == {col.NUMBERS}:
                return Table(X.shape[0], X, [])
            X = X if sparse.issparse(X) else pd.DataFrame(X, copy=False)

        names = names_of(X)
        is_long = isinstance(X, pd.DataFrame) and not cells
        # Taken all at once, a frame's columns cost less.
        column_at = [each for _, each in X.items()].__getitem__ if is_long else partial(_column, X)

        def labels_at(j: int) -> Labels:
            plain = plain_labels(cells[j], self.kinds[j], names[j]) if cells else None
            labels = plain or self._labels(column_at(j), self.kinds[j])
            return labels.with_blanks_as_gaps() if self.blanks_are_gaps else labels

        def numbers_at(j: int, kind: str) -> list[Array]:
            read_plain = PLAIN_READERS.get(kind)
            if not (cells and read_plain) or (values := read_plain(cells[j])) is None:
                values = self._numbers(column_at(j), kind)
            parts = col.calendar(values, self.has_months) if self._has_calendar(kind) else []
            return [values, *parts]

        labels = list(map(labels_at, self.categorical))
        numeric = list(dict.fromkeys(self._numeric_in_x))
        numbers: Any = None
        if cells and self._has_only_numbers:
            plain = plain_numbers([cell for j in numeric for cell in cells[j]])
            numbers = None if plain is None else plain.reshape(len(numeric), len(X)).T
        elif self._has_only_numbers and sparse.issparse(X):
            numbers = X[:, numeric]
        if numbers is None:
            numbers = [x for j in numeric for x in numbers_at(j, self.kinds[j])]
        sides = {
            role: self._side(numbers_at(j, col.NUMBERS)[0], role, names[j])
            for role, j in self.sides.items()
        }
        return Table(X.shape[0], numbers, labels, sides)

    def is_probe(self, X: Any) -> bool:
        """Whether X is the one unnamed row of zeros by which MAPIE tests that a model is fitted."""
        is_one_row = isinstance(X, np.ndarray) and X.shape == (1, len(self.kinds))
        return is_one_row and not X.any()

    def blank_row(self) -> Array:
        """A row of zeros, with gaps where a zero has no meaning, and next to no exposure."""
        row = np.array([[np.nan if kind in col.NEVER_NUMBERS else 0.0 for kind in self.kinds]])
        if "exposure" in self.sides:
            row[0, self.sides["exposure"]] = np.finfo(float).tiny
        return row

    def _is_blank_row(self, X: Any) -> bool:
        is_floats = isinstance(X, np.ndarray) and X.dtype.kind == "f"
        return is_floats and np.array_equal(X, self.blank_row(), equal_nan=True)

    @staticmethod
    def _numbers(column: pd.Series, kind: str) -> Array:
        found = kind if kind == col.NUMBERS and col.is_plain(column) else col.kind_of(column)
        if found == col.TEXT and kind in col.ANY_DATES:
            found = col.kind_of(column := _parsed(column, kind))
        if found == col.NOTHING:
            values = np.full(len(column), np.nan)
        elif kind == col.NUMBERS and found in (col.NUMBERS, col.CODES):
            values = col.as_numbers(column)
            _refuse_infinity(values, f"Column {column.name!r} of X")
        elif found == kind:
            values = col.as_seconds(column, kind)
        else:
            raise _changed(column, kind, found)
        return values

    @staticmethod
    def _labels(column: pd.Series, kind: str) -> Labels:
        found = col.kind_of(column)
        if found != col.NOTHING and kind != col.MIXED and (found == col.TEXT) != (kind == col.TEXT):
            raise _changed(column, kind, found)
        return col.as_labels(column)

    @staticmethod
    def _side(values: Array, role: str, name: Any) -> Array:
        values = values.astype(np.float64)
        wanted, holds = "positive", values > 0
        if role == "trials":
            wanted, holds = "whole numbers from 0 up", (values >= 0) & (values == np.round(values))
        if len(wrong := values[~holds]):
            raise ValueError(
                f"The {role} must be {wanted}, but column {name!r} has {len(wrong)} "
                f"values that are not, such as {wrong[0]:.6g}. Drop those rows, and let the "
                "column reach the estimator unscaled."
            )
        return values

    def _check_integer_names(self, X: Any) -> None:
        names = integer_names(X)
        if names and self.numbered and names != self.numbered:
            raise ValueError(
                f"X has the columns {names[:10]}, but had {self.numbered[:10]} in training. "
                "Pass the same columns in the same order."
            )


def _role(column: pd.Series, chosen: bool, by_dtype: bool) -> str:
    """The kind that a column is read as from now on."""
    kind = col.kind_of(column if chosen else col.with_dates_parsed(column))
    if kind == col.TEXT:
        labels = col.as_labels(column)
        declared = chosen or col.is_category(column)
        text.warn_if_misread(labels.with_blanks_as_gaps(), declared)
        return col.kind_of_text(labels)
    if kind == col.NOTHING:
        return kind
    if chosen or (by_dtype and (kind == col.CODES or col.is_category(column))):
        return col.CODES
    return col.NUMBERS if kind == col.CODES else kind


def _parsed(column: pd.Series, kind: str) -> pd.Series:
    if (dates := text.iso_dates(labels := col.as_labels(column))) is None:
        example = "2021-08-18" if kind == col.DATES else "2021-08-18T09:30Z"
        raise ValueError(
            f"Column {column.name!r} should hold {kind}, as it did in training, but holds text, "
            f"such as {text.odd_one_out(labels)!r}. Convert it with pandas.to_datetime, or write "
            f"every date like {example!r}."
        )
    return dates


def names_of(X: Any) -> list[Any]:
    return X.columns.tolist() if isinstance(X, pd.DataFrame) else list(range(X.shape[1]))


def subject(names: list[Any]) -> str:
    if len(names) == 1:
        return f"Column {names[0]!r} of X is"
    return f"{len(names)} columns of X, such as {names[:10]}, are"


def _is_sparse(dtype: Any) -> bool:
    return isinstance(dtype, pd.SparseDtype) and dtype.kind in "biuf" and dtype.fill_value == 0


def _column(X: Any, j: int) -> pd.Series:
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, j]
    return pd.Series(X[:, [j]].toarray()[:, 0], name=j)


def _refuse_infinity(values: Array, label: str) -> None:
    if values.dtype.kind == "f" and (count := np.count_nonzero(np.isinf(values))):
        raise ValueError(
            f"{label} contains infinity in {count} places. Replace it with a finite number, or "
            "with NaN to mark a gap."
        )


def _changed(column: pd.Series, kind: str, found: str) -> ValueError:
    return ValueError(
        f"Column {column.name!r} should hold {kind}, as it did in training, but holds {found}, "
        f"such as {column.dropna().iloc[:1].tolist()[0]!r}. Convert it to {kind}."
    )


def _chosen(categorical: Any, names: list[Any]) -> set[int]:
    """The positions that a mask, a list of positions or a list of names picks."""
    picks = np.asarray([] if categorical is None else categorical)
    if picks.dtype == bool and picks.shape == (len(names),):
        return set(np.flatnonzero(picks).tolist())
    if picks.dtype.kind in "iu" and all(0 <= j < len(names) for j in picks.tolist()):
        return set(picks.tolist())
    if picks.dtype.kind not in "biu" and set(picks.tolist()) <= set(names):
        return {names.index(name) for name in picks.tolist()}
    raise ValueError(
        f"categorical_features={categorical!r} does not match X, whose {len(names)} columns are "
        f"{names[:10]}. Give names, positions, or one bool for each column."
    )


def _found(sides: dict[str, Any], names: list[Any]) -> dict[str, int]:
    return {role: _find(role, key, names) for role, key in sides.items() if key is not None}


def _find(role: str, key: Any, names: list[Any]) -> int:
    if not isinstance(key, str):
        matches = [int(key) % len(names)] if -len(names) <= key < len(names) else []
    elif key in names:
        matches = [names.index(key)]
    else:
        matches = [j for j, name in enumerate(names) if str(name).endswith(f"__{key}")]
    if len(matches) != 1:
        raise ValueError(
            f"{role}={key!r} matches {len(matches)} of X's columns, {names[:10]}. Give "
            "one column's name or position. In a Pipeline, names need "
            "set_output(transform='pandas')."
        )
    return matches[0]
