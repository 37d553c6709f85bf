"""A fitted model: X → table → inputs → members → raw outputs → families → distribution."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skprob._data.dataset import Dataset
from skprob._data.rows import index_of
from skprob._data.schema import Schema, names_of
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._model.anchoring import anchored
from skprob._model.check import Check
from skprob._model.clocks import Clock
from skprob._model.doubt import Doubt
from skprob._model.heads import Heads, Raw
from skprob._model.newcomers import Newcomers
from skprob._model.spans import Spans
from skprob._network.members import Members
from skprob._network.workers import on_threads
from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions import Distribution, concatenate
from skprob.distributions._numerics import blocks
from skprob.information import kl_divergence

_CELLS_A_CHUNK = 2**20  # encoded inputs and raw outputs in memory at a time
_MOST_ROWS = 2**14  # in a chunk, so that threads can share the work evenly


@dataclass(frozen=True)
class Model:
    """Never changed once made, so threads can share it and a failed refit cannot harm it."""

    schema: Schema
    encoder: Encoder
    members: Members
    heads: Heads
    fold_seed: int
    doubt: Doubt | None = None
    later: "Later | None" = None
    tested: Members | None = None  # those that held out the folds, if the members have seen them
    clocks: Sequence[Clock] = ()

    def as_tested(self) -> "Model":
        """With members that have never trained on their folds."""
        return replace(self, members=self.tested, tested=None) if self.tested else self

    def _raw(self, table: Table, dtype: type = np.float64) -> Raw:
        """In float32 it takes the code that trained the members, and so compiles nothing more."""
        inputs = self.encoder.transform(table, dtype)
        if not (doubt := self.doubt):
            return Raw(self.members.raw(inputs), table.sides)
        unknown = offsets = np.zeros((table.n_rows, len(doubt.spreads)))
        if doubt.unknowns and (cells := doubt.unknowns.cells(self.encoder, table)):
            unknown, offsets = doubt.unknowns.allow_for(cells, self.encoder, table, inputs)
        outputs = doubt.limited(self.members.raw(inputs))
        doubted = undoubted = self.heads.widened(outputs, doubt.amounts)
        is_outside = doubt.extent.is_outside(self._box, inputs.dense)
        if len(rows := np.flatnonzero(is_outside | (np.einsum("rk->r", unknown) != 0))):
            parts = self.encoder, self.members, self.heads
            outputs = doubt.added_to(outputs, rows, unknown, table, inputs, *parts)
            doubted = self.heads.widened(outputs, doubt.amounts) + offsets
            undoubted = undoubted + offsets
        return Raw(
            doubt.with_disagreement(doubted, self.heads, table.sides), table.sides, undoubted
        )

    @cached_property
    def _box(self) -> Array:
        assert self.doubt
        return self.doubt.extent.box(self.encoder.numeric)

    @cached_property
    def _rows_a_chunk(self) -> int:
        n_inputs = self.encoder.n_dense + len(self.encoder.table_centres())
        cells = n_inputs + len(self.members) * self.heads.spans[-1].stop
        return min(max(_CELLS_A_CHUNK // cells, 32), _MOST_ROWS)

    def checked(self, check: Check) -> "Model":
        """With the spread that unseen rows call for."""
        heads = deepcopy(self.heads)
        heads.settle(check.losses)
        doubt = self.doubt and replace(self.doubt, amounts=check.amounts)
        return replace(self, heads=heads, doubt=doubt)

    def shifted(self, shift: Array) -> "Model":
        """With `shift` (k,) added to the raw outputs as they stand after widening."""
        if self.doubt:
            shift = shift / self.heads.kept(self.doubt.amounts)
        return replace(self, members=self.members.shifted(shift))

    def marginals(self, table: Table) -> list[Distribution]:
        """Each family's distribution."""
        return self._gather(table, Heads.marginals, concatenate)

    def distribution(self, X: Any, n_jobs: int | None = None) -> Distribution:
        (dist,) = self._gather(self._read(X), lambda h, raw: [h.pool(raw)], concatenate, n_jobs)
        names = self.heads.names
        return dist._labelled(index_of(X), names[0] if names and len(names) == 1 else None)

    def log_probs(self, X: Any, n_jobs: int | None = None) -> list[Array]:
        """For families of labels: each one's log-probabilities (n, classes)."""

        def of_chunk(heads: Heads, raw: Raw) -> list[Array]:
            parts = heads.split(raw.outputs)  # Pooling can round a sure class's above zero.
            return [np.minimum(family._log_probs(part), 0) for family, part in parts]

        return self._gather(self._read(X), of_chunk, np.concatenate, n_jobs)

    def nll(self, data: Dataset) -> float:
        """The mean NLL of some rows, in y's units."""
        return self.heads.nll(self.marginals(data.table), data)

    def nll_once_checked(self, data: Dataset, raw: Array) -> Array:
        """Each row's NLL from its `raw` outputs (n, k), at the spread that suits them all best."""
        check = Check.of(self.heads, data, raw)
        heads = self.checked(check).heads
        widened = Raw(heads.widened(raw[None], check.amounts), data.table.sides)
        return heads.nll_by_row(heads.marginals(widened), data)

    def uncertainty(self, X: Any, n_jobs: int | None = None) -> pd.DataFrame:
        def of_chunk(heads: Heads, raw: Raw) -> list[Array]:
            pooled = heads.pool(raw)
            members = (heads.pool(raw.of_member(m)) for m in range(len(raw.outputs)))
            return list(np.mean([(m.entropy(), kl_divergence(m, pooled)) for m in members], axis=0))

        aleatoric, epistemic = self._gather(self._read(X), of_chunk, np.concatenate, n_jobs)
        columns = {"aleatoric": aleatoric, "epistemic": epistemic, "total": aleatoric + epistemic}
        return pd.DataFrame(columns, index=index_of(X))

    def _gather(
        self, table: Table, of_chunk: Callable[[Heads, Raw], list[Any]], join: Callable[..., Any],
        n_jobs: int | None = None,
    ) -> list[Any]:  # fmt: skip
        """Some results for every row, each from the model that serves its date."""
        if not self.later and table.n_rows <= self._rows_a_chunk:
            return of_chunk(self.heads, self._raw(table))
        shares: list[tuple[Model, Array | None]] = [(self, None)]
        order, later = None, self.later
        if later and (beyond := later.spans.beyond(table, self.encoder)).any():
            old, new = np.flatnonzero(beyond == 0), np.flatnonzero(beyond)
            shares, order = [(self, old), (later.model, new)], np.argsort(np.append(old, new))

        def predict(model: Model, rows: Array | slice) -> list[Any]:
            part = table.take(rows)
            raw = self._raw(part) if model is self else self._forecast(part, beyond[rows])
            return of_chunk(model.heads, raw)

        jobs = [
            partial(predict, model, block if rows is None else rows[block])
            for model, rows in shares
            for block in blocks(table.n_rows if rows is None else len(rows), model._rows_a_chunk)
        ]
        chunks = on_threads(jobs, n_jobs)
        results = [
            join(parts) if len(parts) > 1 else parts[0] for parts in zip(*chunks, strict=True)
        ]
        return results if order is None else [result[order] for result in results]

    def _forecast(self, table: Table, beyond: Array) -> Raw:
        """The later model's raw outputs, for rows that lie so far `beyond` the training dates."""
        assert self.later
        spans, model, memory, newcomers = self.later
        offsets = newcomers.in_rows(table, self.encoder)
        raw = model._raw(table).shifted(offsets)
        if not memory:
            return raw
        lags = 0, np.sign(beyond) * memory
        past = [spans.moved_back(table, beyond + lag, self.schema) for lag in lags]
        pairs = [(model._raw(each).plain + offsets, self._raw(each).plain) for each in past]
        return anchored(raw, model.heads, pairs, np.abs(beyond) / memory)

    def _read(self, X: Any) -> Table:
        table = self.schema.read(X)
        self.encoder.warn_if_unfamiliar(table)
        self._warn_of_new_codes(table, X)
        past = [clock for clock in self.clocks if clock.is_past(table)]
        if past and not (self.later and self.later.spans.beyond(table, self.encoder).any()):
            for clock in past:
                warn(clock.complaint)
        return table

    def _warn_of_new_codes(self, table: Table, X: Any) -> None:
        numeric = self.encoder.numeric
        for j, values in zip(numeric.coded, numeric.new_codes(table), strict=True):
            if count := len(values):
                name = names_of(X)[self.schema.numeric[numeric.columns[j]]]
                warn(
                    f"Column {name!r} acts as a label, since "
                    f"neighbouring values had unrelated effects. In {count} of {table.n_rows} rows "
                    "it has a value that training lacked, which counts as the average one. If it "
                    "is a label, make it a category. If it is a quantity, set n_bins, as to 32."
                )


class Later(NamedTuple):
    """A second model, for the dates that training did not cover."""

    spans: Spans
    model: Model
    memory: float  # the time over which the first model's lead fades, or 0 if it has no say
    newcomers: Newcomers
