"""A likely misreading gives one warning, which names its cause and points at the user's line."""

import pickle
import re
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skprob import HeteroscedasticRegressor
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
        (X["sold"].astype(str).mask(X.index == 9, "unknown"), "unknown"),
        (X["sold"].astype(str).mask(X.index != 9, X["sold"].astype(str) + "T12:00Z"), "-..'"),
        ("USD " + NUMBERS, "USD"),
        ("XAF " + NUMBERS + ".2", "XAF"),
        ("-$" + NUMBERS, r"-\$"),
        ("R$ " + NUMBERS, r"R\$"),
        ("(" + NUMBERS + ".2)", r"\.2\)"),
        ("¥" + NUMBERS, "¥"),
        ("−" + NUMBERS, "−"),
        (NUMBERS.mask(X.index % 4 == 0, "unknown"), "unknown"),
        (NUMBERS.mask(X.index % 4 != 0, "unknown"), "unknown"),
        (NUMBERS.str[0].mask(X.index % 4 == 0, "unknown"), "unknown"),
        (X["sold"].dt.strftime("%b %d, %Y"), ", 202."),
        (X["sold"].dt.strftime("%B %Y"), " 202."),
        (X["sold"].dt.strftime("%b-%y"), "-2."),
        (X["sold"].dt.strftime("%a, %d %b %Y %H:%M:%S EST"), " 202."),
        (X["sold"].dt.strftime("%m/%d/%Y"), "/202."),
        (X["sold"].dt.to_period("Q").dt.strftime("Q%q %Y"), "Q. 202."),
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


@pytest.mark.parametrize(
    "form", ["Q{}", "T{}", "RS{}", "CA {}", "SKU {}", "store_{}", "Zone {}", "v1.{}", "#{}"]
)
def test_codes_with_digits_are_plain_categories(form):
    codes = (X["rooms"] % 12).map(form.format)
    assert model().fit(X.assign(code=codes), y).feature_names_in_[-1] == "code"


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
        model().fit(X, y, X_val=shouted, y_val=y + 0.1)
    with one_warning("'town' has levels unseen"):
        model().partial_fit(X, y).partial_fit(shouted, y)


TWINS = ["oslo", "Oslo ", "\xa0OSLO", "Zu\u0308rich"]
DOORS = {
    "predict": lambda changed: model().fit(X, y).predict(changed),
    "records": lambda changed: model().fit(X, y).predict(changed.to_dict("records")),
    "stored": lambda changed: pickle.loads(pickle.dumps(model().fit(X, y))).predict(changed),
    "X_val": lambda changed: model().fit(X, y, X_val=changed, y_val=y + 0.1),
    "partial_fit": lambda changed: model().partial_fit(X, y).partial_fit(changed, y),
}


def with_town(town):
    return X.assign(town=X["town"].mask(X.index == 9, town))


@pytest.mark.parametrize(("door", "twin"), list(zip(DOORS, [*TWINS, "OSLO"], strict=True)))
def test_one_row_of_a_known_level_spelt_otherwise(door, twin):
    with one_warning(f"'town'.*{re.escape(repr(twin))}.*letter case or spacing.* 1 of 120 rows"):
        DOORS[door](with_town(twin))


@pytest.mark.parametrize("twin", TWINS)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_twin_levels_within_the_training_rows(method, twin):
    with one_warning(f"'town' has levels that differ only.*{re.escape(repr(twin))}.*Unify"):
        getattr(model(), method)(with_town(twin), y)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NaT, ""])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_column_that_is_empty_in_training(method, gap):
    with one_warning("'notes' of X is empty in every training row.*drop"):
        getattr(model(), method)(X.assign(notes=gap), y)


@pytest.mark.parametrize(("door", "name"), list(zip([*DOORS, "predict"], X, strict=True)))
def test_a_column_that_is_empty_in_a_batch_and_never_was(door, name):
    with one_warning(f"'{name}' of X is empty in every row given, but never in training"):
        DOORS[door](X.assign(**{name: None}))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_an_empty_column_of_a_matrix(container):
    full = X[["size", "rooms"]].to_numpy()
    empty = container(full * [1, np.nan])
    with one_warning("Column 1 of X is empty in every training row"):
        model().fit(empty, y)
    with one_warning("Column 1 of X is empty in every row given"):
        model().fit(container(full), y).predict(empty)


def test_a_key_that_a_request_lacks():
    with one_warning("'size' of X is empty in every row given"):
        model().fit(X, y).predict(X[:1].drop(columns="size").to_dict("records"))


def test_gaps_are_no_cause_for_a_warning_in_some_rows_or_where_training_had_one():
    gapped = X.astype(object).mask(np.eye(*X.shape, dtype=bool), None)
    assert np.isfinite(model().fit(X, y).predict(gapped)).all()
    assert np.isfinite(model().fit(gapped, y).predict(X.assign(size=None, town=None))).all()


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


LONG = table(400)


@pytest.mark.parametrize("change", [lambda x: 500 + x, lambda x: 100 * x, lambda x: x - 1e300])
def test_validation_rows_that_missed_a_scaler(change):
    X_val, y_val = table(seed=1)
    with one_warning("'size' of X is on a very different scale in X_val"):
        model().fit(X, y, X_val=X_val.assign(size=change(X_val["size"])), y_val=y_val)


