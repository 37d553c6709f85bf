"""A fit: encode the rows, deal the folds, train the members, and make a model of them."""

import math
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skprob._data.dataset import Dataset
from skprob._encoding.encoder import Encoder, Inputs
from skprob._model.blending import blended
from skprob._model.folds import Fold, folds_for, is_partition
from skprob._model.heads import Heads
from skprob._model.history import FEW_ROWS, History, mean_curve
from skprob._model.model import Model
from skprob._model.monotone import with_voids_bridged
from skprob._model.months import without_idle_months
from skprob._model.new_codes import with_known_codes
from skprob._model.race import race
from skprob._model.residuals import held_out_raw
from skprob._model.retraining import after_backtests, with_their_folds
from skprob._model.settings import Settings
from skprob._model.team import Place, Team, set_pockets_apart, team_of
from skprob._model.variants import SHORT, Entrant, Variants, network_for
from skprob._network.layout import scatter_in_voids
from skprob._network.members import Members
from skprob._network.schedule import Schedule
from skprob._network.trainer import Sample, rows_a_check
from skprob._network.training import Member, Run
from skprob._network.workers import Workers
from skprob._typing import Array

_BACKTESTS = 2  # The latest are the most like the future: the earliest had few rows to learn from.
_MOST_REFITTED = 100_000  # rows
_PRIOR, _ROWS_FOR_NOISE = 10, 5_000  # The first is each weight's precision, for L-BFGS.


