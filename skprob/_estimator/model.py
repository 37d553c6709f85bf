"""A fitted model: X → encode → networks → raw outputs → families → distribution."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skprob._estimator.dataset import Dataset
from skprob._estimator.outputs import Outputs
from skprob._estimator.schema import Schema
from skprob._estimator.workers import one_blas_thread
from skprob._network.encoding import Encoder
from skprob._network.records import Network
from skprob._network.reference import Design, Ensemble
from skprob._network.table import Table
from skprob._typing import Array
from skprob.distributions import Distribution, concatenate
from skprob.information import kl_divergence

_CELLS_A_CHUNK = 2**21  # encoded inputs and raw outputs in memory at a time
_UNITS_A_BLOCK = 2**16  # activations at a time, so that they stay in the processor's cache


class Stream(NamedTuple):
    """Where `partial_fit` left off."""

    steps: int
    losses: Array  # each family's, averaged over the latest rows
    members: list[dict[str, Array]]  # the state of each one's optimiser


@dataclass
class Model:
    """Never changed once made, so threads can share it and a failed refit cannot harm it."""

    schema: Schema
    encoder: Encoder
    net: Network
    weights: Array  # (members, weights)
    outputs: Outputs
    fold_seed: int
    stream: Stream | None = None

    @cached_property
    def _ensemble(self) -> Ensemble:
        return Ensemble(self.net, self.weights)

    def raw(self, table: Table, log_exposure: Array | None) -> Iterator[Array]:
        """The members' raw outputs (members, rows, k), a chunk of rows at a time."""
        n_members, widths = len(self.weights), self.net.widths
        cells = self.encoder.n_dense + len(self.net.is_ramp) + n_members * int(widths[-1])
        block = max(32, _UNITS_A_BLOCK // (n_members * int(widths.max())))
        for rows, part in table.chunks(max(block, _CELLS_A_CHUNK // cells)):
            inputs = self.encoder.transform(part, np.float64)
            raw = np.empty((n_members, part.n_rows, widths[-1]))
            with one_blas_thread():
                for start in range(0, part.n_rows, block):
                    some = slice(start, start + block)
                    raw[:, some] = self._ensemble.raw(Design(self.net, inputs, some))
            yield self.outputs.expose(raw, None if log_exposure is None else log_exposure[rows])

    def raw_of(self, X: Any) -> Iterator[Array]:
        table, log_exposure = self.schema.read(X)
        for encoder, column in zip(self.encoder.categories, table.labels, strict=True):
            encoder.warn_if_unfamiliar(column)
        return self.raw(table, log_exposure)

    def distribution(self, X: Any) -> Distribution:
        parts = [self.outputs.pool(raw) for raw in self.raw_of(X)]
        names = self.outputs.names
        name = names[0] if names and len(names) == 1 else None
        return (concatenate(parts) if len(parts) > 1 else parts[0])._labelled(_index_of(X), name)

    def nll(self, data: Dataset) -> float:
        """The mean NLL of some rows, in y's units."""
        chunks = [self.outputs.marginals(raw) for raw in self.raw(data.table, data.log_exposure)]
        pairs = zip(
            zip(*chunks, strict=True), data.target.validated(self.outputs.families), strict=True
        )
        log_prob = np.sum([concatenate(parts).log_prob(y) for parts, y in pairs], axis=0)
        return -float(np.average(log_prob, weights=data.weights))

    def uncertainty(self, X: Any) -> pd.DataFrame:
        chunks = []
        for raw in self.raw_of(X):
            pooled = self.outputs.pool(raw)
            members = (self.outputs.pool(member[None]) for member in raw)
            chunks.append(
                np.mean([(m.entropy(), kl_divergence(m, pooled)) for m in members], axis=0)
            )
        aleatoric, epistemic = np.hstack(chunks)
        columns = {"aleatoric": aleatoric, "epistemic": epistemic, "total": aleatoric + epistemic}
        return pd.DataFrame(columns, index=_index_of(X))


def _index_of(X: Any) -> pd.Index | None:
    return X.index if isinstance(X, pd.DataFrame) else None
