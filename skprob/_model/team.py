"""Members that have been trained, each on inputs of its own, and how they become one model's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._encoding.merging import merged, rewritten
from skprob._model.variants import Entrant, Variant, Variants
from skprob._network.bypass import with_bypass
from skprob._network.layout import lay_out
from skprob._network.members import Members
from skprob._network.training import Run
from skprob._network.workers import Workers
from skprob._typing import Array

_REVISIONS, _SCANNED = 3, 2


class Place(NamedTuple):
    """A member's variant and its number."""

    variant: Variant
    number: int


class Team(NamedTuple):
    entrants: list[Entrant]
    runs: list[Run]
    blend: "Blend | None" = None

    @classmethod
    def trained(cls, entrants: list[Entrant], workers: Workers) -> "Team":
        return cls(entrants, Members.train([entrant.member for entrant in entrants], workers))

    def only(self, at: int) -> "Team":
        return Team([self.entrants[at]], [self.runs[at]])

    def joined(self, other: "Team") -> "Team":
        return Team(self.entrants + other.entrants, self.runs + other.runs)

    def loss(self, at: int) -> float:
        """That of one member on its fold."""
        return float(np.nan_to_num(self.runs[at].criterion, nan=np.inf))

    def best(self) -> int:
        return min(range(len(self.runs)), key=self.loss)

    def retried(self, others: dict[int, Entrant], workers: Workers) -> list[int]:
        """Train others for some places, and let in those that do better. Returns their places."""
        again, gaining = Team.trained(list(others.values()), workers), []
        for new, at in enumerate(others):
            if again.loss(new) < self.loss(at):
                self.entrants[at], self.runs[at] = again.entrants[new], again.runs[new]
                gaining.append(at)
        return gaining

    def united(self, whole: Encoder, table: Table) -> tuple[Encoder, Members]:
        """One encoder, made from the `whole` one, and the members as they are for it."""
        everyone = self.joined(self.blend.additive) if self.blend else self
        encoders = [each.encoder for each in everyone.entrants]
        is_plain = all(each is whole for each in encoders)
        encoder = whole if is_plain else merged(whole, encoders, table)
        members = self._members(encoder)
        if self.blend:
            additive, share = self.blend
            members = with_bypass(encoder, members, additive._members(encoder), share)
        return encoder, members

    def _members(self, encoder: Encoder) -> Members:
        net, weights = self.entrants[0].member.net, [run.weights for run in self.runs]
        common = lay_out(encoder, tuple(net.widths[:-1]), net.activation, net.varies, len(weights))
        for m, (_, own) in enumerate(self.entrants):
            if own is not encoder:
                later, first = np.split(weights[m], net.matrix_at[:1])
                matrix, shift = rewritten(first.reshape(-1, net.widths[0]), own, encoder)
                weights[m] = np.concatenate([later, matrix.ravel()], dtype=later.dtype)
                weights[m][: len(shift)] += shift
        return Members(common, np.stack(weights))


class Blend(NamedTuple):
    """An additive model for each member, and its share in that member's raw outputs."""

    additive: Team
    share: Array  # (k,)


def team_of(variants: Variants, places: Sequence[Place], workers: Workers) -> Team:
    """These members, each trained in its variant.

    Trees miss weak columns beside strong ones, and let some useless ones through. So a screened
    member trains again on the columns that its last run suggests, for as long as its fold gains.
    """
    team = Team.trained([variants.entrant(*place) for place in places], workers)
    gaining = [at for at, place in enumerate(places) if place.variant.screened]
    for _ in range(_REVISIONS):
        tried = {
            at: revised
            for at in gaining
            if (revised := variants.revised(places[at].number, team.entrants[at], team.runs[at]))
        }
        gaining = _adopted(variants, tried, places, team, workers.part(0))
    return team


def set_pockets_apart(
    variants: Variants, places: Sequence[Place], team: Team, workers: Workers
) -> None:
    """Train again each member whose errors have pockets, with steps around those.

    Most tables have none, so two members decide whether to go on. One alone may have had a tree
    that found them by luck, and won the race by that.
    """
    tried = {}
    for at, place in enumerate(places):
        if revised := variants.with_pockets(*place, team.entrants[at], team.runs[at]):
            tried[at] = revised
        elif at + 1 == _SCANNED and not tried:
            return
    _adopted(variants, tried, places, team, workers)


def _adopted(
    variants: Variants, tried: dict[int, Variants], places: Sequence[Place], team: Team,
    workers: Workers,
) -> list[int]:  # fmt: skip
    """Try revisions for some places, and keep those whose folds gain. Returns their places."""
    others = {at: revised.entrant(*places[at]) for at, revised in tried.items()}
    for at in (gaining := team.retried(others, workers)):
        variants.adopt(tried[at])
    return gaining
