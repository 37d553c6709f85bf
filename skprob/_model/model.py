"""A fitted model: X → table → inputs → members → raw outputs → families → distribution."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skprob._data.dataset import Dataset
from skprob._data.rows import index_of
from skprob._data.schema import Schema
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._model.check import Check
from skprob._model.doubt import Doubt
from skprob._model.heads import Heads, Raw
from skprob._network.members import Members
from skprob._typing import Array
from skprob.distributions import Distribution, concatenate
from skprob.information import kl_divergence

_CELLS_A_CHUNK = 2**21  # encoded inputs and raw outputs in memory at a time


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

    def _raw(self, table: Table) -> Iterator[Raw]:
        """The members' raw outputs, a chunk of rows at a time."""
        members, net = self.members, self.members.net
        cells = self.encoder.n_dense + len(net.is_ramp) + len(members) * int(net.widths[-1])
        for _, part in table.chunks(max(members.block_size, _CELLS_A_CHUNK // cells)):
            inputs = self.encoder.transform(part, np.float64)
            outputs = undoubted = members.raw(inputs)
            if self.doubt:
                outputs = self.doubt.added_to(
                    outputs, part, inputs, self.encoder, members, self.heads
                )
                undoubted = self.heads.widened(undoubted, self.doubt.amounts)
            yield Raw(outputs, part.sides, undoubted)

    def checked(self, check: Check) -> "Model":
        """With the spread that unseen rows call for."""
        heads = deepcopy(self.heads)
        heads.settle(check.losses)
        doubt = self.doubt and replace(self.doubt, amounts=check.amounts)
        return replace(self, heads=heads, doubt=doubt)

    def marginals(self, table: Table) -> list[Distribution]:
        """Each family's distribution."""
        return self._gather(table, Heads.marginals, concatenate)

    def distribution(self, X: Any) -> Distribution:
        (dist,) = self._gather(self._read(X), lambda heads, raw: [heads.pool(raw)], concatenate)
        names = self.heads.names
        return dist._labelled(index_of(X), names[0] if names and len(names) == 1 else None)

    def log_probs(self, X: Any) -> list[Array]:
        """For families of labels: each one's log-probabilities (n, classes)."""

        def of_chunk(heads: Heads, raw: Raw) -> list[Array]:
            return [family._log_probs(part) for family, part in heads.split(raw.outputs)]

        return self._gather(self._read(X), of_chunk, np.concatenate)

    def nll(self, data: Dataset) -> float:
        """The mean NLL of some rows, in y's units."""
        return self.heads.nll(self.marginals(data.table), data)

    def uncertainty(self, X: Any) -> pd.DataFrame:
        def of_chunk(heads: Heads, raw: Raw) -> list[Array]:
            pooled = heads.pool(raw)
            members = (heads.pool(raw.of_member(m)) for m in range(len(raw.outputs)))
            return list(np.mean([(m.entropy(), kl_divergence(m, pooled)) for m in members], axis=0))

        aleatoric, epistemic = self._gather(self._read(X), of_chunk, np.concatenate)
        columns = {"aleatoric": aleatoric, "epistemic": epistemic, "total": aleatoric + epistemic}
        return pd.DataFrame(columns, index=index_of(X))

    def _gather(
        self, table: Table, of_chunk: Callable[[Heads, Raw], list[Any]], join: Callable[..., Any]
    ) -> list[Any]:
        """Some results for every row, each from the model that serves its date."""
        shares, order = [(self, table)], None
        if self.later and (is_new := self.later.serves(table)).any():
            rows = np.flatnonzero(~is_new), np.flatnonzero(is_new)
            shares = [(self, table.take(rows[0])), (self.later.model, table.take(rows[1]))]
            order = np.argsort(np.concatenate(rows))
        chunks = [of_chunk(model.heads, raw) for model, part in shares for raw in model._raw(part)]
        results = [
            join(parts) if len(parts) > 1 else parts[0] for parts in zip(*chunks, strict=True)
        ]
        return results if order is None else [result[order] for result in results]

    def _read(self, X: Any) -> Table:
        table = self.schema.read(X)
        self.encoder.warn_if_unfamiliar(table)
        return table


class Later(NamedTuple):
    """A second model, for the dates that training did not cover."""

    column: int  # the date, among a table's numbers
    spans: Array  # (spans, 2): the first and last date of each stretch that it did
    model: Model

    def serves(self, table: Table) -> Array:
        time = table.dense(np.array([self.column])).T
        return np.asarray(((time < self.spans[:, 0]) | (time > self.spans[:, 1])).all(axis=1))
