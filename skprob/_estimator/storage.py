"""A fitted estimator as plain data, which names no private class and no internal layout.

What `pack` writes is format 1, and every later release must unpack it.
"""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from skprob._estimator.model import Model, Stream
from skprob._estimator.outputs import Outputs
from skprob._estimator.schema import Schema
from skprob._network.architecture import count_weights, lay_out
from skprob._network.encoding import Encoder
from skprob._network.levels import LevelEncoder
from skprob._network.numeric import NumericEncoder
from skprob._network.records import Network
from skprob._network.reference import layers_of
from skprob._typing import Array

_State = dict[str, Any]
_LAYERED = ("weights", "momentum", "variance")  # the optimiser's arrays, with one value a weight


def pack(attributes: _State) -> _State:
    state = dict(attributes)
    if "_model" in state:
        state["model"] = _pack_model(state.pop("_model"))
    if "family_scores_" in state:
        state["family_scores_"] = state["family_scores_"].to_dict("tight")
    return state


def unpack(state: _State) -> _State:
    if "model" in state:
        state["_model"] = _unpack_model(state.pop("model"))
    if "family_scores_" in state:
        state["family_scores_"] = pd.DataFrame.from_dict(state["family_scores_"], "tight")
    return state


def _pack_model(model: Model) -> _State:
    net, outputs, stream = model.net, model.outputs, model.stream
    return {
        "schema": asdict(model.schema),
        "encoder": asdict(model.encoder),
        "outputs": {
            "families": outputs.families,
            "names": outputs.names,
            "n_columns": outputs.n_columns,
        },
        "hidden": net.widths[:-1].tolist(),
        "activation": "relu" if net.relu else "hardswish",
        "members": [_as_layers(net, weights) for weights in model.weights],
        "fold_seed": model.fold_seed,
        "stream": stream and {
            "steps": stream.steps,
            "losses": stream.losses,
            "members": [
                carried | {name: _as_layers(net, carried[name]) for name in _LAYERED}
                for carried in stream.members
            ],
        },
    }  # fmt: skip


def _unpack_model(state: _State) -> Model:
    parts, stream = state["encoder"], state["stream"]
    encoder = Encoder(
        NumericEncoder(**parts["numeric"]),
        [LevelEncoder(**column) for column in parts["categories"]],
        parts["thin_columns"],
        parts["thin_scales"],
    )
    outputs = Outputs(**state["outputs"])
    net = lay_out(
        encoder, tuple(state["hidden"]), state["activation"] == "relu", outputs.varies(), 1
    )
    weights = np.stack([_as_vector(net, layers) for layers in state["members"]])
    if stream:
        members = [
            carried | {name: _as_vector(net, carried[name]) for name in _LAYERED}
            for carried in stream["members"]
        ]
        stream = Stream(stream["steps"], stream["losses"], members)
    return Model(
        Schema(**state["schema"]), encoder, net, weights, outputs, state["fold_seed"], stream
    )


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
