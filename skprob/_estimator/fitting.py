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
from skprob._network.architecture import lay_out
from skprob._network.lbfgs import solve_member
from skprob._network.objective import Objective
from skprob._network.records import Inputs, Network
from skprob._network.trainer import Sample
from skprob._network.training import Member, Task, train_member


class Fit(NamedTuple):
    model: Model
    history: History
    members: list[Member]


def fit_members(
    problem: Problem, outputs: Outputs, progress: Progress, earlier: Model | None = None
) -> Fit:
    """Train the members and, where the bins are open, see whether they do better without ramps.

    Ramps overfit a smooth target. One scout trains without them, and only if it beats the member
    that held out the same rows does a whole rival team follow.
    """
    outputs = deepcopy(outputs)
    tasks = _tasks(problem, outputs, earlier)
    if not problem.may_smooth:
        return _fit_of(problem, outputs, _train(problem, tasks, progress))
    smooth = problem.smoothed()
    first, *others = _tasks(smooth, outputs, None)
    *members, scout = _train(problem, [*tasks, first], part_of(progress, 0.9))
    if scout.criterion < members[0].criterion:
        rivals = [scout, *_train(smooth, others, part_of(progress, 0.1))]
        if sum(m.criterion for m in rivals) < sum(m.criterion for m in members):
            return _fit_of(smooth, outputs, rivals)
    return _fit_of(problem, outputs, members)


def _train(problem: Problem, tasks: list[Task], progress: Progress) -> list[Member]:
    train = solve_member if problem.recipe.exact else train_member
    jobs = [partial(train, task) for task in tasks]
    return run_jobs(jobs, problem.recipe.n_jobs, progress) if jobs else []


def _network(problem: Problem, outputs: Outputs) -> Network:
    recipe = problem.recipe
    return lay_out(problem.encoder, recipe.hidden, recipe.relu, outputs.varies(), recipe.n_members)


def _fit_of(problem: Problem, outputs: Outputs, members: list[Member]) -> Fit:
    sizes = [len(member.rows) for member in members]
    outputs.settle(np.average([member.losses for member in members], axis=0, weights=sizes))
    net, weights = _network(problem, outputs), np.stack([member.weights for member in members])
    model = Model(problem.schema, problem.encoder, net, weights, outputs, problem.fold_seed)
    return Fit(model, _history(problem, model, members), members)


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
            net, problem.plan, *splits[m % len(splits)], whole.rows if problem.retrain else None,
            start, earlier.weights[m] if earlier else None, (recipe.seed, m), recipe.n_members,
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
