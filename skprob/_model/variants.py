"""The variants of the recipe that held-out rows choose among, where the user left the choice open.

None wins everywhere. Ramps overfit a smooth target, which also wants less decay. Thresholds that
interact need steps, which overfit a short table, as a second layer may. Magnified contrasts show
what correlated columns hide, but blur what one of them tells alone. Many useless columns drown the
rest, but screening errs both ways, until a trained member shows where.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skprob._data.dataset import Dataset
from skprob._encoding.codes import Values, repeated_values
from skprob._encoding.encoder import Encoder
from skprob._model.heads import Heads
from skprob._model.monotone import constrained
from skprob._model.proposals import Proposal
from skprob._model.settings import Settings
from skprob._model.standouts import sparse_gains
from skprob._network.layout import lay_out
from skprob._network.records import Network
from skprob._network.schedule import Schedule
from skprob._network.trainer import Sample
from skprob._network.training import Member, Run
from skprob._typing import Array

_NARROW, _WIDE, _FEW = (48, 32), (64, 64), 4
SHORT = 1_000  # rows
_LIGHT = 0.2  # of the usual decay
_LASSO, _MOST_FOR_WIDTH = 0.5, 1.5  # standard errors
_ROWS_A_COLUMN = 10  # With fewer, the lasso grows.
_ADDITIVE_STEPS, _ADDITIVE_RATE = 0.2, 3.0  # as multiples of a network's
_MOST_BLENDED = 16  # raw outputs, each of which adds two units to a layer
_FEWEST_BLENDED = 400  # rows of numbers. With fewer, a blend's intervals are too narrow.
_LEAST_DROPPED = 3  # effects, for screening to be worth a trial
_MOST_COPIED = 10_000_000  # cells, of the inputs that each member has to itself


class Variant(NamedTuple):
    ramps: bool = True
    deep: bool = False
    light: bool = False
    lasso: bool = False
    steps: bool = False
    screened: bool = False
    contrasts: bool = False
    additive: bool = False


class Entrant(NamedTuple):
    """A member, and the encoder of its inputs."""

    member: Member
    encoder: Encoder


def network_for(settings: Settings, encoder: Encoder, train: Dataset, heads: Heads) -> Network:
    net = lay_out(encoder, settings.hidden, settings.activation, heads.varies(), settings.n_members)
    return constrained(net, encoder, train.schema, heads)


def _drops_enough(widths: Array, kept: Array) -> bool:
    """Whether a third of the columns would go, or a third of their effects."""
    dropped = np.delete(widths, kept)
    share = max(dropped.sum() / widths.sum(), np.sum(dropped > 0) / np.sum(widths > 0))
    return bool(dropped.sum() >= _LEAST_DROPPED and 3 * share >= 1)


def _schedule_for(variant: Variant, usual: Schedule, lasso: float, may_whiten: bool) -> Schedule:
    alpha = usual.alpha * (_LIGHT if variant.light else 1)
    schedule = replace(usual, alpha=alpha, lasso=lasso, whitens=variant.deep and may_whiten)
    if not variant.additive:
        return schedule
    rate = _ADDITIVE_RATE * usual.learning_rate
    return replace(schedule.shortened(_ADDITIVE_STEPS), learning_rate=rate)


@dataclass(frozen=True)
class Variants:
    """Makes any variant of each of the plain members."""

    settings: Settings
    encoder: Encoder
    train: Dataset
    validation: Dataset | None
    heads: Heads
    members: list[Member]
    _proposals: dict[int, Proposal] = field(default_factory=dict)

    def offered(self) -> list[Variant]:
        """Those that the parameters allow, and that differ on this table."""
        return self.shapes(False) + (self.shapes(True) if self._may_screen else [])

    def shapes(self, screened: bool) -> list[Variant]:
        """Those on all the columns, or on the screened ones. The plainest is first."""
        settings, may_bin = self.settings, self.settings.n_bins is None
        light, lasso = settings.may_lighten and not settings.is_glm, self._may_lasso
        plain = Variant(deep=settings.may_deepen, light=lasso, lasso=lasso, screened=screened)
        encoder = self._encoder(plain, 0)
        ramps = not (may_bin and encoder.numeric.ramped)
        smooth = Variant(ramps=ramps, deep=plain.deep, screened=screened)
        shapes = [plain, smooth._replace(light=light)]
        # Under constraints one layer follows too few shapes, however short the table.
        if len(self.train) < SHORT and not self.train.schema.directions:
            shapes += [each._replace(deep=False) for each in (plain, smooth) if each.deep]
        elif self._may_add_knots and self._has_steps(encoder, 0):
            shapes.append(plain._replace(steps=True))
        return list(dict.fromkeys(shapes))

    def contrasted(self, variant: Variant) -> Variant:
        """With magnified contrasts, if those tell. They would change a given alpha or sign."""
        is_open = self.settings.may_lighten and not self.train.schema.directions
        if not (is_open and self.settings.hidden and len(self.encoder.numeric.columns) > 1):
            return variant
        encoder = self._encoder(Variant(screened=variant.screened), 0)
        tell = self._has_room(encoder.n_dense) and self._proposal(0).wants_contrasts(encoder)
        return variant._replace(contrasts=tell)

    def additive(self, network: Variant) -> Variant | None:
        """The model without hidden layers to blend with that one, if any."""
        is_open = self.settings.may_deepen and not self.train.schema.directions
        if not (is_open and self._gains_by_blend and len(self.members[0].start) <= _MOST_BLENDED):
            return None
        light, lasso = self.settings.may_lighten, self._may_lasso
        return Variant(light=light, lasso=lasso, screened=network.screened, additive=True)

    def entrant(self, variant: Variant, number: int) -> Entrant:
        member, encoder = self.members[number], self._encoder(variant, number)
        hidden = () if variant.additive else self._layers if variant.deep else self.settings.hidden
        net = network_for(replace(self.settings, hidden=hidden), encoder, self.train, self.heads)
        assert member.held_out
        train = self._recoded(member.train, self.train, variant, encoder)
        held_out = member.held_out._replace(inputs=train.inputs)
        if self.validation:
            held_out = self._recoded(member.held_out, self.validation, variant, encoder)
        lasso = _LASSO * variant.lasso + self._lasso_for_width(encoder)
        schedule = _schedule_for(variant, member.schedule, lasso, self._may_whiten)
        member = replace(member, net=net, schedule=schedule, train=train, held_out=held_out)
        if net.n_sparse and self.settings.hidden:
            member = replace(member, sparse_gains=sparse_gains(member))
        return Entrant(member, encoder)

    def revised(self, number: int, entrant: Entrant, run: Run) -> "Variants | None":
        """A copy in which a screened member has other columns, if its run suggests any."""
        other = self._proposal(number).revised(*entrant, run)
        if not (other and self._has_room(len(other.useful))):
            return None
        return replace(self, _proposals={number: other})

    def with_pockets(
        self, variant: Variant, number: int, entrant: Entrant, run: Run
    ) -> "Variants | None":
        """A copy in which a member has steps around the pockets in its errors, if it has any."""
        has_room = len(self.encoder.numeric.columns) and self._has_room(entrant.encoder.n_dense)
        if not (self._may_add_knots and has_room):
            return None
        other = self._proposal(number).with_pockets(entrant.member, run, variant.screened)
        return replace(self, _proposals={number: other}) if other else None

    def adopt(self, revised: "Variants") -> None:
        """From now on, give that member the inputs that the copy does."""
        self._proposals.update(revised._proposals)

    @property
    def _may_screen(self) -> bool:
        widths = self.encoder.widths()
        if not self.settings.hidden or widths.sum() <= _LEAST_DROPPED:
            return False
        first = self._proposal(0)  # What one tree splits on often spares the others.
        return (
            _drops_enough(widths, first.split_on)
            and _drops_enough(widths, first.useful)
            and self._has_room(len(first.useful))
        )

    @cached_property
    def _gains_by_blend(self) -> bool:
        """One number gains little, unless its events are so few that a network must stop early."""
        if self.heads.are_labels or len(self.train) < _FEWEST_BLENDED:
            return self.heads.are_labels
        return len(self.heads.families) > 1 or next(self.heads.observed(self.train))[1].is_sparse

    @property
    def _may_add_knots(self) -> bool:
        return self.settings.n_bins is None and bool(self.settings.hidden)

    @property
    def _may_lasso(self) -> bool:
        """A number can show detail that is too fine for a label, and a lasso would prune it."""
        return self.settings.may_lighten and not self.settings.is_glm and self.heads.are_labels

    def _lasso_for_width(self, encoder: Encoder) -> float:
        """With few rows for each column, chance effects add up to much, even without ramps."""
        crowding = _ROWS_A_COLUMN * np.count_nonzero(encoder.widths()) / len(self.train)
        return float(np.clip(crowding - 1, 0, _MOST_FOR_WIDTH)) * self._may_lasso

    @property
    def _may_whiten(self) -> bool:
        """Whitened steps overfit a short table, and would work against constraints on signs."""
        return len(self.train) >= SHORT and not self.train.schema.directions

    @property
    def _layers(self) -> tuple[int, int]:
        """More units pay only where they serve several targets, or more than a few raw outputs."""
        is_simple = len(self.heads.families) == 1 and len(self.members[0].start) <= _FEW
        return _NARROW if is_simple else _WIDE

    @cached_property
    def _values(self) -> dict[int, Values]:
        """Those of the columns that could be codes."""
        if not (self._may_add_knots and self._has_room(self.encoder.n_dense)):
            return {}
        encoder, schema = self.encoder, self.train.schema
        barred = encoder.of_held(schema) | encoder.of_dates(schema) | encoder.of_differences(schema)
        return repeated_values(encoder.numeric, self.train, np.flatnonzero(~barred))

    def _encoder(self, variant: Variant, number: int) -> Encoder:
        encoder = self._proposal(number).screened if variant.screened else self.encoder
        if not variant.ramps:
            encoder = encoder.without_ramps()
        of_tree = variant.steps and self._has_steps(encoder, number)
        if number in self._proposals:  # Otherwise it has neither a tree nor pockets.
            encoder = self._proposals[number].with_steps(encoder, of_tree)
        if variant.contrasts:
            encoder = self._proposal(number).with_contrasts(encoder)
        may_code = variant.ramps and self._values
        return self._proposal(number).with_codes(encoder) if may_code else encoder

    def _recoded(self, sample: Sample, data: Dataset, variant: Variant, encoder: Encoder) -> Sample:
        if variant.screened:
            return sample._replace(inputs=encoder.transform(data.table, np.float32))
        inputs = encoder.derived(sample.inputs, data.table)
        if not variant.ramps:  # A long table is spared a copy.
            labels = inputs.positions[:, len(self.encoder.numeric.ramped) :]
            inputs = inputs._replace(positions=np.ascontiguousarray(labels))
        return sample._replace(inputs=inputs)

    def _has_steps(self, encoder: Encoder, number: int) -> bool:
        n_columns = int(np.count_nonzero(encoder.widths()))
        has_room = len(encoder.numeric.columns) and self._has_room(n_columns)
        return bool(has_room and self._proposal(number).splits_in(encoder))

    def _has_room(self, n_columns: int) -> bool:
        return len(self.train) * (n_columns + 8) <= _MOST_COPIED  # The last are for steps.

    def _proposal(self, number: int) -> Proposal:
        if number not in self._proposals:
            shared = self.encoder, self.train, self.settings.n_bins, self._values
            self._proposals[number] = Proposal(self.members[number], *shared)
        return self._proposals[number]
