"""Models last: they are stored as plain data, and every release loads what earlier ones stored."""

import io
import pickle
from functools import cache

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import clone

import skprob
from skprob import _format, calibration, distributions, families
from skprob.families._registry import FAMILIES, ZERO_INFLATED
from tests.robustness.helpers import (
    IGNORE_CUT_OFF,
    assert_same,
    output_of,
    parameters,
    start_python,
    table,
    tiny,
)
from tests.robustness.stored_models import CURRENT, MODELS, STORED, predictions, record

pytestmark = pytest.mark.filterwarnings("error", IGNORE_CUT_OFF, "ignore:.*acts as a label")

fresh = cache(record)
MODULES = (skprob, calibration, families, distributions)
EXPORTED = [getattr(m, name) for m in MODULES for name in m.__all__]
PUBLIC = [f"{each.__module__}.{each.__name__}" for each in EXPORTED if isinstance(each, type)]
ARRAYS = {"ndarray", "dtype", "_reconstruct", "_frombuffer", "scalar"}


def classes_named(stored):
    """The module and name of everything that loading a pickle imports."""
    found = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            found.add((module, name))
            return super().find_class(module, name)

    Recorder(io.BytesIO(stored)).load()
    return found


def assert_predicts_as_recorded(loaded, expected, tolerance):
    found = predictions(loaded["model"], pd.DataFrame(loaded["columns"]))
    assert found.keys() == expected.keys()
    for key, values in [*found.items(), *parameters(loaded["distribution"]).items()]:
        pd.testing.assert_frame_equal(
            *(pd.DataFrame(v.reshape(len(v), -1)).infer_objects() for v in (values, expected[key])),
            rtol=tolerance,
            atol=tolerance,
            obj=key,
        )


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/*.pkl")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_model_from_an_earlier_release_predicts_as_it_did(path):
    loaded = pickle.loads(path.read_bytes())
    assert_predicts_as_recorded(loaded, loaded["predictions"], 1e-9)


def test_every_estimator_and_family_has_a_stored_model():
    paths = list(CURRENT.glob("*.pkl"))
    assert {path.stem for path in paths} == set(MODELS) >= {*FAMILIES, *ZERO_INFLATED}
    named = {name for path in paths for _, name in classes_named(path.read_bytes())}
    fittable = {c.__name__ for c in EXPORTED if isinstance(c, type) and hasattr(c, "fit")}
    assert fittable - named == {"Family"}


def has_a_step(model):
    """A step is stored as two knots that lie far closer than any two quantiles."""
    return min(np.diff(knots).min(initial=1) for knots in model._model.encoder.numeric.knots) < 0.03


TRAITS = {
    "anchored": lambda model: model._model.later.memory and model._model.later.spans.ends,
    "clocked": lambda model: model._model.clocks,
    "backtested": lambda model: model.cv.n_splits == 2,
    "constrained": lambda model: model._model.schema.directions,
    "gap_offsets": lambda model: model._model.doubt.unknowns.offsets.any(),
    "gaps_together": lambda model: model._model.doubt.unknowns.pairs.shift.any(),
    "glm": lambda model: model._glm,
    "later_dates": lambda model: model._model.later,
    **{name: lambda m: np.any(m.family_.reach_) for name in MODELS if name.startswith("long_")},
    "newcomer": lambda model: model._model.later.newcomers.offsets,
    "raced": lambda model: (model.feature_importances_ == 0).any(),
    "retrained": lambda model: model._model.tested,
    "stepped": has_a_step,
    "streamed": lambda model: model._model.members.stream,
    "streamed_long": lambda model: np.any(model._model.members.stream.shift),
    "trials": lambda model: "trials" in model._model.schema.sides,
}


@pytest.mark.parametrize("name", TRAITS)
def test_a_stored_model_has_the_trait_that_it_stands_for(name):
    assert TRAITS[name](pickle.loads((CURRENT / f"{name}.pkl").read_bytes())["model"])


@pytest.mark.parametrize("name", MODELS)
def test_a_pickle_names_only_public_classes_and_arrays(name):
    stored = pickle.dumps([fresh(name)["model"], fresh(name)["distribution"]])
    for module, each in classes_named(stored):
        is_public = f"{module}.{each}" in PUBLIC and "._" not in module
        assert is_public or (module.startswith("numpy") and each in ARRAYS), (module, each)


def through_joblib(value, path):
    joblib.dump(value, path)
    return joblib.load(path, mmap_mode="r")


def through_skops(value, path):
    skops.io.dump(value, path)
    return skops.io.load(path, trusted=PUBLIC)


def through_pickle(value, path):
    path.write_bytes(pickle.dumps(value))
    return pickle.loads(path.read_bytes())


every_way = pytest.mark.parametrize("store", [through_pickle, through_joblib, through_skops])


@every_way
@pytest.mark.parametrize("name", MODELS)
def test_a_round_trip_changes_nothing(name, store, tmp_path):
    original = fresh(name)
    loaded = store({key: original[key] for key in ("model", "distribution")}, tmp_path / "model")
    assert_predicts_as_recorded(original | loaded, original["predictions"], 0)
    assert repr(loaded["model"]) == repr(original["model"])
    assert vars(loaded["model"]).keys() == vars(original["model"]).keys()
    if name == "auto":
        scores = (each["model"].family_scores_ for each in (loaded, original))
        pd.testing.assert_frame_equal(*scores)


@every_way
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_training_goes_on_from_a_loaded_model_as_from_the_original(method, store, tmp_path):
    X, y = table()
    model = getattr(tiny(warm_start=True), method)(X, y)
    loaded = store(model, tmp_path / "model")
    assert_same(getattr(model, method)(X, y), X, getattr(loaded, method)(X, y), X)


@pytest.mark.parametrize("family", ["normal", "least_squares"])
def test_a_long_stream_goes_on_from_a_loaded_model_as_from_the_original(family):
    """By now the members have parted from their optimisers, for least squares by a shift too."""
    X, y = table()
    model = tiny(family, batch_size=1)
    for _ in range(5):
        model.partial_fit(X, y)
    assert np.any(model._model.members.stream.shift) == (family == "least_squares")
    loaded = pickle.loads(pickle.dumps(model))
    assert_same(model.partial_fit(X, y), X, loaded.partial_fit(X, y), X)


@every_way
def test_an_unfitted_model_is_stored_too(store, tmp_path):
    X, y = table()
    model = tiny("student_t").set_params(family__constant="df")
    assert_same(store(model, tmp_path / "model").fit(X, y), X, clone(model).fit(X, y), X)


LOAD_AND_PREDICT = """
import pathlib, pickle, sys
import joblib, pandas, skops.io
from numba.core.event import install_recorder
from tests.robustness.stored_models import predictions

folder, trusted = pathlib.Path(sys.argv[1]), sys.argv[2:]
rows = pickle.loads((folder / "rows").read_bytes())
with install_recorder("numba:compiler_lock") as compiler:
    found = [
        {name: predictions(model, pandas.DataFrame(rows[name])) for name, model in models.items()}
        for models in (
            pickle.loads((folder / "pickle").read_bytes()),
            joblib.load(folder / "joblib"),
            skops.io.load(folder / "skops", trusted=trusted),
        )
    ]
(folder / "found").write_bytes(pickle.dumps(found))
print(len(compiler.buffer))
"""


@pytest.mark.slow
def test_a_new_process_predicts_the_same_and_compiles_nothing(tmp_path):
    models, rows, expected = (
        {name: fresh(name)[key] for name in MODELS} for key in ("model", "columns", "predictions")
    )
    (tmp_path / "rows").write_bytes(pickle.dumps(rows))
    (tmp_path / "pickle").write_bytes(pickle.dumps(models))
    joblib.dump(models, tmp_path / "joblib")
    skops.io.dump(models, tmp_path / "skops")
    assert output_of(start_python("-c", LOAD_AND_PREDICT, tmp_path, *PUBLIC)) == "0\n"
    np.testing.assert_equal(pickle.loads((tmp_path / "found").read_bytes()), [expected] * 3)


@pytest.mark.parametrize("name", ["normal", "gamma", "categorical", "plackett_luce"])
def test_a_newer_format_is_refused(name, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_format, "FORMAT", newer := _format.FORMAT + 1)
        stored = pickle.dumps(fresh(name)["model"])
    with pytest.raises(ValueError, match=f"stored in skprob format {newer}.*Upgrade skprob"):
        pickle.loads(stored)
