"""What `monotonic_cst` asks of a model's encoder, network and doubt."""

from dataclasses import replace

import numpy as np

from skprob._data.schema import Schema
from skprob._encoding.encoder import Encoder
from skprob._model.heads import Heads
from skprob._network.records import Network
from skprob._network.signs import signed
from skprob._typing import Array
from skprob.families._labels import LabelFamily
from skprob.families._monotone import raw_directions


def with_voids_bridged(encoder: Encoder, schema: Schema) -> Encoder:
    """The depth into a void rises and then falls, so a constrained column must do without."""
    pairs = zip(encoder.numeric.voids, _is_constrained(encoder, schema), strict=True)
    voids = [each[:0] if is_constrained else each for each, is_constrained in pairs]
    return replace(encoder, numeric=replace(encoder.numeric, voids=voids))


def constrained(net: Network, encoder: Encoder, schema: Schema, heads: Heads) -> Network:
    """The network whose weights keep the schema's constraints, if it has any."""
    if not schema.directions:
        return net
    inputs = np.array([schema.directions.get(j, 0) for j in encoder.sources(schema).tolist()])
    numeric = encoder.numeric
    inputs[len(numeric.columns) : numeric.n_dense] = 0  # A gap has no place in the order.
    return signed(net, inputs, np.concatenate([raw_directions(each) for each in heads.families]))


def steady_columns(encoder: Encoder, schema: Schema, heads: Heads) -> Array | None:
    """The numeric columns along which doubt may not grow; None if it cannot break a constraint."""
    return (
        _is_constrained(encoder, schema) if schema.directions and of_labels(heads).any() else None
    )


def of_labels(heads: Heads) -> Array:
    """For each raw output, whether it is a label's, which doubt cannot widen and leave in place."""
    is_label = [isinstance(family, LabelFamily) for family in heads.families]
    return np.repeat(is_label, [span.stop - span.start for span in heads.spans])


def _is_constrained(encoder: Encoder, schema: Schema) -> Array:
    """For each of the numeric encoder's columns."""
    return np.isin(schema.numeric, list(schema.directions))[encoder.numeric.columns]
