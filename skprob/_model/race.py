"""Train the first member in each variant, and the others only in those that do best."""

import numpy as np

from skprob._model.team import Place, Team, team_of
from skprob._model.variants import Variant, Variants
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
        offered, scouts = _scouted(variants, offered, workers.part(len(offered) / total))
        best, *rest = sorted(range(len(offered)), key=scouts.loss)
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


def _scouted(
    variants: Variants, offered: list[Variant], workers: Workers
) -> tuple[list[Variant], Team]:
    """The variants that are worth a run, and the first member in each.

    If some are screened, the plainest goes first, with all the columns and without. That settles
    which are kept and, if either run clearly loses, rules out the other variants on its columns.
    """
    first = [offered[0], *[variant for variant in offered if variant.screened][:1]]
    if len(first) == 1:
        return offered, team_of(variants, [Place(v, 0) for v in offered], workers)
    share = len(first) / len(offered)
    pair = team_of(variants, [Place(v, 0) for v in first], workers.part(share))
    best = pair.runs[min(0, 1, key=pair.loss)]
    is_open = [run is best or _is_level(run, best) for run in pair.runs]
    later = [v for v in variants.offered() if v not in first and is_open[v.screened]]
    rest = Team.trained([variants.entrant(v, 0) for v in later], workers.part(1 - share))
    return first + later, pair.joined(rest)


def _is_level(run: Run, best: Run) -> bool:
    """Whether it is within one standard error, on the rows that judged both."""
    _, own, other = np.intersect1d(run.rows, best.rows, return_indices=True)
    gaps = run.by_row[own] * len(run.rows) - best.by_row[other] * len(best.rows)
    return bool(gaps.mean() <= gaps.std() / len(gaps) ** 0.5)
