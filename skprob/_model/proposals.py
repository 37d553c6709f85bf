"""What small trees make of one member's training rows: where to put steps, and what to keep."""

from copy import copy
from functools import cached_property, partial

import numpy as np

from skprob._data.dataset import Dataset
from skprob._encoding.encoder import Encoder
from skprob._encoding.steps import SteppedEncoder
from skprob._encoding.trees import Grove
from skprob._network.members import Members
from skprob._network.training import Member, Run
from skprob._typing import Array

_MOST_ROWS, _MOST_CELLS = 10_000, 10_000_000


class Proposal:
    def __init__(
        self, member: Member, encoder: Encoder, train: Dataset, n_bins: int | None
    ) -> None:
        self._narrowed = partial(encoder.narrowed, table=train.table, n_bins=n_bins)
        self._columns, self._rng = encoder.numeric.columns, np.random.default_rng(member.seed)
        most = np.clip(_MOST_CELLS // len(self._columns), 100, _MOST_ROWS)
        self._rows = rows = np.sort(self._rng.permutation(member.train.rows)[:most])
        self._table = train.table.take(rows)
        numeric = encoder.numeric
        gaps = np.isnan(numeric.only(numeric.gapped).scaled(self._table))
        self._sources = np.append(np.arange(len(numeric.columns)), numeric.gapped)
        self._grove = Grove.of(
            np.vstack([numeric.filled(self._table), gaps]),
            [column.codes for column in self._table.labels],
            self._gradient(member, np.tile(member.start, (len(rows), 1))),
            train.weights[rows],
        )
        self._tree = self._grove.tree(self._rng)

    @cached_property
    def useful(self) -> Array:
        """The positions, among the numeric columns, of those whose values or gaps beat chance."""
        useful = self._grove.useful(self._tree, self._rng)[: len(self._sources)]
        return np.unique(self._sources[useful])

    @cached_property
    def screened(self) -> Encoder:
        return self._narrowed(self.useful)

    def readmitting(self, member: Member, run: Run) -> "Proposal | None":
        """With the dropped columns that explain a trained member's errors, if there are any."""
        raw = Members.of(member.net, [run]).raw_as_trained(member.train.inputs, self._rows)[0]
        found = self._grove.split_columns(self._gradient(member, raw), self._rng)
        sources = self._sources[[column for column in found if column < len(self._sources)]]
        if np.isin(sources, self.useful).all():
            return None
        wider = copy(self)
        wider.useful = np.union1d(self.useful, sources)
        wider.screened = self._narrowed(wider.useful)
        return wider

    def with_steps(self, encoder: Encoder) -> Encoder:
        """A column of labels, or of two values, is a step already."""
        known = np.flatnonzero(np.isin(self._columns, encoder.numeric.columns))
        splits = sorted(
            split
            for split in set(self._tree.splits)
            if split.column in known and len(np.unique(self._grove.x[split.column])) > 2
        )
        if not splits:
            return encoder
        columns, *ends = map(np.array, zip(*splits, strict=True))
        return SteppedEncoder.of(
            encoder, self._table, self._columns[columns], np.column_stack(ends)
        )

    def _gradient(self, member: Member, raw: Array) -> Array:
        objective = member.train.objective
        gradient = objective.score(objective.pointers(), raw, objective.loss.y[self._rows])[1]
        return np.asarray(np.nan_to_num(gradient) * member.net.varies)
