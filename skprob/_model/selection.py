"""family="auto": a short trial of every family that suits y, then whole fits of the best few."""

from dataclasses import replace
from typing import Any

import pandas as pd

from skprob._data.dataset import Dataset
from skprob._model.contest import Contest, Scores
from skprob._model.family_parameter import AUTO
from skprob._model.faults import ROWS_CHECKED
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.history import History
from skprob._model.model import Model
from skprob._model.team import Place
from skprob._network.workers import Workers
from skprob._typing import Array

_TRIAL_SHARE = 0.25  # of a member's steps
_HEAT = [1, 2]  # members, whose folds had no say in the trial or the race
_ROWS_A_MEMBER = 10_000
# The most mass that a training row may have beyond y's limits. New rows need a margin to stay
# under 1%, and a trial is wider than its whole fit will be.
_STRAY_IN_A_FIT, _STRAY_IN_A_TRIAL = 0.001, 0.01

_Fit = tuple[Model, History]


def select_families(
    fitter: Fitter, families: list[Any], needs_mean: bool, workers: Workers
) -> tuple[Model, History, pd.DataFrame]:
    """The fit with the best family in the place of each AUTO, and the table of scores."""
    target, sides = fitter.train.target, fitter.train.table.sides
    contests = [
        Contest.open(target, j, sides, needs_mean) if each == AUTO else Contest([each])
        for j, each in enumerate(families)
    ]
    for contest in contests if fitter.train.schema.directions else []:
        contest.keep_to_monotone()
    judged, fits = fitter.with_held_out_rows(), {}
    if any(contest.grid for contest in contests):
        # Several columns' winners must meet in one more fit, which takes a finalist's place.
        places = 3 if judged is fitter and len(contests) == 1 else 2
        trial = judged.shortened(_TRIAL_SHARE)
        _hold_round(trial, contests, places, _STRAY_IN_A_TRIAL, workers.part(0.3))
        fits = _hold_round(judged, contests, 1, _STRAY_IN_A_FIT, workers.part(0.5))

    fit = _fit_winners(fitter, contests, fits if judged is fitter else {}, workers.part(0.2))
    tables = {key: c.table() for key, c in zip(target.keys, contests, strict=True) if c.grid}
    if len(contests) > 1 and tables:
        return *fit, pd.concat(tables, names=["output"])
    return *fit, next(
        iter(tables.values()), pd.DataFrame(columns=["nll", "trial_nll", "crps"], dtype=float)
    )


def _hold_round(
    fitter: Fitter, contests: list[Contest], places: int, most_stray: float, workers: Workers
) -> dict[tuple[Any, ...], _Fit]:
    """Fit the entrants, one for each column to a network, and judge each column on its own.

    A race is dear. So each lineup after the first must earn its own in a heat, of two members in
    the variants that the first one gave them.
    """
    n_lineups = max(len(contest.entrants) for contest in contests)
    held_out = [data.thinned(_ROWS_A_MEMBER) for data in fitter.held_out_by_member()]
    fits, share, raced = {}, workers.part(1 / n_lineups), None
    losses = {j: dict[str, list[Array]]() for j, contest in enumerate(contests) if contest.grid}

    def passes_heat(lineup: tuple[Any, ...], raced: list[Place]) -> bool:
        heads = _heads(fitter, contests, lineup)
        model = fitter.part(heads, [raced[m] for m in _HEAT], share.part(0))
        found = _losses(model, [held_out[m] for m in _HEAT], contests)
        for j, known in losses.items():
            heat = {name: [each[m] for m in _HEAT] for name, each in known.items()}
            scores = Scores.of(heat | {lineup[j]: found[j]}, [held_out[m] for m in _HEAT], j)
            if lineup[j] not in known and contests[j].may_overtake(lineup[j], scores):
                return True
        return False

    for number in range(n_lineups):
        lineup = tuple(contest.entrant(number) for contest in contests)
        if raced and len(held_out) >= 2 * len(_HEAT) and not passes_heat(lineup, raced):
            share.progress(1)
            continue
        fits[lineup] = model, history = _inspected_fit(fitter, contests, lineup, most_stray, share)
        raced = raced or history.places
        for j, found in _losses(model, held_out, contests).items():
            losses[j].setdefault(lineup[j], found)
    for j, known in losses.items():
        contests[j].judge(Scores.of(known, held_out, j), places)
    return fits


def _fit_winners(
    fitter: Fitter, contests: list[Contest], fits: dict[tuple[Any, ...], _Fit], workers: Workers
) -> _Fit:
    """The winners' fit, which may be among `fits`. One with a fault makes way for the next."""
    while True:
        lineup = tuple(contest.entrants[0] for contest in contests)
        fit = fits.get(lineup) or _inspected_fit(fitter, contests, lineup, _STRAY_IN_A_FIT, workers)
        replaced = [contest.replace_faulty_winner() for contest in contests]
        if not any(replaced):
            return fit
        workers = workers.part(0)


def _inspected_fit(
    fitter: Fitter, contests: list[Contest], lineup: Any, most_stray: float, workers: Workers
) -> _Fit:
    model, history = fitter.fit(_heads(fitter, contests, lineup), workers)
    data = fitter.train.thinned(ROWS_CHECKED)
    parts = zip(contests, lineup, model.marginals(data.table), data.target.columns, strict=True)
    for contest, name, marginal, y in parts:
        if contest.grid:
            contest.inspect(name, marginal, y, data.weights, most_stray)
    return model, history


def _heads(fitter: Fitter, contests: list[Contest], lineup: Any) -> Heads:
    return Heads.fit(list(map(Contest.family, contests, lineup)), fitter.train)


def _losses(
    model: Model, held_out: list[Dataset], contests: list[Contest]
) -> dict[int, list[Array]]:
    """For each contested column, each member's losses on the rows that it held out."""
    alone = [replace(model, members=model.members.only(m)) for m in range(len(held_out))]
    seen = [(one.marginals(d.table), d.target) for one, d in zip(alone, held_out, strict=True)]
    return {
        j: [contest.grid.losses(marginals[j], target.columns[j]) for marginals, target in seen]
        for j, contest in enumerate(contests)
        if contest.grid
    }
