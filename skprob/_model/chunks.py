"""Learning from one chunk of rows after another, with no end in sight."""

from dataclasses import replace

import numpy as np

from skprob._model.balance import as_predicted
from skprob._model.finishing import doubting
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.history import History
from skprob._model.model import Model
from skprob._model.monotone import constrained
from skprob._model.running import partly_balanced
from skprob._network.streaming import PROBE_ROWS, Stream
from skprob._network.trainer import Sample
from skprob._network.workers import Workers

_FEWEST_BALANCED = 100  # rows
_HEAD_START = 1_000  # steps, so that the first chunks' luck does not set the totals


def learn_chunk(fitter: Fitter, heads: Heads, workers: Workers) -> tuple[Model, History]:
    """A new model that has been once through the rows. If that diverges, the old one."""
    settings, chunk, heads = fitter.settings, fitter.train, fitter.linked(heads)
    model = fitter.earlier or fitter.untrained(heads)
    sample = Sample.of(fitter.inputs, heads.objective(chunk, "adam"))
    schedule = settings.one_pass(len(chunk))
    presence = heads.presence(chunk, sample.thinned(PROBE_ROWS).rows)
    net = constrained(model.members.net, model.encoder, model.schema, heads)
    members = replace(model.members, net=net)
    if model.doubt and not members.stream:
        settled = np.array([family._settled_loss() for family in heads.families])
        n_batches = settings.one_pass(model.doubt.n_rows).n_steps
        members = replace(members, stream=Stream.after_fit(len(members), settled, n_batches))
    outcome = members.streamed(sample, schedule, settings.seed, workers, presence)
    if outcome is None:
        return model, History(np.zeros(0), np.zeros(0), None, None, n_iter=1, diverged=True)
    members, losses = outcome
    assert members.stream
    heads.settle(members.stream.losses)
    history = History(np.ones(1), heads.in_units(losses[None], chunk, slice(None)), None, None, 1)
    # Members that have moved on have left behind those for later dates, and those of the folds.
    model = replace(model, members=members, heads=heads, later=None, tested=None, clocks=())
    return _finished(fitter, model, members.stream, schedule.n_steps), history


def _finished(fitter: Fitter, model: Model, stream: Stream, n_steps: int) -> Model:
    """With its doubt, and with the chunk's share of the totals mended."""
    rows, earlier = fitter.some_rows(model), model.doubt
    raw, few = fitter.raw(model, rows), slice(None, None, -(-len(rows) // 1_000))
    model = doubting(fitter, model, rows[few].copy(), raw[:, few])
    if earlier and model.doubt:
        kept = 1 - stream.share_of(-n_steps, 0)
        model = replace(model, doubt=model.doubt.faded(earlier, kept, model.encoder))
    if len(rows) >= _FEWEST_BALANCED and (part := stream.share_of(-n_steps, 0, _HEAD_START)):
        sample = fitter.train.take(rows)
        model = partly_balanced(model, sample, as_predicted(model, sample, raw, fitter.dtype), part)
    return model
