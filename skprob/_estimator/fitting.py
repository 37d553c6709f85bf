"""From rows and families to a model: encode, split, train the members, pool."""

import math
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from skprob._estimator.dataset import Dataset, Given
from skprob._estimator.folds import Fold, given_folds, is_partition, shuffled_folds
from skprob._estimator.history import History, mean_curve
from skprob._estimator.model import Model
from skprob._estimator.outputs import Outputs
from skprob._estimator.recipe import Recipe
from skprob._estimator.schema import Schema
from skprob._estimator.workers import Progress, run_jobs
from skprob._network.architecture import lay_out
from skprob._network.encoding import Encoder
from skprob._network.lbfgs import solve_member
from skprob._network.objective import Objective
from skprob._network.records import Inputs, Network
from skprob._network.trainer import Sample
from skprob._network.training import Member, Plan, Task, train_member


@dataclass(frozen=True)
class Problem:
    """The encoded rows and their folds, which are the same whatever the families."""

    recipe: Recipe
    schema: Schema
    encoder: Encoder
    given: Given
    train: Dataset
    inputs: Inputs
    validation: Dataset | None
    folds: list[Fold]  # none, if every member trains on all rows
    retrain: bool
    fold_seed: int
    plan: Plan

    @classmethod
    def of(
        cls, recipe: Recipe, schema: Schema, given: Given, train: Dataset,
        validation: Dataset | None, stratified: bool, earlier: Model | None,
    ) -> "Problem":  # fmt: skip
        n_rows, fold_seed = train.table.n_rows, earlier.fold_seed if earlier else recipe.seed
        folds, retrain = [], False
        if recipe.early_stopping and not validation:
            folds, retrain = _folds(recipe, given, stratified, fold_seed)
        plan = recipe.plan(n_rows, max((len(fold.train) for fold in folds), default=n_rows))
        encoder = earlier.encoder if earlier else new_encoder(recipe, train)
        inputs = encoder.transform(train.table, np.float64 if recipe.exact else np.float32)
        return cls(
            recipe, schema, encoder, given, train, inputs, validation,
            folds, retrain, fold_seed, plan,
        )  # fmt: skip

    def with_held_out_rows(self) -> "Problem":
        """This problem, or the nearest one in which every member has rows that it never sees."""
        if self.validation or self.folds:
            return replace(self, retrain=False) if self.retrain else self
        fold = _folds(self.recipe, self.given, False, self.fold_seed)[0][0]
        train, validation = self.train.take(fold.train), self.train.take(fold.held_out)
        inputs = self.encoder.transform(train.table, self.inputs.dense.dtype.type)
        plan = self.recipe.plan(len(self.train.weights), len(fold.train))
        return replace(self, train=train, inputs=inputs, validation=validation, plan=plan)

    def held_out_by_member(self) -> list[Dataset]:
        return [
            self.validation or self.train.take(self.folds[m % len(self.folds)].held_out)
            for m in range(self.recipe.n_members)
        ]

    def shortened(self, share: float) -> "Problem":
        """One member, with a share of the steps."""
        plan = replace(self.plan, n_steps=math.ceil(share * self.plan.n_steps))
        return replace(self, recipe=replace(self.recipe, n_members=1), plan=plan)


class Fit(NamedTuple):
    model: Model
    history: History
    members: list[Member]


def new_encoder(recipe: Recipe, train: Dataset) -> Encoder:
    return Encoder.fit(train.table, recipe.n_bins, soften=recipe.n_bins != 0, exact=recipe.exact)


def fit_members(
    problem: Problem, outputs: Outputs, progress: Progress, earlier: Model | None = None
) -> Fit:
    recipe, outputs = problem.recipe, deepcopy(outputs)
    net = lay_out(problem.encoder, recipe.hidden, recipe.relu, outputs.varies(), recipe.n_members)
    train = solve_member if recipe.exact else train_member
    jobs = [partial(train, task) for task in _tasks(problem, outputs, net, earlier)]
    members = run_jobs(jobs, recipe.n_jobs, progress)
    sizes = [len(member.rows) for member in members]
    outputs.settle(np.average([member.losses for member in members], axis=0, weights=sizes))
    weights = np.stack([member.weights for member in members])
    model = Model(problem.schema, problem.encoder, net, weights, outputs, problem.fold_seed)
    return Fit(model, _history(problem, model, members), members)


def _folds(recipe: Recipe, given: Given, stratified: bool, seed: int) -> tuple[list[Fold], bool]:
    """The members' folds, and whether members then retrain on all rows."""
    y = given.target.columns[0]
    if recipe.cv is None or isinstance(recipe.cv, int | np.integer):
        strata = pd.factorize(y)[0] if stratified else None
        n_folds, rng = recipe.cv or max(5, recipe.n_members), np.random.default_rng(seed)
        return shuffled_folds(len(y), n_folds, recipe.n_members, strata, given.groups, rng), False
    folds = given_folds(recipe.cv, y, given.groups, given.kept)
    return folds, not is_partition(folds, len(y))


def _tasks(problem: Problem, outputs: Outputs, net: Network, earlier: Model | None) -> list[Task]:
    recipe, validation = problem.recipe, problem.validation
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
