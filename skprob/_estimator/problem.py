"""What a fit works on before any family is chosen: encoded rows, folds and a plan."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from skprob._estimator.dataset import Dataset, Given
from skprob._estimator.folds import Fold, given_folds, is_partition, shuffled_folds
from skprob._estimator.model import Model
from skprob._estimator.recipe import Recipe
from skprob._estimator.schema import Schema
from skprob._network.encoding import Encoder
from skprob._network.records import Inputs
from skprob._network.training import Plan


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
    may_smooth: bool  # whether held-out rows may decide against the ramps

    @classmethod
    def of(
        cls, recipe: Recipe, schema: Schema, given: Given, train: Dataset,
        validation: Dataset | None, stratified: bool, earlier: Model | None,
    ) -> "Problem":  # fmt: skip
        n_rows, fold_seed = train.table.n_rows, earlier.fold_seed if earlier else recipe.seed
        folds, retrain = list[Fold](), False
        if recipe.early_stopping and not validation:
            folds, retrain = _folds(recipe, given, stratified, fold_seed)
        plan = recipe.plan(n_rows, max((len(fold.train) for fold in folds), default=n_rows))
        encoder = earlier.encoder if earlier else new_encoder(recipe, train)
        inputs = encoder.transform(train.table, np.float64 if recipe.exact else np.float32)
        is_open = recipe.n_bins is None and recipe.early_stopping and not earlier
        return cls(
            recipe, schema, encoder, given, train, inputs, validation,
            folds, retrain, fold_seed, plan, is_open and bool(encoder.numeric.ramped),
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
        """One member, with a share of the steps and no choice of bins."""
        plan = replace(self.plan, n_steps=math.ceil(share * self.plan.n_steps))
        return replace(self, recipe=replace(self.recipe, n_members=1), plan=plan, may_smooth=False)

    def smoothed(self) -> "Problem":
        """The same without ramps."""
        positions = self.inputs.positions[:, len(self.encoder.numeric.ramped) :]
        inputs = self.inputs._replace(positions=positions.copy())
        return replace(self, encoder=self.encoder.without_ramps(), inputs=inputs, may_smooth=False)


def new_encoder(recipe: Recipe, train: Dataset) -> Encoder:
    return Encoder.fit(train.table, recipe.n_bins, soften=recipe.n_bins != 0, exact=recipe.exact)


def _folds(recipe: Recipe, given: Given, stratified: bool, seed: int) -> tuple[list[Fold], bool]:
    """The members' folds, and whether members then retrain on all rows."""
    y = given.target.columns[0]
    if recipe.cv is None or isinstance(recipe.cv, int | np.integer):
        strata = pd.factorize(y)[0] if stratified else None
        n_folds, rng = int(recipe.cv or max(5, recipe.n_members)), np.random.default_rng(seed)
        return shuffled_folds(len(y), n_folds, recipe.n_members, strata, given.groups, rng), False
    folds = given_folds(recipe.cv, y, given.groups, given.kept)
    return folds, not is_partition(folds, len(y))
