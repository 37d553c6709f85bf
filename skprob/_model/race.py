"""Choose a variant by training one member of each, and more only of those that may yet win."""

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

_PLACES = 2, 1  # for the variants that go on after each round
_ERRORS = 1.0  # standard errors behind the leader, beyond which a variant drops out


class Team(NamedTuple):
    entrants: list[Entrant]
    runs: list[Run]

    @property
    def criterion(self) -> float:
        return sum(run.criterion for run in self.runs)

    def is_close_to(self, leader: "Team") -> bool:
        """On the rows that both held out."""
        pairs = zip(self.runs, leader.runs, strict=True)
        gaps = np.concatenate([own.by_row - other.by_row for own, other in pairs])
        return bool(self.criterion - leader.criterion <= _ERRORS * gaps.std() * len(gaps) ** 0.5)

    def united(self, whole: Encoder, table: Table) -> tuple[Encoder, Members]:
        """One encoder, made from the `whole` one, and the members as they are for it."""
        net, encoders = self.entrants[0].member.net, [each.encoder for each in self.entrants]
        encoder = whole
        if any(each is not whole for each in encoders):
            encoder = merged(whole, encoders, table)
        common = lay_out(encoder, tuple(net.widths[:-1]), net.activation, net.varies, len(encoders))
        weights = [run.weights for run in self.runs]
        for m, own in enumerate(encoders if encoder is not whole else []):
            later, first = np.split(weights[m], net.matrix_at[:1])
            matrix, shift = rewritten(first.reshape(-1, net.widths[0]), own, encoder)
            weights[m] = np.concatenate([later, matrix.ravel()], dtype=later.dtype)
            weights[m][: len(shift)] += shift
        return encoder, Members(common, np.stack(weights))


def race(variants: Variants, workers: Workers) -> Team:
    """The whole team of the best variant."""
    teams = {variant: Team([], []) for variant in variants.offered()}
    n_members, done = len(variants.members), 0
    while done < n_members:
        numbers = range(done, n_members if len(teams) == 1 else done + 1)
        entries: list[tuple[Variant, int]] = [(v, number) for v in teams for number in numbers]
        entrants = [variants.entrant(*entry) for entry in entries]
        members = [entrant.member for entrant in entrants]
        runs = Members.train(members, workers.part(len(numbers) / n_members))
        for (variant, _), entrant, run in zip(entries, entrants, runs, strict=True):
            teams[variant].entrants.append(entrant)
            teams[variant].runs.append(run)
        first, *others = sorted(teams, key=lambda variant: teams[variant].criterion)
        close = [variant for variant in others if teams[variant].is_close_to(teams[first])]
        going_on = [first, *close][: _PLACES[done] if close else 1]
        teams, done = {variant: teams[variant] for variant in going_on}, numbers.stop
    return next(iter(teams.values()))
