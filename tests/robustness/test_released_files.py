"""What earlier releases stored is untouched, opens whole, and outlives changes to the classes."""

import hashlib
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, model_selection
from sklearn.base import clone

from skprob import HeteroscedasticRegressor, distributions
from skprob._format import FORMAT
from skprob.families import NormalFamily
from tests.robustness import stored_distributions
from tests.robustness.helpers import IGNORE_CUT_OFF, TINY, assert_same, table, tiny
from tests.robustness.stored_models import MODELS, STORED
from tests.robustness.test_storage import classes_named

pytestmark = pytest.mark.filterwarnings("error", IGNORE_CUT_OFF)

DISTRIBUTIONS = sorted(stored_distributions.STORED.glob("*/*.pkl"))


def named(path):
    return f"{path.parent.name}-{path.stem}"


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_the_files_of_each_format_are_as_released(number):
    lines = (STORED / f"format-{number}.sha256").read_text().splitlines()
    found = {
        path.relative_to(STORED).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in STORED.glob(f"**/format-{number}/*.pkl")
    }
    assert found == {name: digest for digest, name in map(str.split, lines)}


def test_every_distribution_has_a_stored_file():
    paths = [path for path in DISTRIBUTIONS if path.parent.name == f"format-{FORMAT}"]
    assert {path.stem for path in paths} == set(stored_distributions.examples())
    stored = {type(pickle.loads(path.read_bytes())["distribution"]).__name__ for path in paths}
    bases = {f"{kind}Distribution" for kind in ("", "Univariate", "Continuous", "Count")}
    assert set(distributions.__all__) - stored == bases | {"Interval", "concatenate"}


@pytest.mark.parametrize("path", DISTRIBUTIONS, ids=named)
def test_a_stored_distribution_keeps_its_values(path):
    record = pickle.loads(path.read_bytes())
    found = stored_distributions.values_of(record["distribution"], record["y"])
    np.testing.assert_array_equal(found.pop("rows"), record["values"].pop("rows"))
    for key, expected in record["values"].items():
        np.testing.assert_allclose(found[key], expected, rtol=1e-6, err_msg=key)


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.pkl")), ids=named)
def test_a_stored_model_has_every_parameter_and_clones_and_prints(path):
    model = pickle.loads(path.read_bytes())["model"]
    assert repr(clone(model)) == repr(model)
    assert type(model).__name__ in model._repr_html_()


def test_a_released_model_keeps_dates_in_text_as_levels_and_notices_an_empty_column():
    stored = (STORED / "format-1" / "many_levels.pkl").read_bytes()
    original, model = (pickle.loads(stored)["model"] for _ in range(2))
    shops = model._model.encoder.categories[0].levels
    expected = original.predict(pd.DataFrame({"shop": shops}))
    shops[:] = pd.date_range("2020-01-01", periods=len(shops)).astype(str)
    np.testing.assert_array_equal(model.predict(pd.DataFrame({"shop": shops})), expected)
    with pytest.warns(UserWarning, match="'shop' of X is empty in every row"):
        model.predict([{"shop": None}])


def test_a_released_model_keeps_blank_text_as_a_level():
    model = pickle.loads((STORED / "format-1" / "many_levels.pkl").read_bytes())["model"]
    shops = model._model.encoder.categories[0].levels
    expected = pickle.loads(pickle.dumps(model)).predict(pd.DataFrame({"shop": shops}))
    shops[0] = ""
    stored_again = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(stored_again.predict(pd.DataFrame({"shop": shops})), expected)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("name", ["normal", "streamed", "exposure"])
def test_a_released_model_trains_further(name, method):
    model = pickle.loads((STORED / "format-1" / f"{name}.pkl").read_bytes())["model"]
    X, y = MODELS[name]()[1], np.arange(120) % 7 + 47
    # This y ignores the exposure.
    warnings.filterwarnings("ignore", ".*(worse than a constant|follow the exposure)")
    before = model.predict(X)
    after = getattr(model.set_params(warm_start=True), method)(X, y).predict(X)
    assert np.abs(after - 50).mean() < np.abs(before - 50).mean()


@pytest.mark.parametrize("missing", ["alpha", "point", "n_jobs"])
def test_a_parameter_that_a_model_predates_gets_its_default(missing):
    X, y = table()
    original = tiny().fit(X, y)
    state = original.__getstate__()
    del state[missing]
    loaded = object.__new__(HeteroscedasticRegressor)
    loaded.__setstate__(state)
    assert loaded.get_params() == original.get_params()
    assert_same(loaded.fit(X, y), X, original, X)


def test_a_family_gets_the_default_of_an_option_that_it_predates():
    loaded = object.__new__(NormalFamily)
    loaded.__setstate__({"skprob_format": 1})
    assert clone(loaded).get_params() == {"constant": None}


class Wrapping(HeteroscedasticRegressor):
    def __init__(self, model=None):
        super().__init__(random_state=0, **TINY)
        self.model = model


@pytest.mark.parametrize("model", [None, "linear", {"schema": 1}])
def test_a_subclass_may_have_a_parameter_named_model(model):
    X, y = table()
    original = Wrapping(model)
    assert pickle.loads(pickle.dumps(original)).model == model
    loaded = pickle.loads(pickle.dumps(original.fit(X, y)))
    assert loaded.model == model
    assert_same(loaded, X, original, X)


def modules_of_sklearn(stored):
    return {module for module, _ in classes_named(stored) if module.startswith("sklearn")}


def test_requests_for_metadata_are_stored_as_plain_data():
    with config_context(enable_metadata_routing=True):
        model = tiny().set_fit_request(sample_weight="w").set_score_request(sample_weight=False)
    stored = pickle.dumps(model.fit(*table()))
    assert modules_of_sklearn(stored) == set()
    routing = clone(pickle.loads(stored)).get_metadata_routing()
    assert routing.fit.requests["sample_weight"] == "w"
    assert routing.score.requests["sample_weight"] is False


@pytest.mark.parametrize(
    "cv",
    [
        model_selection.TimeSeriesSplit(3, gap=2),
        model_selection.KFold(4, shuffle=True, random_state=1),
        model_selection.RepeatedKFold(n_splits=2, n_repeats=2, random_state=1),
        model_selection.ShuffleSplit(2, test_size=0.3, random_state=1),
        model_selection.PredefinedSplit([0, 1, -1] * 4),
        model_selection.LeaveOneOut(),
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_a_splitter_is_stored_by_its_public_name(cv):
    stored, X = pickle.dumps(tiny(cv=cv)), pd.DataFrame({"x": range(12)})
    assert modules_of_sklearn(stored) == set()
    np.testing.assert_equal(list(pickle.loads(stored).cv.split(X)), list(cv.split(X)))
