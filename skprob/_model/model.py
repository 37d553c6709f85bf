"""A fitted model: X → table → inputs → members → raw outputs → families → distribution."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skprob._data.dataset import Dataset
from skprob._data.rows import index_of
from skprob._data.schema import Schema
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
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

    def raw(self, table: Table) -> Iterator[Raw]:
        """The members' raw outputs, a chunk of rows at a time."""
        members, net = self.members, self.members.net
        cells = self.encoder.n_dense + len(net.is_ramp) + len(members) * int(net.widths[-1])
        for _, part in table.chunks(max(members.block_size, _CELLS_A_CHUNK // cells)):
            yield Raw(members.raw(self.encoder.transform(part, np.float64)), part.sides)

    def marginals(self, table: Table) -> list[Distribution]:
        """Each family's distribution."""
        chunks = [self.heads.marginals(raw) for raw in self.raw(table)]
        return [concatenate(parts) for parts in zip(*chunks, strict=True)]

    def distribution(self, X: Any) -> Distribution:
        parts = [self.heads.pool(raw) for raw in self.raw(self._read(X))]
        names = self.heads.names
        name = names[0] if names and len(names) == 1 else None
        return (concatenate(parts) if len(parts) > 1 else parts[0])._labelled(index_of(X), name)

    def log_probs(self, X: Any) -> list[Array]:
        """For families of labels: each one's log-probabilities (n, classes)."""
        chunks = [
            [family._log_probs(part) for family, part in self.heads.split(raw.outputs)]
            for raw in self.raw(self._read(X))
        ]
        return [np.concatenate(parts) for parts in zip(*chunks, strict=True)]

    def nll(self, data: Dataset) -> float:
        """The mean NLL of some rows, in y's units."""
        pairs = zip(self.marginals(data.table), self.heads.observed(data), strict=True)
        log_prob = np.sum([part.log_prob(marginal) for marginal, (_, part) in pairs], axis=0)
        return -float(np.average(log_prob, weights=data.weights))

    def uncertainty(self, X: Any) -> pd.DataFrame:
        chunks = []
        for raw in self.raw(self._read(X)):
            pooled = self.heads.pool(raw)
            members = (self.heads.pool(raw.of_member(m)) for m in range(len(self.members)))
            chunks.append(
                np.mean([(m.entropy(), kl_divergence(m, pooled)) for m in members], axis=0)
            )
        aleatoric, epistemic = np.hstack(chunks)
        columns = {"aleatoric": aleatoric, "epistemic": epistemic, "total": aleatoric + epistemic}
        return pd.DataFrame(columns, index=index_of(X))

    def _read(self, X: Any) -> Table:
        table = self.schema.read(X)
        self.encoder.warn_if_unfamiliar(table)
        return table
