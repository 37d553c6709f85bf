"""An estimator's stored state: its parameters and fitted attributes, under their public names.

What is no plain data goes under a key that starts with "skprob_": the model, the requests for
metadata, and a splitter of scikit-learn's, whose class lives at a private path.
"""

import inspect
from typing import Any

import pandas as pd
from sklearn import config_context, model_selection

from skprob._format import defaults_of, stamped, unstamped
from skprob._model.storage import pack_model, unpack_model

_ROUTED = ("fit", "partial_fit", "predict", "score")
_PRIVATE = {"skprob_glm": "_glm", "skprob_caveats": "_caveats"}  # plain data, by its stored key


def state_of(estimator: Any) -> dict[str, Any]:
    state = dict(vars(estimator))
    if "_model" in state:
        state["skprob_model"] = pack_model(state.pop("_model"))
    state |= {key: state.pop(name) for key, name in _PRIVATE.items() if name in state}
    if "family_scores_" in state:
        state["family_scores_"] = state["family_scores_"].to_dict("tight")
    if request := state.pop("_metadata_request", None):
        state["skprob_requests"] = {name: dict(getattr(request, name).requests) for name in _ROUTED}
    if (splitter := type(state.get("cv"))).__module__.startswith("sklearn.model_selection."):
        cv = state.pop("cv")
        known = vars(cv) | getattr(cv, "cvargs", {})  # where repeated splitters keep n_splits
        arguments = {name: known[name] for name in inspect.signature(splitter).parameters}
        state["skprob_splitter"] = {"name": splitter.__name__, "arguments": arguments}
    return stamped(state)


def restore(estimator: Any, stored: dict[str, Any]) -> None:
    state, version = unstamped(stored), stored["skprob_format"]
    if version == 1 and "family_" in state:
        state["skprob_model"] = state.pop("model")
    if "skprob_model" in state:
        state["_model"] = unpack_model(state.pop("skprob_model"), version)
    state |= {name: state.pop(key) for key, name in _PRIVATE.items() if key in state}
    if "family_scores_" in state:
        state["family_scores_"] = pd.DataFrame.from_dict(state["family_scores_"], "tight")
    if splitter := state.pop("skprob_splitter", None):
        state["cv"] = getattr(model_selection, splitter["name"])(**splitter["arguments"])
    requests = state.pop("skprob_requests", {})
    vars(estimator).update(defaults_of(type(estimator)) | state)
    with config_context(enable_metadata_routing=True):
        for method, aliases in requests.items():
            if aliases:
                getattr(estimator, f"set_{method}_request")(**aliases)
