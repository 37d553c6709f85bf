"""Choose a variant by training the first member of each, and the others only of the winner."""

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


class Team(NamedTuple):
    entrants: list[Entrant]
    runs: list[Run]

    @classmethod
    def trained(cls, entrants: list[Entrant], workers: Workers) -> "Team":
        return cls(entrants, Members.train([entrant.member for entrant in entrants], workers))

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
        scouts = [variants.entrant(variant, 0) for variant in offered]
        runs = Team.trained(scouts, workers.part(len(offered) / total)).runs
        winner = np.argmin(np.nan_to_num([run.criterion for run in runs], nan=np.inf))
        best, team = offered[winner], Team([scouts[winner]], [runs[winner]])
    others = [variants.entrant(best, m) for m in range(len(team.runs), n_members)]
    rest = Team.trained(others, workers.part(len(others) / total))
    return best, Team(team.entrants + rest.entrants, team.runs + rest.runs)
