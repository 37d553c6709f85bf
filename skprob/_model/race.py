"""Choose a variant by training the first member of each, and the others only of the winner."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skprob._data.table import Table
from skprob._encoding.encoder import Encoder
from skprob._encoding.merging import merged, rewritten
from skprob._model.variants import Entrant, Variant, Variants
from skprob._network.layout import lay_out
from skprob._network.members import Members
from skprob._network.training import Run
from skprob._network.workers import Workers

_READMISSIONS = 3


class Team(NamedTuple):
    entrants: list[Entrant]
    runs: list[Run]

    @classmethod
    def trained(cls, entrants: list[Entrant], workers: Workers) -> "Team":
        return cls(entrants, Members.train([entrant.member for entrant in entrants], workers))

    def loss(self, at: int) -> float:
        """That of one member on its fold."""
        return float(np.nan_to_num(self.runs[at].criterion, nan=np.inf))

    def united(self, whole: Encoder, table: Table) -> tuple[Encoder, Members]:
        """One encoder, made from the `whole` one, and the members as they are for it."""
        net, encoders = self.entrants[0].member.net, [each.encoder for each in self.entrants]
        is_plain = all(each is whole for each in encoders)
        encoder = whole if is_plain else merged(whole, encoders, table)
        common = lay_out(encoder, tuple(net.widths[:-1]), net.activation, net.varies, len(encoders))
        weights = [run.weights for run in self.runs]
        for m, own in enumerate([] if is_plain else encoders):
            later, first = np.split(weights[m], net.matrix_at[:1])
            matrix, shift = rewritten(first.reshape(-1, net.widths[0]), own, encoder)
            weights[m] = np.concatenate([later, matrix.ravel()], dtype=later.dtype)
            weights[m][: len(shift)] += shift
        return encoder, Members(common, np.stack(weights))


def race(variants: Variants, workers: Workers) -> tuple[Variant, Team]:
    """The best variant, and its whole team."""
    offered, n_members = variants.offered(), len(variants.members)
    total, best, team = len(offered) + n_members - 1, offered[0], Team([], [])
    if len(offered) > 1:
        entrants = [variants.entrant(variant, 0) for variant in offered]
        scouts = Team.trained(entrants, workers.part(len(offered) / total))
        if screened := [at for at, variant in enumerate(offered) if variant.screened]:
            at = min(screened, key=scouts.loss)
            _readmit(variants, offered[at], scouts, {at: 0}, workers)
        at = min(range(len(offered)), key=scouts.loss)
        best, team = offered[at], Team([scouts.entrants[at]], [scouts.runs[at]])
    others = range(len(team.runs), n_members)
    rest = team_of(variants, best, others, workers.part(len(others) / total))
    return best, Team(team.entrants + rest.entrants, team.runs + rest.runs)


def team_of(variants: Variants, variant: Variant, numbers: Sequence[int], workers: Workers) -> Team:
    """These members, trained in one variant."""
    team = Team.trained([variants.entrant(variant, number) for number in numbers], workers)
    if variant.screened:
        _readmit(variants, variant, team, dict(enumerate(numbers)), workers)
    return team


def _readmit(
    variants: Variants, variant: Variant, team: Team, numbers: dict[int, int], workers: Workers
) -> None:
    """Train screened members again with the columns that they missed, while their folds gain.

    A tree cannot see a weak column beside strong ones, until a network has taken out their effect.
    `numbers` has the members by their places in the team, which is changed.
    """
    places = list(numbers)
    for _ in range(_READMISSIONS):
        tried = [
            at for at in places if variants.readmits(numbers[at], team.entrants[at], team.runs[at])
        ]
        entrants = [variants.entrant(variant, numbers[at]) for at in tried]
        again, places = Team.trained(entrants, workers.part(0)), []
        for new, at in enumerate(tried):
            if again.loss(new) < team.loss(at):
                team.entrants[at], team.runs[at] = again.entrants[new], again.runs[new]
                places.append(at)
