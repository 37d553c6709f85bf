"""The stored form of a model: plain data, which names no private class and no internal layout.

Every key of the format is spelt here, so the classes' own fields are free to change. Every later
release must unpack what this one packs: a change raises `_format.FORMAT`, and adds to `_migrated`.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from skprob._data.schema import Schema
from skprob._encoding.encoder import Encoder
from skprob._encoding.extent import Extent
from skprob._encoding.filling import Filler
from skprob._encoding.levels import LevelEncoder
from skprob._encoding.numeric import NumericEncoder
from skprob._model.clocks import Clock
from skprob._model.doubt import Doubt
from skprob._model.heads import Heads
from skprob._model.model import Later, Model
from skprob._model.newcomers import Newcomers
from skprob._model.spans import Spans
from skprob._model.unknowns import Pairs, Unknowns, unlearned_shares
from skprob._network.layout import count_weights, lay_out
from skprob._network.members import Members
from skprob._network.numpy_net import layers_of
from skprob._network.records import ACTIVATIONS, Network
from skprob._network.streaming import Stream
from skprob._typing import Array

_State = dict[str, Any]


def _keys(*unchanged: str, **renamed: str) -> dict[str, str]:
    """From each stored key to the field that holds it, which is named where it differs."""
    return {key: key for key in unchanged} | renamed


_RECORDS: dict[type, dict[str, str]] = {
    Schema: _keys(
        "kinds", "numbered", "sides", "calendar", "gapless", "directions", "blanks_are_gaps",
        "differences", "ages", "has_months",
    ),
    NumericEncoder: _keys(
        "columns", "soften", "median", "spread", "mean", "std", "gap_rate", "knots", "ramp_means",
        "voids", "lowest", "low", "high", "highest", "bend", "codes",
    ),
    LevelEncoder: _keys("levels", "shares"),
    Heads: _keys("families", "names", "n_columns"),
    Extent: _keys("low", "high", "std", "sphering", "reach"),
    Filler: _keys("columns", "centre", "precision", "filled"),
    Doubt: _keys(
        "extent", "n_rows", "trends", "spreads", "amounts", "steady", "limits", "heeds_members",
    ),
    Unknowns: _keys("filler", "when_filled", "offsets", "pairs", unknowns="variances"),
    Pairs: _keys("columns", "shift"),
    Spans: _keys("column", "spans", "ends"),
    Clock: _keys("column", "last", "complaint"),
    Stream: _keys("steps", "losses", "members", "shift", "totals", "age", "lag"),
}  # fmt: skip
# For a stored doubt that lacks them.
_NO_EFFECT = {"heeds_members": False} | dict.fromkeys(
    ["limits", "unknowns", "filler", "when_filled", "offsets", "pairs"]
)
_LAYERED = ("weights", "average", "momentum", "variance")  # the optimiser's, with a value a weight


def pack_model(model: Model) -> _State:
    encoder, net, stream = model.encoder, model.members.net, model.members.stream
    later = model.later
    return {
        "schema": _pack(model.schema),
        "encoder": {
            "numeric": _pack(encoder.numeric),
            "categories": [_pack(column) for column in encoder.categories],
            "thin_columns": encoder.thin_columns,
            "thin_scales": encoder.thin_scales,
        },
        "outputs": _pack(model.heads),
        "hidden": net.widths[:-1].tolist(),
        "activation": ACTIVATIONS[net.activation],
        "members": [_as_layers(net, weights) for weights in model.members.weights],
        "tested": model.tested and [_as_layers(net, weights) for weights in model.tested.weights],
        "fold_seed": model.fold_seed,
        "doubt": model.doubt and _pack_doubt(model.doubt),
        "later": later and _pack(later.spans) | {
            "model": pack_model(later.model), "memory": later.memory,
            "newcomers": later.newcomers.offsets,
        },
        "clocks": [_pack(clock) for clock in model.clocks],
        "stream": stream and _pack(stream) | {
            "members": [
                {"gains": own["gains"], "running_norm": own["running_norm"]}
                | {name: _as_layers(net, own[name]) for name in _LAYERED}
                for own in stream.members
            ],
        },
    }  # fmt: skip


def unpack_model(state: _State, version: int) -> Model:
    state = _migrated(state, version)
    parts, stream = state["encoder"], state["stream"]
    encoder = Encoder(
        _unpack(NumericEncoder, parts["numeric"]),
        [_unpack(LevelEncoder, column) for column in parts["categories"]],
        parts["thin_columns"],
        parts["thin_scales"],
    )
    schema, heads = _unpack(Schema, state["schema"]), _unpack(Heads, state["outputs"])
    activation = ACTIVATIONS.index(state["activation"])
    net = lay_out(encoder, tuple(state["hidden"]), activation, heads.varies(), 1)
    weights = np.stack([_as_vector(net, layers) for layers in state["members"]])
    if stream:
        carried = [  # An optimiser that has no average of its own has the member's weights.
            own | {key: _as_vector(net, own.get(key, member)) for key in _LAYERED}
            for own, member in zip(stream["members"], state["members"], strict=True)
        ]
        stream = _unpack(Stream, Stream._field_defaults | stream | {"members": carried})
    doubt = state["doubt"] and _unpack_doubt(_NO_EFFECT | state["doubt"], encoder)
    if later := state["later"]:
        spans = _unpack(Spans, {"ends": {}} | later)
        memory, newcomers = later.get("memory", 0.0), Newcomers(later.get("newcomers", {}))
        later = Later(spans, unpack_model(later["model"], version), memory, newcomers)
    if tested := state.get("tested"):
        tested = Members(net, np.stack([_as_vector(net, layers) for layers in tested]))
    members = Members(net, weights, stream)
    clocks = [_unpack(Clock, clock) for clock in state.get("clocks", [])]
    return Model(schema, encoder, members, heads, state["fold_seed"], doubt, later, tested, clocks)


def _pack_doubt(doubt: Doubt) -> _State:
    state = _NO_EFFECT | _pack(doubt) | {"extent": _pack(doubt.extent)}
    if unknowns := doubt.unknowns:
        filler, pairs = (each and _pack(each) for each in (unknowns.filler, unknowns.pairs))
        state |= _pack(unknowns) | {"filler": filler, "pairs": pairs}
    return state


def _unpack_doubt(state: _State, encoder: Encoder) -> Doubt:
    extent = _unpack(Extent, {"reach": np.inf} | state["extent"])
    doubt: Doubt = _unpack(Doubt, state | {"extent": extent})
    if state["unknowns"] is None:
        return doubt
    filler = state["filler"] and _unpack(Filler, state["filler"])
    if (offsets := state["offsets"]) is not None:  # They may be those of the labels alone.
        offsets = np.pad(offsets, [(len(encoder.widths()) - len(offsets), 0), (0, 0)])
    pairs = state["pairs"] and _unpack(Pairs, state["pairs"])
    state = state | {"filler": filler, "offsets": offsets, "pairs": pairs}
    unlearned = unlearned_shares(encoder, doubt.n_rows)
    return replace(doubt, unknowns=_unpack(Unknowns, state, unlearned=unlearned))


def _migrated(state: _State, version: int) -> _State:
    """The state in the present format, with whatever it predates set so as to change nothing."""
    predated = {"blanks_are_gaps": False, "differences": [], "ages": [], "has_months": False}
    state = state | {"schema": predated | state["schema"]}
    numeric = state["encoder"]["numeric"]
    medians = np.zeros(len(numeric["columns"]))  # Softening began at the median.
    numeric = {"low": medians, "high": medians, "bend": 4.0} | numeric
    numeric = {"codes": [np.zeros(0)] * len(medians)} | numeric
    numeric = {"lowest": numeric["low"], "highest": numeric["high"]} | numeric  # with no tails
    state = state | {"encoder": state["encoder"] | {"numeric": numeric}}
    if version == 1:
        state = state | {"doubt": None, "later": None}
        exposure = state["schema"]["exposure"]
        sides = {} if exposure is None else {"exposure": exposure}
        for family in state["outputs"]["families"]:
            if sides and not family.takes_exposure:  # Exposure then served counts alone.
                family.ignores_exposure_ = True
        schema = state["schema"] | {"sides": sides, "gapless": [], "directions": {}}
        schema["gapless"] = _gapless(_unpack(Schema, schema), state["encoder"])
        state = state | {"schema": schema}
    return state


def _gapless(schema: Schema, encoder: _State) -> list[int]:
    """The columns of which a stored encoder shows that they had no gaps in training."""
    numeric = encoder["numeric"]
    numbers = np.array(schema.numeric, int)[numeric["columns"][numeric["gap_rate"] == 0]]
    pairs = zip(schema.categorical, encoder["categories"], strict=True)
    labels = [j for j, c in pairs if None not in c["levels"] and c["shares"].sum() > 1 - 1e-12]
    return sorted({*numbers.tolist(), *labels})


def _pack(record: Any) -> _State:
    return {key: getattr(record, field) for key, field in _RECORDS[type(record)].items()}


def _unpack(cls: type, state: _State, **derived: Any) -> Any:
    return cls(**{field: state[key] for key, field in _RECORDS[cls].items()}, **derived)


def _as_layers(net: Network, vector: Array) -> _State:
    """Each layer's matrix (in, out) and biases."""
    matrices, biases = layers_of(net, vector)
    return {"matrices": [np.ascontiguousarray(matrix) for matrix in matrices], "biases": biases}


def _as_vector(net: Network, layers: _State) -> Array:
    vector = np.empty(count_weights(net), f"f{layers['biases'][0].itemsize}")
    matrices, biases = layers_of(net, vector)
    for place, values in zip(matrices + biases, layers["matrices"] + layers["biases"], strict=True):
        place[:] = values
    return vector