@dataclass(frozen=True)
class Fitter:
    """Encoded rows and their folds. No family enters them, so "auto" shares them between trials."""

    settings: Settings
    train: Dataset
    validation: Dataset | None
    earlier: Model | None  # to go on from
    encoder: Encoder
    inputs: Inputs
    folds: list[Fold]  # none, if every member trains on all rows
    fold_seed: int
    schedule: Schedule
    retrains: bool  # whether the folds only choose when to stop
    races: bool  # whether held-out rows choose among variants of the recipe
    may_link: bool  # whether the families may change their links, which takes a whole fit to learn

    @classmethod
    def of(
        cls, settings: Settings, train: Dataset, validation: Dataset | None,
        earlier: Model | None, stratified: bool,
    ) -> "Fitter":  # fmt: skip
        folds, fold_seed = list[Fold](), earlier.fold_seed if earlier else settings.seed
        if settings.early_stopping and not validation:
            folds = folds_for(train, settings, stratified, fold_seed)
        n_trained = max((len(fold.train) for fold in folds), default=len(train))
        schedule = settings.schedule(len(train), n_trained)
        encoder = earlier.encoder if earlier else settings.encoder(without_idle_months(train))
        encoder = with_voids_bridged(encoder, train.schema)
        for data in filter(None, [train if earlier else None, validation]):
            encoder.warn_if_unfamiliar(data.table)
        dtype = np.float64 if settings.solver == "lbfgs" else np.float32
        retrains = bool(folds) and not (settings.deals_folds or is_partition(folds, len(train)))
        settings = settings.cautious() if retrains or len(train) < FEW_ROWS else settings
        is_thorough = settings.early_stopping and not (settings.max_iter or settings.is_slow)
        return cls(
            settings, train, validation, earlier, encoder, encoder.transform(train.table, dtype),
            folds, fold_seed, schedule, retrains,
            races=settings.early_stopping and not earlier, may_link=not earlier or is_thorough,
        )  # fmt: skip

    @property
    def dtype(self) -> type:
        """That in which the members train."""
        return self.inputs.dense.dtype.type

    @property
    def may_block(self) -> bool:
        """Whether the folds are open, so that more members may hold out blocks of time."""
        return bool(self.folds) and self.settings.deals_folds

    @cached_property
    def n_judges(self) -> int:
        """How many different rows decide when the members stop, and how wide they are."""
        if not self.folds:
            return len(self.validation or ()) * self.settings.early_stopping
        folds = self.folds[: self.settings.n_members][: _BACKTESTS if self.retrains else None]
        held_out = np.concatenate([fold.held_out for fold in folds])
        return int(np.count_nonzero(np.bincount(held_out)))

    def fit(self, heads: Heads, workers: Workers) -> tuple[Model, History]:
        heads, places = self.linked(heads), None
        share = 0.35 * (refits := self._refits(heads))
        if self.races:
            variants = self._variants(heads)  # Backtests must be of the variant that is retrained.
            places, team = race(variants, not self.retrains, workers.part(0.9 - share))
            team = blended(variants, places, team, workers.part(0.1))
        else:
            team = Team.trained([Entrant(m, self.encoder) for m in self._members(heads)], workers)
        if self.retrains:
            n_tests = min(_BACKTESTS, len(self.folds))
            team = after_backtests(team, heads, self.train, n_tests, workers.part(0))
        model = self._model(heads, team)
        history = self._history(model, team.runs)._replace(places=places)
        if refits:
            team = with_their_folds(team, workers.part(share))
            model = replace(self._model(heads, team), tested=model.members)
        return model, history

    def part(self, heads: Heads, places: list[Place], workers: Workers) -> Model:
        """Only these members of a fit, in variants that are taken as given."""
        variants = self._variants(heads := self.linked(heads))
        team = team_of(variants, places, workers)
        set_pockets_apart(variants, places, team, workers.part(0))
        return self._model(heads, team)

    def untrained(self, heads: Heads) -> Model:
        members, rng = self._members(heads), np.random.default_rng(self.settings.seed)
        first = Members(members[0].net, np.stack([m.first_weights(rng) for m in members]))
        return Model(self.train.schema, self.encoder, first, heads, self.fold_seed)

    def with_held_out_rows(self) -> "Fitter":
        """This fitter, or the nearest one in which every member has rows that it never sees."""
        if self.validation or self.folds:
            return replace(self, retrains=False) if self.retrains else self
        fold = folds_for(self.train, self.settings, False, self.fold_seed)[0]
        train, validation = self.train.take(fold.train), self.train.take(fold.held_out)
        inputs = self.encoder.transform(train.table, self.dtype)
        schedule = self.settings.schedule(len(self.train), len(train))
        return replace(self, train=train, inputs=inputs, validation=validation, schedule=schedule)

    def with_folds(self, folds: list[Fold], n_members: int) -> "Fitter":
        """A fresh start, with members that hold out these blocks of rows."""
        settings, folds = replace(self.settings.cautious(), n_members=n_members), folds[:n_members]
        return replace(self, settings=settings, folds=folds, earlier=None, may_link=False)

    def alone_on(self, rows: Array) -> "Fitter":
        """A fresh start, with one member that has only these rows."""
        train = self.train.take(rows)
        inputs = self.encoder.transform(train.table, self.dtype)
        return replace(
            self, settings=replace(self.settings, n_members=1), train=train, inputs=inputs,
            validation=None, earlier=None, may_link=False,
        )  # fmt: skip

    def some_rows(self, model: Model) -> Array:
        """In order: all the training rows or, of a long table, a random sample."""
        n, most = len(self.train), rows_a_check(model.members.net)
        rows = np.random.default_rng(0).choice(n, most, replace=False) if n > most else range(n)
        return np.sort(rows).astype(np.int32)

    def raw(self, model: Model, rows: Array) -> Array:
        """The raw outputs (members, rows, k) of a model that this fitter made."""
        if model.encoder is self.encoder:
            return model.members.raw(self.inputs, rows)
        return model.members.raw(model.encoder.transform(self.train.table.take(rows), self.dtype))

    def unseen(self, model: Model, rows: Array, raw: Array) -> tuple[Dataset, Array]:
        """Held-out rows, and the raw outputs of members that never saw them: all, or one a row.

        `raw` is the tested members' on the training `rows`.
        """
        if not self.validation:
            rows, own = held_out_raw(self.folds, rows, raw)
            return self.train.take(rows), own[None]
        data = self.validation.thinned(len(rows))
        return data, model.members.raw(model.encoder.transform(data.table, self.dtype))

    def held_out_by_member(self) -> list[Dataset]:
        return [
            self.validation or self.train.take(self.folds[m % len(self.folds)].held_out)
            for m in range(self.settings.n_members)
        ]

    def shortened(self, share: float) -> "Fitter":
        """One member, with a share of the steps, few checks and no choice of a variant."""
        schedule = self.schedule.shortened(share)
        settings = replace(self.settings, n_members=1)
        return replace(self, settings=settings, schedule=schedule, races=False)

    def _refits(self, heads: Heads) -> bool:
        """Whether members end on all the rows, which the user's own folds or layers rule out.

        A short table gains more from members that differ, and a very long one lacks steps, not
        rows. Numbers gain too little for the time.
        """
        is_open = self.races and self.settings.may_deepen and self.settings.cv is None
        suits = heads.are_labels and len(self.train) <= _MOST_REFITTED
        return bool(is_open and self.folds and suits and self.train.n_independent >= SHORT)

    def linked(self, heads: Heads) -> Heads:
        """A copy, whose families may have changed their links to reach all of y."""
        heads = deepcopy(heads)
        if self.settings.hidden and self.may_link:
            for family, seen in heads.observed(self.train):
                family._reach(seen.values)
        return heads

    def _variants(self, heads: Heads) -> Variants:
        data = self.train, self.validation
        return Variants(self.settings, self.encoder, *data, heads, self._members(heads))

    def _members(self, heads: Heads) -> list[Member]:
        settings, net = self.settings, network_for(self.settings, self.encoder, self.train, heads)
        objective = heads.objective(self.train, settings.solver)
        whole, start = Sample.of(self.inputs, objective), heads.start(objective, self.train)
        splits: list[tuple[Sample, Sample | None]] = [
            (whole._replace(rows=fold.train), whole._replace(rows=fold.held_out))
            for fold in self.folds
        ]
        if self.validation and settings.early_stopping:
            inputs = self.encoder.transform(self.validation.table, np.float32)
            splits = [(whole, Sample.of(inputs, heads.objective(self.validation, "adam")))]
        splits = splits or [(whole, None)]
        schedule = self._penalised(heads, whole, start)
        earlier = self.earlier.as_tested() if self.earlier and self.folds else self.earlier
        return [
            Member(
                net, schedule, *splits[m % len(splits)], start,
                earlier.members.weights[m] if earlier else None,
                (settings.seed, m), settings.n_members,
            )
            for m in range(settings.n_members)
        ]  # fmt: skip

    def _penalised(self, heads: Heads, whole: Sample, start: Array) -> Schedule:
        """For L-BFGS, alpha="auto" weakens as rows are added, or it would swamp rare events.

        It grows with the variance of a row's gradient, as of overdispersed counts. It stays strong
        where a spread could shrink onto single rows, and in a GLM.
        """
        settings, objective = self.settings, whole.objective
        is_open = settings.solver == "lbfgs" and settings.may_lighten and not settings.is_glm
        if not is_open or heads.spread_varies:
            return self.schedule
        y = objective.loss.y[whole.thinned(_ROWS_FOR_NOISE).rows]
        noise = objective.score(np.tile(start, (len(y), 1)), y)[1].var(axis=0).max()
        alpha = min(settings.alpha, _PRIOR * max(noise, 1) / len(self.train))
        return replace(self.schedule, alpha=alpha)

    def _model(self, heads: Heads, team: Team) -> Model:
        runs = team.runs
        sizes = [len(run.rows) for run in runs]
        data = (self.validation if self.settings.early_stopping else None) or self.train
        means = [(run.losses, heads.presence(data, run.rows)) for run in runs]
        losses, shares = np.average(means, axis=0, weights=sizes)
        heads.settle(losses / np.where(shares, shares, np.nan))
        encoder, members = team.united(self.encoder, self.train.table)
        rng = np.random.default_rng(self.settings.seed)
        scatter_in_voids(encoder, members.net, self.inputs, members.weights, rng)
        model = Model(self.train.schema, encoder, members, heads, self.fold_seed)
        return with_known_codes(model, team, self.train.table, self.dtype)

    def _history(self, model: Model, runs: list[Run]) -> History:
        heads, n_heads = model.heads, len(model.heads.families)
        epochs = np.array(max((run.steps for run in runs), key=len), dtype=np.float64)
        if self.settings.solver == "adam":
            epochs /= math.ceil(self.schedule.steps_an_epoch)
        train_curve = mean_curve([run.train_losses for run in runs], n_heads)

        held_out_curve = held_out_nll = None
        if self.settings.early_stopping:
            data, rows = self.validation or self.train, np.concatenate([run.rows for run in runs])
            curve = mean_curve([run.held_out_losses for run in runs], n_heads)
            held_out_curve = heads.in_units(curve, data, rows)
            shares = [data.weights[run.rows].sum() for run in runs]
            losses = np.average([run.losses for run in runs], axis=0, weights=shares)
            held_out_nll = float(heads.in_units(losses, data, rows))
        return History(
            epochs,
            heads.in_units(train_curve, self.train, slice(None)),
            held_out_curve,
            held_out_nll,
            n_iter=math.ceil(epochs.max(initial=1)),
            diverged=any(run.diverged for run in runs),
            cut_off=any(run.cut_off for run in runs),
        )