def test_validation_rows_may_be_later_or_narrower():
    X_val, y_val = table(seed=1)
    later = X_val.assign(sold=X_val["sold"] + pd.Timedelta(days=9_999), size=X_val["size"] / 100)
    model().fit(X, y, X_val=later.assign(rooms=X_val["rooms"] + 100), y_val=y_val)


@pytest.mark.parametrize("features", [X, sparse.csr_array(np.eye(130)[:120] + np.eye(130)[10:])])
def test_validation_rows_that_are_trained_on(features):
    with one_warning("100% of the rows of X_val and y_val are in X and y"):
        model().fit(features, y, X_val=features[:40], y_val=y[:40])


def test_validation_rows_may_equal_training_rows_by_chance():
    X, y = LONG[0][["town", "lift"]], LONG[1] > LONG[1].median()
    model("bernoulli").fit(X[:300], y[:300], X_val=X[300:], y_val=y[300:])


@pytest.mark.parametrize("dtype", [int, np.longdouble])
def test_a_panel_has_the_same_rows_in_another_year(dtype):
    first, second = np.random.default_rng(0).poisson(0.3, (2, len(X))).astype(dtype)
    model("poisson").fit(X, first, X_val=X, y_val=second)


def test_a_split_that_holds_out_what_it_trains_on():
    with one_warning("holds out rows that it also trains on"):
        model(cv=[(np.arange(100), np.arange(60, 120))]).fit(X, y)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("later", [100 * y, y + 100, y / 1_000])
def test_a_target_that_changes_its_unit(later, method, recwarn):
    train = getattr(model(warm_start=True).fit(X, y), method)
    for values, n_warnings in (2 * y, 0), (later, 1):
        train(X, values)
        assert sum("y is on a very different" in str(w.message) for w in recwarn) == n_warnings


@pytest.mark.parametrize("container", [pd.DataFrame, sparse.csr_array])
def test_a_column_that_was_constant_at_first(container):
    first, later = (container(np.column_stack([X["size"], flag * X["lift"]])) for flag in (0, 1))
    with one_warning("Column 1 of X is constant in the rows that the model first saw"):
        streamed = model().partial_fit(first, y)
    fitted = model(warm_start=True).fit(first, y).fit(first, y)
    for train in (streamed.partial_fit, fitted.fit, fitted.partial_fit):
        with one_warning("Column 1 of X is constant"):
            train(later, y)


@pytest.mark.parametrize(
    ("cv", "n_held_out"),
    [
        (PredefinedSplit([-1] * 397 + [0] * 3), 3),
        (LeaveOneOut(), 5),
        (100, 20),
        (TimeSeriesSplit(test_size=10), 20),  # The last two backtests set the width.
    ],
)
def test_folds_too_small_to_stop_by(cv, n_held_out):
    with one_warning(rf"Too few rows are held out \({n_held_out}\)"):
        model(early_stopping=True, n_members=5, cv=cv).fit(LONG[0].drop(columns="sold"), LONG[1])


def test_too_few_validation_rows_to_stop_by():
    X, y = LONG
    with one_warning(r"Too few rows are held out \(29\)"):
        model(early_stopping=True).fit(X[30:], y[30:], X_val=X[:29], y_val=y[:29])
    model(early_stopping=True).fit(X[30:], y[30:], X_val=X[:30], y_val=y[:30])
    glm = HeteroscedasticRegressor(hidden_layer_sizes=(), n_bins=0, solver="lbfgs")
    glm.fit(X, y, X_val=X[:29], y_val=y[:29])  # They are only scored.


def test_warnings_point_through_a_pipeline():
    with one_warning("max_iter=1 "):
        make_pipeline(FunctionTransformer(), model(max_iter=1)).fit(X, y)


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (None, "nan"),
        (None, "<NA>"),
        ("NA", None),
        (0.1, float(np.float32(0.1))),
        (pd.Timestamp("2024-06-01").date(), pd.Timestamp("2024-06-01")),
    ],
)
def test_a_level_that_another_reader_or_dtype_has_changed(trained, given):
    other = "Oslo" if trained in (None, "NA") else 2.5 if trained == 0.1 else trained.replace(1999)
    levels = pd.Series([trained, other] * (len(X) // 2), X.index, object)
    fitted = model(categorical_features=["kind"]).fit(X.assign(kind=levels), y)
    with one_warning("'kind' has levels unseen.*how they were read.* 1 of 120 rows"):
        fitted.predict(X.assign(kind=levels.mask(X.index == X.index[0], given)))


def test_a_time_series_split_of_rows_that_are_not_in_date_order():
    days = np.tile(pd.date_range("2020-01-01", periods=len(X) // 10), 10)
    born = pd.Timestamp("1980") + pd.to_timedelta(np.arange(len(X)) * 37 % 101, "D")
    backtested = model(cv=TimeSeriesSplit(3))
    with one_warning("X is not in the order of its dates"):
        backtested.fit(X.assign(day=days), y)
    backtested.fit(X.assign(day=np.sort(days), born=born), y)


def test_a_warm_start_on_far_fewer_rows():
    fitted = model(warm_start=True)
    for _ in range(4):  # The same rows count once.
        fitted.fit(X, y)
    with one_warning("warm start has 50 rows, and the model had learned from 120"):
        fitted.fit(X[:50], y[:50])
