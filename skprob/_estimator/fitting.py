"""From a problem and its families to a model: train the members, and pool them."""

import math
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

from skprob._estimator.history import History, mean_curve
from skprob._estimator.model import Model
from skprob._estimator.outputs import Outputs
from skprob._estimator.problem import Problem
from skprob._estimator.workers import Progress, part_of, run_jobs
from skprob._network.architecture import lay_out, scatter_in_voids
from skprob._network.lbfgs import solve_member
from skprob._network.objective import Objective
from skprob._network.records import Inputs, Network
from skprob._network.trainer import Sample
from skprob._network.training import Member, Task, retrain_member, train_member


class Fit(NamedTuple):
    model: Model
    history: History


def fit_members(
    problem: Problem, outputs: Outputs, progress: Progress, earlier: Model | None = None
) -> Fit:
    outputs = deepcopy(outputs)
    if problem.may_smooth:
        problem, members = _with_or_without_ramps(problem, outputs, progress)
    else:
        members = _train(problem, _tasks(problem, outputs, earlier), progress)
    if problem.retrain:
        _retrain(problem, _tasks(problem, outputs, earlier), members, progress)
    sizes = [len(member.rows) for member in members]
    outputs.settle(np.average([member.losses for member in members], axis=0, weights=sizes))
    net, weights = _network(problem, outputs), np.stack([member.weights for member in members])
    rng = np.random.default_rng(problem.recipe.seed)
    scatter_in_voids(problem.encoder, net, problem.inputs, weights, rng)
    model = Model(problem.schema, problem.encoder, net, weights, outputs, problem.fold_seed)
    return Fit(model, _history(problem, model, members))


def _with_or_without_ramps(
    problem: Problem, outputs: Outputs, progress: Progress
) -> tuple[Problem, list[Member]]:
    """Ramps overfit a smooth target, so held-out rows decide whether to keep them.

    One scout trains without them. Only if it beats the member that held out the same rows does a
    whole rival team follow.
    """
    smooth = problem.smoothed()
    first, *others = _tasks(smooth, outputs, None)
    tasks = [*_tasks(problem, outputs, None), first]
    *members, scout = _train(problem, tasks, part_of(progress, 0.9))
    if scout.criterion < members[0].criterion:
        rivals = [scout, *_train(smooth, others, part_of(progress, 0.1))]
        if sum(m.criterion for m in rivals) < sum(m.criterion for m in members):
            return smooth, rivals
    return problem, members


def _retrain(
    problem: Problem, tasks: list[Task], members: list[Member], progress: Progress
) -> None:
    """Train anew on all rows, for the typical best epochs: drift can spoil any one backtest."""
    rows = np.arange(problem.train.table.n_rows, dtype=np.int32)
    steps_a_row = np.divide([m.best_step for m in members], [len(t.train.rows) for t in tasks])
    n_steps = min(int(np.median(steps_a_row) * len(rows)), problem.plan.n_steps)
    amounts = np.median([member.amounts for member in members], axis=0)
    tasks = [task._replace(train=task.train._replace(rows=rows), held_out=None) for task in tasks]
    jobs = [partial(retrain_member, task, n_steps, amounts) for task in tasks if n_steps]
    retrained = run_jobs(jobs, problem.recipe.n_jobs, progress)
    for member, weights in zip(members, retrained, strict=False):
        if np.isfinite(weights).all():
            member.weights = weights


def _train(problem: Problem, tasks: list[Task], progress: Progress) -> list[Member]:
    train = solve_member if problem.recipe.exact else train_member
    jobs = [partial(train, task) for task in tasks]
    return run_jobs(jobs, problem.recipe.n_jobs, progress)


def _network(problem: Problem, outputs: Outputs) -> Network:
    recipe = problem.recipe
    return lay_out(problem.encoder, recipe.hidden, recipe.relu, outputs.varies(), recipe.n_members)


def _tasks(problem: Problem, outputs: Outputs, earlier: Model | None) -> list[Task]:
    recipe, validation, net = problem.recipe, problem.validation, _network(problem, outputs)
    objective = outputs.objective(problem.train, exact=recipe.exact)
    whole, start = sample_of(problem.inputs, objective), outputs.start(objective)
    splits: list[tuple[Sample, Sample | None]] = [
        (whole._replace(rows=fold.train), whole._replace(rows=fold.held_out))
        for fold in problem.folds
    ]
    if validation and recipe.early_stopping:
        inputs = problem.encoder.transform(validation.table, np.float32)
        splits = [(whole, sample_of(inputs, outputs.objective(validation, exact=False)))]
    splits = splits or [(whole, None)]
    return [
        Task(
            net, problem.plan, *splits[m % len(splits)], start,
            earlier.weights[m] if earlier else None, (recipe.seed, m), recipe.n_members,
        )
        for m in range(recipe.n_members)
    ]  # fmt: skip


def sample_of(inputs: Inputs, objective: Objective) -> Sample:
    return Sample(inputs, objective, np.arange(len(inputs.dense), dtype=np.int32))


def _history(problem: Problem, model: Model, members: list[Member]) -> History:
    outputs, train, plan = model.outputs, problem.train, problem.plan
    n_trained = max((len(fold.train) for fold in problem.folds), default=train.table.n_rows)
    steps = np.array(max((member.steps for member in members), key=len), dtype=np.float64)
    epochs = steps if problem.recipe.exact else steps / math.ceil(n_trained / plan.batch_size)
    train_curve = mean_curve([member.train_losses for member in members], len(outputs.families))

    held_out_curve = held_out_nll = None
    if problem.recipe.early_stopping:
        data = problem.validation or train
        curve = mean_curve([member.held_out_losses for member in members], len(outputs.families))
        rows = np.concatenate([member.rows for member in members])
        held_out_curve = outputs.in_units(curve, data, rows)
        shares = [data.weights[member.rows].sum() for member in members]
        losses = np.average([member.losses for member in members], axis=0, weights=shares)
        held_out_nll = float(outputs.in_units(losses, data, rows))
    if problem.validation:
        held_out_nll = model.nll(problem.validation)
    return History(
        epochs,
        outputs.in_units(train_curve, train, slice(None)),
        held_out_curve,
        held_out_nll,
        n_iter=math.ceil(epochs.max(initial=1)),
        diverged=any(member.diverged for member in members),
        cut_off=any(member.cut_off for member in members),
    )
