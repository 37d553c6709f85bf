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

    def joined(self, other: "Team") -> "Team":
        return Team(self.entrants + other.entrants, self.runs + other.runs)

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
        # One screened scout goes first, and settles the columns for the others.
        first = [variant for variant in offered if variant.screened][:1]
        if first:
            team = team_of(variants, first[0], [0], workers.part(1 / total))
        later = [variant for variant in offered if variant not in first]
        entrants = [variants.entrant(variant, 0) for variant in later]
        scouts = Team.trained(entrants, workers.part(len(later) / total)).joined(team)
        at = min(range(len(offered)), key=scouts.loss)
        best, team = (later + first)[at], Team([scouts.entrants[at]], [scouts.runs[at]])
    others = range(len(team.runs), n_members)
    return best, team.joined(team_of(variants, best, others, workers.part(len(others) / total)))


def team_of(variants: Variants, variant: Variant, numbers: Sequence[int], workers: Workers) -> Team:
    """These members, trained in one variant.

    A tree cannot see a weak column beside strong ones, until a network has taken out their effect.
    So a screened member trains again with the columns that it missed, while its fold gains.
    """
    team = Team.trained([variants.entrant(variant, number) for number in numbers], workers)
    places = list(range(len(numbers)))
    for _ in range(_READMISSIONS if variant.screened else 0):
        tried = {
            at: wider
            for at in places
            if (wider := variants.readmitting(numbers[at], team.entrants[at], team.runs[at]))
        }
        entrants = [wider.entrant(variant, numbers[at]) for at, wider in tried.items()]
        again, places = Team.trained(entrants, workers.part(0)), []
        for new, (at, wider) in enumerate(tried.items()):
            if again.loss(new) < team.loss(at):
                team.entrants[at], team.runs[at] = again.entrants[new], again.runs[new]
                variants.adopt(wider)
                places.append(at)
    return team
