"""Learning from one chunk of rows after another, with no end in sight."""

import math
from collections.abc import Generator
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np

from skprob._estimator.dataset import Dataset
from skprob._estimator.fitting import sample_of
from skprob._estimator.history import History
from skprob._estimator.model import Model, Stream
from skprob._estimator.outputs import Outputs
from skprob._estimator.problem import new_encoder
from skprob._estimator.recipe import Recipe
from skprob._estimator.schema import Schema
from skprob._estimator.workers import Progress, run_jobs
from skprob._network.architecture import initial_weights, lay_out
from skprob._network.optimiser import new_optimiser
from skprob._network.records import Network
from skprob._network.trainer import Sample, Trainer, writable
from skprob._typing import Array

_CARRIED = ("weights", "momentum", "variance", "gains", "running_norm")  # from chunk to chunk
_BATCH_SIZE, _WARM_UP, _PLATEAU = 32, 50, 1_000
_Outcome = tuple[Array, dict[str, Array], Array, float]


def first_model(recipe: Recipe, schema: Schema, chunk: Dataset, outputs: Outputs) -> Model:
    """An untrained model, with the encoding that the first chunk gives."""
    encoder = new_encoder(recipe, chunk)
    net = lay_out(encoder, recipe.hidden, recipe.relu, outputs.varies(), recipe.n_members)
    objective = outputs.objective(chunk, exact=False)
    inputs, _, rows = sample_of(encoder.transform(chunk.table, np.float32), objective)
    start, rng = outputs.start(objective), np.random.default_rng(recipe.seed)
    weights = [initial_weights(net, inputs, rows, start, rng) for _ in range(recipe.n_members)]
    return Model(schema, encoder, net, np.stack(weights), outputs, recipe.seed)


def learn_chunk(
    model: Model, chunk: Dataset, recipe: Recipe, progress: Progress
) -> tuple[Model, History]:
    """A new model that has been once through the chunk. If that diverges, the old one."""
    outputs, n_rows = deepcopy(model.outputs), chunk.table.n_rows
    inputs = model.encoder.transform(chunk.table, np.float32)
    sample = sample_of(inputs, outputs.objective(chunk, exact=False))
    before = model.stream or Stream(0, np.zeros(len(outputs.families)), [{}] * len(model.weights))
    batch_size = min(recipe.batch_size or _BATCH_SIZE, n_rows)
    steps = range(before.steps, before.steps + math.ceil(n_rows / batch_size))
    jobs = [
        partial(_one_pass, model.net, sample, recipe, batch_size, steps, m, *own)
        for m, own in enumerate(zip(model.weights, before.members, strict=True))
    ]
    weights, carried, losses, gains = zip(*run_jobs(jobs, recipe.n_jobs, progress), strict=True)
    # A lone small chunk may well end worse than it began, by chance.
    if not np.mean(gains) > -2.0 * len(outputs.families) - 100 / n_rows:
        return model, History(np.zeros(0), np.zeros(0), None, None, n_iter=1, diverged=True)

    latest = np.mean(losses, axis=0)
    share = len(steps) / min(steps.stop, max(len(steps), 100))
    recent = before.losses + share * (latest - before.losses)
    outputs.settle(recent)
    stream = Stream(steps.stop, recent, list(carried))
    history = History(np.ones(1), outputs.in_units(latest[None], chunk, slice(None)), None, None, 1)
    return replace(model, weights=np.stack(weights), outputs=outputs, stream=stream), history


def _rates(peak: float, steps: Array) -> Array:
    return peak * np.minimum((steps + 1) / _WARM_UP, 1) / np.sqrt(1 + steps / _PLATEAU)


def _one_pass(
    net: Network, sample: Sample, recipe: Recipe, batch_size: int, steps: range,
    number: int, average: Array, carried: dict[str, Array],
) -> Generator[float, None, _Outcome]:  # fmt: skip
    """One member's weights, what it carries on, its losses and its gain, after the pass."""
    net, sample = writable(net), sample.received()
    state = new_optimiser(net, average, recipe.alpha)
    for name, values in carried.items():
        getattr(state, name)[:] = values
    rng = np.random.default_rng((recipe.seed, number, steps.start))
    trainer = Trainer(net, state, sample, batch_size, rng)
    before = trainer.score(state.average, probe := sample.thinned(2_000))
    rates = partial(_rates, recipe.learning_rate)
    for count in trainer.train(steps, rates, np.zeros(sample.objective.n_heads)):
        yield count / len(steps)
    after = trainer.score(state.average, probe)
    carried = {name: getattr(state, name).copy() for name in _CARRIED}
    lost = trainer.has_leapt_from(average, len(steps))
    gain = -np.inf if lost else before.criterion - after.criterion
    return state.average, carried, after.losses, gain
