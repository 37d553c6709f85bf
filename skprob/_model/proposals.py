"""What one member's training rows suggest for its inputs: steps, contrasts, codes, what to keep."""

from copy import copy
from functools import cached_property, partial

import numpy as np

from skprob._data.dataset import Dataset
from skprob._encoding.codes import CodedEncoder, Values, jagged
from skprob._encoding.contrasts import ContrastEncoder, contrasts_tell, needed_for_contrasts
from skprob._encoding.encoder import Encoder
from skprob._encoding.pairs import related
from skprob._encoding.pockets import around_pockets
from skprob._encoding.steps import Mark, SteppedEncoder
from skprob._encoding.trees import Grove, Screen, Split, Tree, targets_of
from skprob._network.numpy_net import layers_of
from skprob._network.trainer import error_of
from skprob._network.training import Member, Run
from skprob._typing import Array

_MOST_ROWS, _MOST_CELLS = 10_000, 10_000_000
_MOST_CONTEXTS, _MOST_SUSPECTS = 8, 16


class Proposal:
    """A column's position is its place among the encoder's numeric columns and then its labels."""

    def __init__(
        self, member: Member, encoder: Encoder, train: Dataset, n_bins: int | None,
        values: dict[int, Values],
    ) -> None:  # fmt: skip
        numeric, widths, schema = encoder.numeric, encoder.widths(), train.schema
        self._narrowed = partial(encoder.narrowed, table=train.table, n_bins=n_bins)
        self._columns, self._schema, self._tried = numeric.columns, schema, set[tuple[int, ...]]()
        of_numbers = np.take(schema.numeric, self._columns)
        self._in_x = np.append(of_numbers, schema.categorical).astype(int)
        self._whole, self._rng = encoder, np.random.default_rng(member.seed)
        most = np.clip(_MOST_CELLS // len(widths), 100, _MOST_ROWS)
        self._rows = rows = np.sort(self._rng.permutation(member.train.rows)[:most])
        self._table, self._weights = train.table.take(rows), train.weights[rows]
        self._numbers, self._first_gradient = numeric.filled(self._table), member.gradient(rows)
        self._groups = None if train.groups is None else train.take(rows).units()
        self.pockets, self._values = list[Mark](), values

        # The grove has the numbers, their gaps and then the labels. These are their positions.
        n_numbers = len(self._columns)
        self._labels = labels = np.flatnonzero(widths[n_numbers:])
        self._sources = np.concatenate([np.arange(n_numbers), numeric.gapped, n_numbers + labels])

    @property
    def split_on(self) -> Array:
        """The positions of the columns in the first tree."""
        return self._flagged([split.column for split in self._tree.splits])

    @cached_property
    def useful(self) -> Array:
        """The positions of those that matter."""
        unseen = np.union1d(self._in_contrasts, self._codes)
        return np.union1d(self._flagged(self._screen.is_useful), unseen)

    @cached_property
    def screened(self) -> Encoder:
        return self._narrowed(self.useful)

    def revised(self, member: Member, encoder: Encoder, run: Run) -> "Proposal | None":
        """With the columns that a run on the screened ones suggests; None if those were tried."""
        sources, first = encoder.sources(self._schema), layers_of(member.net, run.weights)[0][0]
        sizes = np.bincount(sources, (first**2).sum(axis=1), self._in_x.max() + 1)[self._in_x]
        ranked = self.useful[np.argsort(-sizes[self.useful])]
        kept = np.setdiff1d(self.useful, self._idle(member, run, ranked, sources))
        missed, other = self._missed(member, run, ranked), copy(self)
        other._tried = self._tried | {tuple(self.useful)}
        untried = np.setdiff1d(self._akin(np.union1d(self.useful, missed)), sum(other._tried, ()))
        other.useful = np.unique(np.concatenate([kept, missed, untried]))
        if tuple(other.useful) in other._tried:
            return None
        other.screened = self._narrowed(other.useful)
        return other

    def with_pockets(self, member: Member, run: Run, screened: bool) -> "Proposal | None":
        """With splits around the pockets in that run's errors, and their columns; None if none."""
        other, errors = copy(self), self._errors_in_location(member, run)
        is_held = self._whole.of_held(schema := self._schema)
        is_left_out = self._whole.numeric.gaps(self._table) | is_held[:, None]
        numbers = np.where(is_left_out, np.nan, self._numbers)
        dates = dict(zip(schema.dates, map(self._table.column, schema.times), strict=True))
        times = {at: dates[j] for at, j in enumerate(self._in_x.tolist()) if j in dates}
        other.pockets = around_pockets(numbers, errors, self._weights, times)
        if other.pockets and screened:
            other.useful = np.union1d(self.useful, [mark[0].column for mark in other.pockets])
            other.screened = self._narrowed(other.useful)
        return other if other.pockets else None

    def splits_in(self, encoder: Encoder) -> list[Split]:
        """The first tree's, in the numbers that it reads."""
        known = set(self._numbers_in(encoder))
        return [split for split in self._steps if split.column in known]

    def with_steps(self, encoder: Encoder, of_tree: bool) -> Encoder:
        """Around any pockets and, if `of_tree`, at the first tree's splits."""
        steps = [(split,) for split in self.splits_in(encoder)] if of_tree else []
        marks = [
            tuple(split._replace(column=self._columns[split.column]) for split in mark)
            for mark in sorted({*self.pockets, *steps})
        ]
        return SteppedEncoder.of(encoder, self._table, marks) if marks else encoder

    def with_codes(self, encoder: Encoder) -> Encoder:
        """With an input for each value of those that it reads."""
        codes = np.intersect1d(self._codes, self._numbers_in(encoder))
        if not len(codes):
            return encoder
        values = [self._values[j] for j in codes]
        return CodedEncoder.upon(encoder, self._whole.numeric.only(codes), values)

    def wants_contrasts(self, encoder: Encoder) -> bool:
        return contrasts_tell(self._standardised(encoder), self._first_gradient)

    def with_contrasts(self, encoder: Encoder) -> Encoder:
        return ContrastEncoder.of(encoder, self._standardised(encoder))

    @cached_property
    def _grove(self) -> Grove:
        numeric, levels, table = self._whole.numeric, self._whole.categories, self._table
        gaps = numeric.only(numeric.gapped).gaps(table)
        labels = [np.asarray(levels[j].numbers(table.labels[j])) for j in self._labels]
        numbers = np.vstack([self._numbers, gaps])
        return Grove.of(numbers, labels, self._first_gradient, self._weights, self._groups)

    @cached_property
    def _tree(self) -> Tree:
        return self._grove.tree(self._rng)

    @cached_property
    def _steps(self) -> list[Split]:
        """A column of two values is a step already."""
        columns = {split.column for split in self._tree.splits}
        graded = {j for j in columns if len(np.unique(self._grove.x[j])) > 2}
        return sorted({split for split in self._tree.splits if split.column in graded})

    @cached_property
    def _screen(self) -> Screen:
        return self._grove.screen(self._tree, self._rng)

    @cached_property
    def _in_contrasts(self) -> Array:
        """The numbers that tell by their differences, which neither trees nor a plain run see."""
        return needed_for_contrasts(self._standardised(self._whole), self._first_gradient)

    @cached_property
    def _codes(self) -> Array:
        """The numbers that act as labels, which trees barely see."""
        if not self._values:
            return np.zeros(0, int)
        return jagged(self._values, self._numbers, targets_of(self._first_gradient), self._groups)

    def _idle(self, member: Member, run: Run, ranked: Array, sources: Array) -> list[int]:
        """The weak columns that its fold is better without.

        To overrule a certain column it must be clearly better, as it may lack the rare rows that
        need that column.
        """
        others = ranked[1:][~np.isin(ranked[1:], self._in_contrasts)]
        usual, idle = member.losses_without(run, []), []
        is_certain = np.isin(others, self._flagged(self._screen.is_certain))
        for suspects, n_errors in ((others[~is_certain], 0), (others[is_certain], 1)):
            for j in suspects[-_MOST_SUSPECTS:]:
                gains = usual - member.losses_without(run, sources == self._in_x[j])
                if gains.sum() >= n_errors * error_of(gains):
                    idle.append(j)
        return idle

    def _missed(self, member: Member, run: Run, ranked: Array) -> Array:
        """The dropped columns that explain its errors on its training rows."""
        errors = member.gradient(self._rows, self._raw(member, run))
        contexts = (self._sources == ranked[:_MOST_CONTEXTS, None]).argmax(axis=1)
        found = self._grove.explaining(errors, contexts)
        return np.setdiff1d(self._flagged(found), self.useful)

    def _errors_in_location(self, member: Member, run: Run) -> Array:
        """At each row's own spread, and at the usual one, as a member calls a pocket noise."""
        raw, spreads = self._raw(member, run), member.train.objective.widening[1] != 0
        tried = [raw, np.where(spreads, np.median(raw, axis=0), raw)] if spreads.any() else [raw]
        return np.hstack([member.gradient(self._rows, each)[:, ~spreads] for each in tried])

    def _raw(self, member: Member, run: Run) -> Array:
        return member.raw(run.weights, member.train._replace(rows=self._rows))

    def _akin(self, columns: Array) -> Array:
        """The few others that go with these, among many that do not.

        Trees need only one of several related columns, but a network may do better with them all.
        """
        is_given = np.isin(self._sources, columns)
        is_akin = related(self._grove.bins, is_given)
        return self._flagged(is_akin & (3 * is_akin.sum() < (~is_given).sum()))

    def _numbers_in(self, encoder: Encoder) -> Array:
        """The positions of those that it reads."""
        return np.searchsorted(self._columns, encoder.numeric.columns)

    def _standardised(self, encoder: Encoder) -> Array:
        """The numbers that it reads (rows, columns), centred on these rows."""
        u = self._numbers[self._numbers_in(encoder)].T
        return np.asarray((u - u.mean(axis=0)) / encoder.numeric.std)

    def _flagged(self, which: Array | list[int]) -> Array:
        """The positions of some of the grove's columns."""
        return np.unique(self._sources[which])
