"""What the members' agreement hides: doubt beyond the data, and from having few rows."""

from dataclasses import dataclass, replace

import numpy as np

from skprob._data.dataset import Dataset
from skprob._data.table import Table
from skprob._encoding.encoder import Encoder, Inputs
from skprob._encoding.extent import Extent
from skprob._encoding.filling import Filler
from skprob._model.heads import Heads
from skprob._model.monotone import of_labels, steady_columns
from skprob._model.unknowns import Cells, Unknowns, unlearned_shares
from skprob._network.members import Members
from skprob._typing import Array, Sides
from skprob.families import Family

_SHARE = 0.5  # of a trend, or of the location's whole spread, that is in doubt a unit outside
_ROWS, _CELLS = 5_000, 2**22  # at most, to measure on


@dataclass(frozen=True)
class Doubt:
    """The location's variance in a row outside the training rows is the sum of four squares.

    They are: how far the members moved since the edge of the data; a share of each column's trend,
    carried on to the row; a share of the location's spread, for an unheard-of combination; and
    the error of a slope fitted to pure noise, so that even a useless column counts.
    """

    extent: Extent
    n_rows: int
    trends: Array  # (columns, k): each raw output's slope on each dense input alone
    spreads: Array  # (k,): each raw output's standard deviation over the training rows
    amounts: Array  # of widening for each head, in every row
    # For labels under `monotonic_cst`: the columns along which doubt may not grow, as it would draw
    # the probabilities back toward a tie.
    steady: Array | None = None
    limits: Array | None = None  # (2, k): on the members' raw outputs, from `raw_limits`
    heeds_members: bool = False  # whether their disagreement widens a family that pools by mean
    unknowns: Unknowns | None = None

    @classmethod
    def of(
        cls, encoder: Encoder, members: Members, train: Dataset, rows: Array, raw: Array,
        heads: Heads, limits: Array | None, may_fill: bool,
    ) -> "tuple[Doubt, Filler | None]":  # fmt: skip
        """From the members' raw outputs for some training `rows`, which may also give a filler."""
        numeric, table, schema = encoder.numeric, train.table, train.schema
        step = -(-len(rows) // max(2, min(_ROWS, _CELLS // max(len(numeric.columns), 1))))
        sample, outputs = table.take(rows[::step]), raw[:, ::step].mean(axis=0)
        outputs = (outputs - outputs.mean(axis=0)) * heads.locating()
        dense = np.clip(numeric.standardised(np.nan_to_num(numeric.scaled(sample)).T), -30, 30)
        # The trend of a column that was screened out is chance, and on a wide table nearly every
        # new row lies outside some such column's range.
        read = encoder.sources(schema)[members.reads()]
        is_read = np.isin(schema.numeric, read)[numeric.columns]
        steady = steady_columns(encoder, schema, heads)
        # A new date is bound to be a new combination of its year, season and weekday, and so is a
        # difference of its columns, once those level off.
        is_added = encoder.of_differences(schema)
        free = encoder.of_dates(schema) | is_added | ~is_read
        free |= False if steady is None else steady
        trends = dense.T @ outputs / len(dense) * is_read[:, None]
        extent = Extent.of(numeric, table, sample, free).unbounded(is_added & ~is_read)
        amounts = np.zeros(len(heads.families))
        spreads, has_layers = outputs.std(axis=0), len(members.net.widths) > 1
        doubt = cls(extent, table.n_rows, trends, spreads, amounts, steady, limits, has_layers)
        return doubt, Filler.of(dense, np.flatnonzero(~free)) if may_fill and has_layers else None

    def faded(self, earlier: "Doubt", kept: float, encoder: Encoder) -> "Doubt":
        """In a stream, with the share `kept` of what a fit found."""
        unknowns = self.unknowns and self.unknowns.faded(kept, encoder)
        return replace(self, amounts=earlier.amounts * kept, unknowns=unknowns)

    def after(self, earlier: "Doubt", encoder: Encoder, are_new: bool) -> "Doubt":
        """For a model that has also learned from the rows of an earlier fit, which these may be."""
        shares = [earlier.n_rows, self.n_rows - 1]  # One row has no trend.
        limits = None
        if self.limits is not None and earlier.limits is not None:
            both = np.concatenate([self.limits, earlier.limits])
            limits = np.array([both.min(axis=0), both.max(axis=0)])

        n_rows = earlier.n_rows + self.n_rows if are_new else max(earlier.n_rows, self.n_rows)
        if unknowns := self.unknowns:
            unknowns = replace(unknowns, unlearned=unlearned_shares(encoder, n_rows))
            unknowns = unknowns.after(earlier.unknowns or unknowns, shares, are_new)
        return replace(
            self,
            unknowns=unknowns,
            limits=limits,
            extent=earlier.extent.joined(self.extent),
            n_rows=n_rows,
            trends=np.average([earlier.trends, self.trends], 0, shares),
            spreads=np.average([earlier.spreads, self.spreads], 0, shares),
        )

    def unknown_cells(self, encoder: Encoder, table: Table) -> Cells:
        return self.unknowns.cells(encoder, table) if self.unknowns else {}

    def limited(self, raw: Array) -> Array:
        if self.limits is None:
            return raw
        # Broadcasting along so short an axis would take several times as long.
        limits = self.limits[:, None].repeat(raw.shape[-2], axis=1)
        return np.asarray(np.minimum(np.maximum(raw, limits[0]), limits[1]))

    def with_disagreement(self, raw: Array, heads: Heads, sides: Sides) -> Array:
        if not self.heeds_members:
            return raw
        parts = [family._with_disagreement(part, sides) for family, part in heads.split(raw)]
        return np.concatenate(parts, axis=-1)

    def added_to(
        self, raw: Array, rows: Array, unknown: Array, table: Table, inputs: Inputs,
        encoder: Encoder, members: Members, heads: Heads,
    ) -> Array:  # fmt: skip
        """The members' raw outputs for a table, widened in the `rows` that are in doubt."""
        extent, numeric = self.extent, encoder.numeric
        dense = inputs.dense[rows]
        nearest = extent.nearest(numeric, dense)
        strangeness = np.maximum(extent.strangeness(dense), extent.strangeness(nearest))
        at_edge = raw[:, rows]
        if (nearest != dense).any():
            moved_in = inputs.dense.copy()
            moved_in[rows] = nearest
            at_edge = self.limited(members.raw(inputs._replace(dense=moved_in), rows))
        outside = table.take(rows)
        raw, beyond = raw.copy(), extent.beyond(numeric, outside) ** 2
        if self.steady is not None:
            beyond[:, self.steady] = 0
            raw[:, rows] = np.where(of_labels(heads), at_edge, raw[:, rows])
        variance = beyond @ self.trends**2 + np.outer(strangeness, self.spreads) ** 2
        leverage = beyond.sum(axis=1) / self.n_rows
        for family, span in zip(heads.families, heads.spans, strict=True):
            own, edge = raw[:, rows, span], at_edge[..., span]
            moved = (own - edge).mean(axis=0) * family._locating()
            if family._has_only_logits():  # Logits that move on grow surer.
                own, moved = edge, 0
            elif family._holds_shape():
                own = np.where(family._locating(), own, edge)
            wider = family._widened(edge, np.ones(len(rows))) - edge
            own = np.where(wider * (edge - own) > 0, edge, own)
            doubt = _SHARE**2 * variance[:, span] + moved**2
            # Columns that go together could add up to more than the location ever varies.
            most = np.maximum(family._most_doubt(), self.spreads[span]) ** 2
            doubts = doubt, np.minimum(unknown[rows, span], most), leverage, outside.sides
            raw[:, rows, span] = _each_doubted(family, own, *doubts)
        return raw


def _each_doubted(
    family: Family, raw: Array, beyond: Array, unknown: Array, leverage: Array, sides: Sides
) -> Array:
    """Every member against its own noise. Against the pool's, their disagreement would hide it."""
    rows = np.tile(np.arange(raw.shape[1]), len(raw))
    as_one, sides = raw.reshape(1, len(rows), -1), {role: v[rows] for role, v in sides.items()}
    if beyond.any() or leverage.any():
        as_one = family._doubted(as_one, beyond[rows], leverage[rows], sides)
    if unknown.any() and family._has_spread(varying=True):
        as_one = family._blurred(as_one, unknown[rows], sides)
    return as_one.reshape(raw.shape)
