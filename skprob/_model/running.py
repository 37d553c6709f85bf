"""Mend a stream's totals by degrees, as those of one chunk are too much a matter of luck."""

from dataclasses import replace
from typing import Any

import numpy as np

from skprob._data.dataset import Dataset
from skprob._model.balance import without_absurd_values
from skprob._model.model import Model
from skprob._model.totals import Totals, has_totals, outcomes
from skprob._typing import Array
from skprob.families._labels import LabelFamily


def partly_balanced(model: Model, chunk: Dataset, raw: Array, part: float) -> Model:
    """With this `part` of each miss mended, for labels and families that are made for totals."""
    stream = model.members.stream
    assert stream
    shift = np.zeros(raw.shape[-1])
    usuals = list(stream.totals or [None] * len(model.heads.families))
    for j, (family, seen) in enumerate(model.heads.observed(chunk)):
        if has_totals(family, seen) and not family._total_slack:
            span = model.heads.spans[j]
            totals = Totals.of(family, seen, raw[..., span], chunk.weights)
            shift[span], usuals[j] = _step(totals, seen.values, part, usuals[j])
    members = replace(model.members, stream=stream._replace(totals=usuals))
    return replace(model, members=members).shifted(shift)


def _step(totals: Totals, y: Array, part: float, usual: Any) -> tuple[Array, Array]:
    """The shift, and the `usual` predicted totals of a chunk, brought up to date.

    A miss counts against those. Against the chunk's own, an event would count most where it was
    least expected, and rare ones would end up too common.
    """
    family, predicted = totals.family, totals.shares @ totals.by_row()
    usual = predicted if usual is None else usual + part * (predicted - usual)
    is_label = isinstance(family, LabelFamily)
    y = y if is_label else without_absurd_values(y, totals.shares, "y")[0]
    step = part * (totals.shares @ outcomes(family, y) - predicted)
    if is_label or family._has_log_mean():
        step *= predicted / np.maximum(usual, 1e-300)
    aim = predicted + step
    return totals.shift_to(aim / aim.sum() if is_label else aim), usual
