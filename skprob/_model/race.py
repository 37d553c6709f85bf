"""Train the first member in each variant, and the others only in those that do best."""

import numpy as np

from skprob._model.team import Place, Team, team_of
from skprob._model.variants import Variants
from skprob._network.training import Run
from skprob._network.workers import Workers


def race(variants: Variants, may_mix: bool, workers: Workers) -> tuple[list[Place], Team]:
    """Each member's variant, of which the first is the best, and the whole team.

    One fold cannot rank variants that are close, and members that differ pool better. So those
    that are level with the best, and have its layers, take turns if they `may_mix`.
    """
    offered, n_members = variants.offered(), len(variants.members)
    total, level, team = len(offered) + n_members - 1, offered, Team([], [])
    if len(offered) > 1:
        # One screened scout goes first, and settles the columns for the others.
        first = [variant for variant in offered if variant.screened][:1]
        team = team_of(variants, [Place(v, 0) for v in first], workers.part(len(first) / total))
        later = [variant for variant in offered if variant not in first]
        entrants = [variants.entrant(variant, 0) for variant in later]
        scouts = Team.trained(entrants, workers.part(len(later) / total)).joined(team)
        offered, (best, *rest) = later + first, sorted(range(len(offered)), key=scouts.loss)
        level = [offered[best]] + [
            offered[at]
            for at in rest
            if may_mix
            and offered[at].deep == offered[best].deep
            and _is_level(scouts.runs[at], scouts.runs[best])
        ]
        team = Team([scouts.entrants[best]], [scouts.runs[best]])
    places = [Place(level[m % len(level)], m) for m in range(n_members)]
    others = places[len(team.runs) :]
    return places, team.joined(team_of(variants, others, workers.part(len(others) / total)))


def _is_level(run: Run, best: Run) -> bool:
    """Whether it is within one standard error, on the rows that judged both."""
    _, own, other = np.intersect1d(run.rows, best.rows, return_indices=True)
    gaps = run.by_row[own] * len(run.rows) - best.by_row[other] * len(best.rows)
    return bool(gaps.mean() <= gaps.std() / len(gaps) ** 0.5)
