"""Members that train anew on all the rows, once the folds have chosen when to stop."""

from dataclasses import replace
from functools import partial

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.check import Check
from skprob._model.heads import Heads
from skprob._model.team import Team
from skprob._network.members import Members
from skprob._network.trainer import Sample
from skprob._network.training import Member, Run
from skprob._network.workers import Workers


def with_their_folds(team: Team, workers: Workers) -> Team:
    """Each member as it would be with its fold among its rows, and widened as that fold asked.

    Pooling wins back only part of what a member loses with its fold.
    """
    pairs = _pairs(team)
    if not (n_steps := _typical_steps(pairs)):
        workers.progress(1)
        return team
    jobs = [partial(_on_all_rows(member, run).rerun, n_steps, run.weights) for member, run in pairs]
    runs = []
    for (member, run), weights in zip(pairs, workers.run(jobs), strict=True):
        member.widen(weights, run.widening)
        runs.append(replace(run, weights=weights))
    return team._replace(runs=runs)


def after_backtests(
    team: Team, heads: Heads, train: Dataset, n_tests: int, workers: Workers
) -> Team:
    """The first member had the most rows, so all take its inputs."""
    pairs = _pairs(team)
    first, latest = _on_all_rows(*pairs[0]), team.runs[0].weights
    n_steps = _typical_steps([(member, run) for member, run in pairs if run.best_step])
    jobs = [
        partial(replace(first, seed=member.seed, weights=member.weights).rerun, n_steps, latest)
        for member, _ in pairs
    ]
    retrained = np.stack(workers.run(jobs))
    # The new members have seen every row, so their spread is held to the backtests' errors.
    rows = np.concatenate([run.rows for run in team.runs[:n_tests]])
    tested = [member.raw(run.weights, member.judges(run)) for member, run in pairs[:n_tests]]
    own = Members(first.net, retrained).raw(first.train.inputs, rows).mean(axis=0)
    raw = np.where(heads.locating(), np.concatenate(tested), own)
    amounts = Check.of(heads, train.take(rows), raw).amounts
    for run, weights in zip(team.runs, retrained, strict=True):
        first.widen(weights, amounts)
        run.weights = weights
    return Team(team.entrants[:1] * len(pairs), team.runs)


def _pairs(team: Team) -> list[tuple[Member, Run]]:
    return [(entrant.member, run) for entrant, run in zip(team.entrants, team.runs, strict=True)]


def _typical_steps(pairs: list[tuple[Member, Run]]) -> int:
    """Those on all the rows that make the median best epoch: luck or drift can spoil any one."""
    if not pairs:
        return 0
    steps_a_row = np.median([run.best_step / len(member.train.rows) for member, run in pairs])
    member = pairs[0][0]
    return min(int(steps_a_row * len(member.train.inputs.dense)), member.schedule.n_steps)


def _on_all_rows(member: Member, run: Run) -> Member:
    whole = Sample.of(member.train.inputs, member.train.objective)
    return replace(member, train=whole, held_out=whole._replace(rows=run.rows))
