"""Train the first member in each variant, and the others only in those that do best."""

import numpy as np

from skprob._model.team import Place, Team, set_pockets_apart, team_of
from skprob._model.variants import Variant, Variants
from skprob._network.trainer import error_of
from skprob._network.training import Run
from skprob._network.workers import Workers

# In standard errors. A screen is the best of several on the fold that judges it, so it must lead.
_LEVEL, _SCREEN_LEAD, _FAR_BEHIND = 1.0, 0.5, 3.0


def race(variants: Variants, may_mix: bool, workers: Workers) -> tuple[list[Place], Team]:
    """Each member's variant, of which the first is the best, and the whole team.

    One fold cannot rank variants that are close, and members that differ pool better. So those
    that are level with the best, and have its layers, take turns if they `may_mix`.
    """
    level, n_members, team = variants.offered(), len(variants.members), Team([], [])
    share = len(level) / (len(level) + n_members - 1) if len(level) > 1 else 0
    if share:
        raced, scouts = _scouted(variants, level, workers.part(share))
        best, *rest = sorted(range(len(raced)), key=scouts.loss)
        level = [raced[best]] + [
            raced[at]
            for at in rest
            if may_mix
            and raced[at].deep == raced[best].deep
            and _is_within(scouts.runs[at], scouts.runs[best], _LEVEL)
        ]
        team = scouts.only(best)
    places = [Place(level[m % len(level)], m) for m in range(n_members)]
    team = team.joined(team_of(variants, places[len(team.runs) :], workers.part(1 - share)))
    if may_mix and level[0].screened:
        _unscreen_stragglers(variants, places, team, workers.part(0))
    if may_mix:
        set_pockets_apart(variants, places, team, workers.part(0))
    return places, team


def _scouted(
    variants: Variants, offered: list[Variant], workers: Workers
) -> tuple[list[Variant], Team]:
    """The variants that are worth a run, and the first member in each.

    The plainest goes first, with all the columns and screened, and settles that for the rest. If
    it is then far ahead of the same without ramps, or far behind, that settles the ramps too.
    Contrasts share the run with steps. Where that does not serve, the leader tries them last.
    """
    plain, screened, scouts = offered[0], offered[0]._replace(screened=True), Team([], [])
    workers = workers.part(1 / 3 if screened in offered else 1 / 2)
    if screened in offered:
        pair = team_of(variants, [Place(plain, 0), Place(screened, 0)], workers)
        screens = not _is_within(pair.runs[0], pair.runs[1], _SCREEN_LEAD)
        offered, scouts = variants.shapes(screens), pair.only(screens)

    def scouted(some: list[Variant]) -> Team:
        return Team.trained([variants.entrant(each, 0) for each in some], workers)

    scouts = scouts.joined(scouted(offered[len(scouts.runs) : 2]))
    best = scouts.runs[scouts.best()]
    ramps = {
        each.ramps
        for each, run in zip(offered, scouts.runs, strict=False)
        if _is_within(run, best, _FAR_BEHIND)
    }
    later = [each for each in offered[2:] if each.ramps in ramps]
    later = [variants.contrasted(each) if each.steps else each for each in later]
    raced, scouts = offered[:2] + later, scouts.joined(scouted(later))
    leader = raced[scouts.best()]
    is_tried = any(each.contrasts and each.ramps == leader.ramps for each in raced)
    if not is_tried and (last := variants.contrasted(leader)).contrasts:
        return [*raced, last], scouts.joined(scouted([last]))
    return raced, scouts


def _unscreen_stragglers(
    variants: Variants, places: list[Place], team: Team, workers: Workers
) -> None:
    """Give all the columns to each member that is far behind the first, if it then does better.

    Its trees may have missed columns that tell little until they are all together.
    """
    first = team.runs[0]
    tried = {
        m: Place(variant._replace(screened=False), m)
        for (variant, m), run in zip(places, team.runs, strict=True)
        if run.criterion - first.criterion
        > _FAR_BEHIND * np.hypot(error_of(run.by_row), error_of(first.by_row))
    }
    for m in team.retried({m: variants.entrant(*place) for m, place in tried.items()}, workers):
        places[m] = tried[m]


def _is_within(run: Run, best: Run, n_errors: float) -> bool:
    """Whether it is at most so many standard errors behind, on the rows that judged both."""
    _, own, other = np.intersect1d(run.rows, best.rows, return_indices=True)
    gaps = run.by_row[own] * len(run.rows) - best.by_row[other] * len(best.rows)
    return bool(gaps.sum() <= n_errors * error_of(gaps))
