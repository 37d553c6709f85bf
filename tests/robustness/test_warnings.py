"""A likely misreading gives one warning, which names its cause and points at the user's line."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.families.cases import simulate
from tests.robustness.helpers import model_for, table

pytestmark = pytest.mark.filterwarnings("error")

X, y = table()
NUMBERS = X["rooms"].astype(str)


def model(name="normal", **params):
    return model_for(name, hidden_layer_sizes=2, batch_size=4, **params)


@contextmanager
def one_warning(match):
    with pytest.warns(UserWarning, match=match) as caught:
        yield
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("values", "example"),
    [
        (NUMBERS + ",5", ",5"),
        (NUMBERS + " kg", " kg"),
        ("$" + NUMBERS, r"'\$"),
        (NUMBERS.mask(X.index == 9, "n/a"), "n/a"),
        (X["size"].astype(object).mask(X.index == 9, "n/a"), "n/a"),
        (X["sold"].astype(str), "202.-"),
        (X["sold"].dt.strftime("%d. %B %Y"), " 202."),
    ],
)
def test_text_that_is_mostly_numbers(values, example):
    with one_warning(f"'weight' is text.*{example}.*to_numeric"):
        model().fit(X.assign(weight=values), y)


@pytest.mark.parametrize("mark", ".):")
def test_numbered_labels_are_plain_categories(mark):
    labels = [f"1{mark} Married", f"2{mark} Widowed", f"10{mark} < 18"]
    fitted = model().fit(X.assign(status=np.resize(labels, len(X))), y)
    assert fitted.feature_names_in_[-1] == "status"


def test_text_declared_as_categories_may_look_like_numbers():
    ages = X.assign(age=np.resize(["0-17", "18-64", "65+"], len(X)))
    model().fit(ages.astype({"age": "category"}), y)
    model(categorical_features=["age"]).fit(ages, y)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_an_id_column(dtype):
    with one_warning("'ticket' is nearly all unique.*Drop it"):
        model().fit(X.assign(ticket=[f"t{i}" for i in X.index]).astype({"ticket": dtype}), y)


@pytest.mark.parametrize("rows", [slice(None), slice(1)])
@pytest.mark.parametrize("method", ["predict", "predict_proba", "predict_uncertainty"])
def test_levels_whose_letter_case_changed(rows, method):
    fitted = model("bernoulli").fit(X, y > y.median())
    with one_warning("'town' has levels unseen.*'OSLO'.*letter case"):
        getattr(fitted, method)(X[rows].assign(town="OSLO"))


def test_levels_that_changed_in_validation_data_or_a_later_chunk():
    shouted = X.assign(town=X["town"].str.upper())
    with one_warning("'town' has levels unseen"):
        model().fit(X, y, X_val=shouted, y_val=y)
    with one_warning("'town' has levels unseen"):
        model().partial_fit(X, y).partial_fit(shouted, y)


def test_a_few_new_levels_are_no_cause_for_a_warning():
    fitted = model().fit(X, y)
    new = X.assign(town=X["town"].mask(X.index < 3, "Lima"))
    known = np.array([fitted.predict(X[:3].assign(town=town)) for town in X["town"].unique()])
    predicted = fitted.predict(new)[:3]
    assert ((known.min(axis=0) < predicted) & (predicted < known.max(axis=0))).all()


@pytest.mark.parametrize("argument", ["y", "sample_weight", "groups"])
def test_an_index_in_another_order(argument):
    given = {"y": y, "sample_weight": X["rooms"] + 1, "groups": X["rooms"]}
    with one_warning(rf"index of {argument} is ordered differently.*{argument}\.loc\[X\.index\]"):
        model().fit(X, **given | {argument: given[argument].sort_values()})


@pytest.mark.parametrize("name", ["normal", "categorical", "plackett_luce"])
def test_an_index_in_another_order_when_scoring(name):
    X, y = map(pd.DataFrame, simulate(name, 200))
    fitted = model(name).fit(X, y)
    with one_warning("index of y is ordered differently"):
        fitted.score(X, y[::-1])


def test_an_unrelated_index_is_no_cause_for_a_warning():
    model().fit(X.set_index(["town", "rooms"]), y)
    model().fit(X, y.set_axis(pd.MultiIndex.from_frame(X[["town", "rooms"]])))
    model().fit(X.set_axis(X.index + 1000), y)


def test_validation_targets_on_another_scale():
    with one_warning("y_val is on a very different scale"):
        model().fit(X, y, X_val=X, y_val=1000 * y)


def test_warnings_point_through_a_pipeline():
    with one_warning("max_iter=1 "):
        make_pipeline(FunctionTransformer(), model(max_iter=1)).fit(X, y)
