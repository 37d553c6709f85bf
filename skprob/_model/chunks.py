"""Learning from one chunk of rows after another, with no end in sight."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from skprob._model.balance import partly_balanced
from skprob._model.finishing import doubting
from skprob._model.fitting import Fitter
from skprob._model.heads import Heads
from skprob._model.history import History
from skprob._model.model import Model
from skprob._model.monotone import constrained
from skprob._network.streaming import PROBE_ROWS, Stream, share_of
from skprob._network.trainer import Sample
from skprob._network.workers import Workers

_FEWEST_BALANCED = 100  # rows
_HEAD_START = 1_000  # steps at least, so that the first chunks' luck does not set the totals


def learn_chunk(fitter: Fitter, heads: Heads, workers: Workers) -> tuple[Model, History]:
    """A new model that has been once through the rows. If that diverges, the old one."""
    settings, chunk, heads = fitter.settings, fitter.train, deepcopy(heads)
    model = fitter.earlier or fitter.untrained(heads)
    sample = Sample.of(fitter.inputs, heads.objective(chunk, "adam"))
    schedule = settings.one_pass(len(chunk))
    presence = heads.presence(chunk, sample.thinned(PROBE_ROWS).rows)
    net = constrained(model.members.net, model.encoder, model.schema, heads)
    fitted = settings.one_pass(model.doubt.n_rows).n_steps if model.doubt else 0
    stream = model.members.stream or Stream.new(len(model.members), fitted)
    outcome = replace(model.members, net=net, stream=stream).streamed(
        sample, schedule, settings.seed, workers, presence
    )
    if outcome is None:
        return model, History(np.zeros(0), np.zeros(0), None, None, n_iter=1, diverged=True)
    members, losses = outcome
    assert members.stream
    heads.settle(members.stream.losses)
    history = History(np.ones(1), heads.in_units(losses[None], chunk, slice(None)), None, None, 1)
    # Members that have moved on have left behind those for later dates, and those of the folds.
    model = replace(model, members=members, heads=heads, later=None, tested=None)
    rows = fitter.some_rows(model)
    raw, few = fitter.raw(model, rows), slice(None, None, -(-len(rows) // 1_000))
    model = doubting(fitter, model, rows[few].copy(), raw[:, few])
    if len(chunk) >= _FEWEST_BALANCED:
        done = members.stream.steps + max(stream.head_start, _HEAD_START)
        model = partly_balanced(fitter, model, rows, raw, share_of(done - schedule.n_steps, done))
    return model, history
