"""Tables are read by what they hold, however they are stored."""

import copy
import datetime
import io
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mapie.regression import SplitConformalRegressor
from scipy import sparse

from tests.robustness.helpers import IGNORE_CUT_OFF, assert_same, model_for, table, tiny

pytestmark = pytest.mark.filterwarnings("error", IGNORE_CUT_OFF)

X, y = table()
GAPS = np.arange(len(X)) % 7 == 0
GAPPED = X.assign(**{name: X[name].astype(object).mask(GAPS, None) for name in X})
MATRIX = np.random.default_rng(0).integers(0, 100, (len(X), 3)) * ~GAPS[:, None]


def assert_interchangeable(one, other):
    """Either table gives the same model, and that model reads either the same way."""
    model = tiny().fit(one, y.to_numpy())
    assert_same(model, one, tiny().fit(other, y.to_numpy()), other)
    assert_same(model, one, model, other)


def test_every_kind_of_column_is_learned_from():
    (X, y), (X_new, y_new) = table(2000), table(500, seed=1)
    error = model_for("normal").fit(X, y).predict(X_new) - y_new
    assert error.std() < 0.42  # The noise is 0.3, and with any column left out this is over 0.58.


def test_a_gap_can_carry_information():
    X, _ = table(600)
    for name in X:
        gaps = np.random.default_rng(1).random(600) < 0.3
        gapped = X[[name]].astype(object).mask(gaps[:, None], None)
        assert model_for("bernoulli").fit(gapped, gaps).score(gapped, gaps) > 0.98, name


ARROW = pd.ArrowDtype
DTYPES = {
    "size": ["float64", "Float64", ARROW(pa.float64())],
    "rooms": ["float32", "float16", "Int8", "UInt64", ARROW(pa.int16())],
    "town": [
        *["string", "string[pyarrow]", ARROW(pa.string()), ARROW(pa.large_string()), "category"],
        pd.CategoricalDtype(["東京", "unused", "Oslo", "Zürich"], ordered=True),
        ARROW(pa.dictionary(pa.int8(), pa.string())),
    ],
    "lift": ["boolean", ARROW(pa.bool_()), "category"],
    "sold": ["datetime64[s]", "datetime64[ns]", ARROW(pa.timestamp("us")), ARROW(pa.date32())],
    "wait": ["timedelta64[s]", "timedelta64[ns]", ARROW(pa.duration("us"))],
}


@pytest.mark.parametrize(
    ("name", "dtype"), [(name, dtype) for name in DTYPES for dtype in DTYPES[name]], ids=str
)
def test_the_dtype_does_not_matter(name, dtype):
    assert_interchangeable(GAPPED, GAPPED.astype({name: dtype}))


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("rooms", lambda rooms: rooms.map(Decimal)),
        ("sold", lambda sold: sold.dt.date),
        ("sold", lambda sold: sold.dt.to_period("D")),
        ("sold", lambda sold: sold.dt.to_period("D").astype(object)),
        ("size", lambda size: size.astype("Sparse[float]")),
    ],
)
def test_other_containers_of_the_same_values(name, convert):
    assert_interchangeable(X, X.assign(**{name: convert(X[name])}))


@pytest.mark.parametrize("year", [1, 9999])
def test_dates_of_any_year(year):
    dates = [datetime.datetime(year, 12, 31), *X["sold"][1:].astype(object)]
    exact = np.array(dates, "datetime64[us]")
    assert_interchangeable(X.assign(sold=exact), X.assign(sold=pd.Series(dates, dtype=object)))


def test_the_time_zone_of_an_instant_does_not_matter():
    utc = X["sold"].dt.tz_localize("UTC")
    east = utc.dt.tz_convert(datetime.timezone(datetime.timedelta(hours=9)))
    assert_interchangeable(X.assign(sold=utc), X.assign(sold=east))


MOMENTS = (X["sold"] + X["wait"]).mask(GAPS)
ZONED = MOMENTS.dt.tz_localize("UTC").dt.tz_convert("Europe/Oslo")
FAR = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1), *X["sold"][2:]]
SPELLINGS = {
    "days": (X["sold"], X["sold"].astype(str)),
    "padded": (X["sold"], X["sold"].dt.strftime(" %Y-%m-%d ").astype(ARROW(pa.string()))),
    "mixed": (X["sold"], X["sold"].astype(object).mask(GAPS, X["sold"].astype(str))),
    "months": (X["sold"].dt.to_period("M"), X["sold"].dt.strftime("%Y-%m")),
    "times": (MOMENTS, MOMENTS.astype(str)),
    "blanks": (MOMENTS, MOMENTS.dt.strftime("%Y-%m-%dT%H:%M").fillna("")),
    "basic": (MOMENTS, MOMENTS.dt.strftime("%Y%m%dT%H%M%S")),
    "utc": (ZONED, MOMENTS.dt.strftime("%Y-%m-%dT%H:%M:%S.000Z")),
    "offsets": (ZONED, ZONED.astype(str)),
    "far": (pd.Series(FAR, dtype=object), [date.isoformat() for date in FAR]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_iso_text_is_read_as_dates(spelling):
    assert_interchangeable(*(X.assign(sold=each) for each in SPELLINGS[spelling]))


def test_dates_that_went_through_a_csv_file_serve_every_way_of_training():
    parsed = X.drop(columns="wait").round({"size": 3})
    text = pd.read_csv(io.StringIO(parsed.to_csv(index=False)))
    for train in [
        lambda X: tiny().partial_fit(X, y).partial_fit(X, y),
        lambda X: tiny(early_stopping=True).fit(parsed, y, X_val=X, y_val=y + 0.1),
    ]:
        assert_same(train(parsed), parsed, train(text), text)
    assert tiny().fit(text, y)._model.schema.dates == [4]


@pytest.mark.parametrize(
    ("levels", "dtype", "declared"),
    [
        (["2020-01-01", "2021-01-01"], "category", "from_dtype"),
        (["2020-01-01", "2021-01-01"], object, ["when"]),
        (["2010-11", "2011-12"], object, "from_dtype"),
        (["2020", "2021"], object, "from_dtype"),
        (["now", "today"], object, "from_dtype"),
    ],
)
def test_text_that_is_no_date_or_is_declared_none_stays_levels(levels, dtype, declared):
    text = pd.DataFrame({"when": np.resize(levels, len(y))}, dtype=dtype)
    letters = pd.DataFrame({"when": np.resize(["a", "b"], len(y))})
    model = tiny(categorical_features=declared).fit(text, y)
    assert_same(model, text, tiny().fit(letters, y), letters)


@pytest.mark.parametrize("gap", [np.nan, pd.NA, pd.NaT])
def test_the_marker_of_a_gap_does_not_matter(gap):
    values = GAPPED.to_numpy(object, copy=True)
    values[GAPS] = gap
    assert_interchangeable(GAPPED, pd.DataFrame(values, columns=X.columns, dtype=object))


COLUMNS = {name: [None if pd.isna(v) else v for v in GAPPED[name]] for name in X}
LIBRARIES = {
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "records": lambda columns: pa.table(columns).to_pylist(),
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_other_libraries_are_read_like_pandas(library):
    assert_interchangeable(GAPPED, LIBRARIES[library](COLUMNS))


@pytest.mark.parametrize("library", LIBRARIES)
def test_long_codes_with_gaps_keep_their_last_digits(library):
    codes = [None if gap else 2**60 + row % 3 for row, gap in enumerate(GAPS)]
    exact = pd.DataFrame({"code": pd.array(codes, "Int64")})
    other = LIBRARIES[library]({"code": codes})
    model = tiny(categorical_features=["code"]).fit(other, y)
    assert len(set(model.predict(other).round(9))) == 4
    assert_same(model, other, tiny(categorical_features=["code"]).fit(exact, y), exact)


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["65+", "0-17", "18-64"])], ids=str)
def test_polars_categories_are_declared_categories(dtype):
    ages = {"age": ["0-17", "18-64", "65+", None] * 30}
    assert_interchangeable(pd.DataFrame(ages, dtype="category"), pl.DataFrame(ages).cast(dtype))


def test_polars_columns_that_numpy_lacks():
    rooms = pl.DataFrame({"rooms": COLUMNS["rooms"]})
    assert_interchangeable(rooms, rooms.cast(pl.Int128))
    with pytest.raises(TypeError, match=r"column 'home'.*Unpack"):
        tiny().fit(rooms.select(home=pl.struct("rooms")), y)


def test_dicts_may_order_their_keys_anyhow_and_leave_gaps_out():
    model = tiny().fit(GAPPED, y)
    rows = [
        {name: value for name, value in reversed(row.items()) if value is not None}
        for row in LIBRARIES["records"](COLUMNS)
    ]
    assert_same(model, GAPPED, model, rows)
    assert_same(model, GAPPED[:1], model, rows[:1])
    with pytest.raises(ValueError, match=r"unseen at fit time:\n- twon"):
        model.predict([rows[1] | {"twon": "Oslo"}])
    with pytest.raises(ValueError, match=r"Pass \[X\] for one row"):
        model.predict(rows[1])


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(len(X))[::-1]),
        pd.Index(["same"] * len(X)),
        pd.Index(X["sold"]),
        pd.MultiIndex.from_frame(X[["town", "rooms"]]),
    ],
    ids=["reversed", "repeated", "dates", "levels"],
)
def test_the_index_does_not_matter_and_is_kept(index):
    indexed = GAPPED.set_axis(index)
    assert_interchangeable(GAPPED, indexed)
    assert tiny().fit(indexed, y.set_axis(index)).predict_dist(indexed).index.equals(index)


@pytest.mark.parametrize(
    "names",
    [
        [5, 4, 3, 2, 1, 0],
        ["größe", "部屋", "🏠", "", " ", "a\nb"],
        ["a", 1, 2.5, None, ("b", "c"), pd.Timestamp(0)],
        list(np.array(list("abcdef"))),
        pd.MultiIndex.from_product([["a", "b"], [1, 2, 3]]),
    ],
    ids=["integers", "non-ASCII", "mixed", "NumPy", "levels"],
)
def test_any_column_names_work_and_their_order_is_checked(names):
    named = X.set_axis(names, axis=1)
    model = tiny().fit(named, y)
    assert_same(model, named, tiny().fit(X, y), X)
    with pytest.raises(ValueError, match="same order"):
        model.predict(named.iloc[:, [1, 0, 2, 3, 4, 5]])


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


CONTAINERS = {
    **{t: lambda m, t=t: m.astype(t) for t in ["i1", "u1", "i4", "u8", "f2", "f4", ">f8", "O"]},
    "fortran": np.asfortranarray,
    "strided": lambda m: m.repeat(2, axis=1)[:, ::2],
    "read-only": read_only,
    "list": np.ndarray.tolist,
    "masked": np.ma.masked_array,
    "frame": pd.DataFrame,
    "sparse frame": lambda m: pd.DataFrame(m).astype(pd.SparseDtype(int, 0)),
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "coo": sparse.coo_array,
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.long
def test_the_layout_of_a_matrix_does_not_matter(container):
    assert_interchangeable(MATRIX.astype(float), CONTAINERS[container](MATRIX))


def test_masked_cells_are_gaps():
    assert_interchangeable(np.where(MATRIX, MATRIX, np.nan), np.ma.masked_equal(MATRIX, 0))


def test_a_list_of_rows_keeps_its_numbers_as_numbers():
    frame = GAPPED[["size", "rooms", "town"]].set_axis(range(3), axis=1)
    assert_interchangeable(frame, frame.to_numpy().tolist())


def test_the_ways_to_declare_categories_agree():
    codes = X[["size"]].assign(code=X["rooms"] % 4)
    by_dtype = tiny().fit(codes.astype({"code": "category"}), y)
    for declared in [["code"], [1], [False, True]]:
        assert_same(by_dtype, codes, tiny(categorical_features=declared).fit(codes, y), codes)
    matrix = codes.to_numpy()
    for each in [matrix, sparse.csr_array(matrix)]:
        assert_same(by_dtype, codes, tiny(categorical_features=[1]).fit(each, y), each)
    assert not np.allclose(by_dtype.predict(codes), tiny().fit(codes, y).predict(codes))


@pytest.mark.parametrize("as_frame", [False, True])
def test_sparse_input_is_never_made_dense(as_frame):
    n_rows, n_columns = 20_000, 1_000
    cells = np.arange(n_rows), np.random.default_rng(0).integers(0, n_columns, n_rows)
    thin = sparse.csr_matrix((np.ones(n_rows, int), cells))
    thin = pd.DataFrame.sparse.from_spmatrix(thin) if as_frame else thin
    tiny().fit(X, y)  # Compiling takes memory too.
    tracemalloc.start()
    tiny().fit(thin, cells[1] / 7).predict(thin)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < n_rows * n_columns  # a quarter of a dense float32 copy


@pytest.mark.parametrize(
    "dtype", [object, "Int16", "uint8", "category", ARROW(pa.int32())], ids=str
)
@pytest.mark.parametrize("name", ["poisson", "categorical"])
def test_the_dtype_of_y_and_weights_does_not_matter(name, dtype):
    counts, weights = X["rooms"] % 5, X["rooms"] % 3
    plain = tiny(name).fit(X, counts.tolist(), weights.tolist())
    assert_same(plain, X, tiny(name).fit(X, counts.astype(dtype), weights.astype(dtype)), X)


@pytest.mark.parametrize("dtype", DTYPES["town"], ids=str)
def test_the_dtype_of_labels_does_not_matter(dtype):
    model = tiny("categorical").fit(X, X["town"].astype(dtype))
    assert model.classes_.tolist() == ["Oslo", "Zürich", "東京"]
    assert_same(model, X, tiny("categorical").fit(X, X["town"].tolist()), X)


def test_single_rows_are_read_whatever_dtypes_they_come_out_with():
    mixed = GAPPED.assign(floors=np.resize(np.array([1, 2, "many"], object), len(X)))
    model = tiny().fit(mixed, y)
    rows = [pd.DataFrame([row]) for row in mixed.head(9).to_dict("records")]
    np.testing.assert_allclose([model.predict(row)[0] for row in rows], model.predict(mixed)[:9])


@pytest.mark.parametrize("dtype", [object, float, "string", "Int8", "datetime64[ns]", "category"])
def test_an_empty_column_may_have_any_dtype(dtype):
    model, empty = tiny().fit(GAPPED, y), pd.DataFrame(None, range(1), X.columns).astype(dtype)
    assert_same(model, empty, model, GAPPED[:1])


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("size", X["size"].astype(str), "numbers.*holds text"),
        ("size", X["sold"], "numbers.*holds dates"),
        ("size", X["sold"].astype("category"), "numbers.*holds dates"),
        ("town", X["rooms"], "text.*holds numbers"),
        ("lift", X["lift"].astype(str), "codes.*holds text"),
        ("sold", X["sold"].dt.strftime("%d/%m/%Y"), "dates.*holds text"),
        ("sold", X["sold"].astype(str).mask(X.index == 9, "soon"), "dates.*holds text.*soon"),
        ("sold", X["sold"].astype(str).mask(X.index == 9, "2021-13-01"), "dates.*2021-13-01"),
        ("sold", X["sold"].astype(str) + "T00:00Z", "dates.*holds dates with a time zone"),
        ("sold", X["rooms"], "dates.*holds numbers"),
        ("sold", X["sold"].dt.tz_localize("UTC"), "dates.*holds dates with a time zone"),
        ("wait", X["rooms"], "durations.*holds numbers"),
    ],
)
def test_a_column_that_changed_kind_is_refused(name, values, message):
    with pytest.raises(ValueError, match=f"'{name}' should hold .*{message}.*Convert it"):
        tiny().fit(X, y).predict(X.assign(**{name: values}))


def test_one_unnamed_row_of_zeros_has_gaps_for_its_text_and_dates():
    assert np.isfinite(tiny().fit(X, y).predict(np.zeros((1, 6)))).all()
    model = tiny().fit(GAPPED.to_numpy(), y)
    assert_same(model, np.zeros((1, 6)), model, [[0, 0, None, False, None, None]])
    for numbers in [np.zeros((2, 6)), np.eye(1, 6), pd.DataFrame(np.zeros((1, 6)))]:
        with pytest.raises(ValueError, match="should hold text"):
            model.predict(numbers)


def test_mapie_accepts_a_model_of_text_dates_and_exposure():
    (X, _), rng = table(3000), np.random.default_rng(1)
    X["years"] = rng.uniform(5, 10, len(X))
    y = rng.poisson(X["years"] * np.where(X["town"] == "Oslo", 9, 3))
    model = model_for("poisson", exposure="years").fit(X[:1000], y[:1000])
    conformal = SplitConformalRegressor(model, 0.9, prefit=True)
    assert model.predict(np.zeros((1, 7))) < 1e-6
    _, bounds = conformal.conformalize(X[1000:2000], y[1000:2000]).predict_interval(X[2000:])
    assert 0.86 < np.mean((bounds[:, 0, 0] <= y[2000:]) & (y[2000:] <= bounds[:, 1, 0])) < 0.94


def test_codes_that_lose_their_leading_zeros_are_refused():
    model = tiny().fit(X.assign(town=np.resize(["007", "12", "A", "B"], len(X))), y)
    with pytest.raises(ValueError, match="'town' should hold text"):
        model.predict(X.assign(town=7))


@pytest.mark.parametrize("name", ["normal", "von_mises", "poisson", "categorical"])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("data", [GAPPED.set_axis([*"abcde", 5], axis=1), MATRIX / 2])
def test_the_callers_data_is_never_modified(name, method, data):
    given = data, X["rooms"].to_numpy(float) % 4 * 200, np.arange(len(X)) % 3 + 0.5
    before = copy.deepcopy(given)
    getattr(tiny(name), method)(*given).score(*given)
    for now, then in zip(given, before, strict=True):
        pd.testing.assert_frame_equal(pd.DataFrame(now), pd.DataFrame(then))


def test_an_unsorted_sparse_matrix_with_repeats_and_gaps_is_summed_and_not_modified():
    rng, n = np.random.default_rng(0), len(X)
    data = rng.choice([0, 1, 2, np.nan], 9 * n), rng.integers(0, 200, 9 * n), 9 * np.arange(n + 1)
    messy = sparse.csr_matrix(data, (n, 200), copy=True)
    model = tiny().fit(messy, y)
    assert_same(model, messy, model, messy.toarray())
    np.testing.assert_equal((messy.data, messy.indices, messy.indptr), data)


def test_a_model_does_not_follow_later_changes_to_the_callers_data():
    features, labels = MATRIX.astype(float), MATRIX[:, 0] % 3
    model = tiny("categorical").fit(features, labels)
    before = model.predict(MATRIX)
    features[:], labels[:] = 0, 9
    np.testing.assert_array_equal(model.predict(MATRIX), before)


@pytest.mark.parametrize("blank", ["", " \t"])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_blank_text_is_a_gap(blank, dtype):
    """Web forms and Arrow's CSV reader give blanks where pandas gives gaps."""
    town = X["town"].astype(object).mask(X.index == 1, None)
    gapped, blanked = (X.assign(town=town.mask(GAPS, each).astype(dtype)) for each in (None, blank))
    assert_interchangeable(gapped, blanked)
    model = tiny().fit(gapped, y)
    assert_same(model, gapped[:2], model, blanked[:2])
    mixed = blanked.assign(town=town.mask(GAPS, blank).mask(X.index == 0, " "))
    assert_same(model, gapped, tiny().fit(mixed, y), gapped)


def test_gaps_count_in_one_of_many_columns_that_are_mostly_zero():
    rng = np.random.default_rng(0)
    X, is_gap = 1.0 * (rng.random((3_000, 200)) < 0.02), rng.random(3_000) < 0.04
    X[is_gap, 7], y = np.nan, rng.normal(8 * is_gap)
    for each in (X, sparse.csr_array(X)):
        assert model_for("normal").fit(each, y).predict(each)[is_gap].mean() > 7


@pytest.mark.parametrize("n_bins", [0, 3])
@pytest.mark.parametrize("n_others", [0, 1])
def test_the_rounding_errors_of_a_computed_column_are_no_signal(n_bins, n_others):
    price, is_other = np.linspace(5, 100, len(X)), np.arange(len(X)) < n_others
    rate = np.where(is_other, 0.05, (1.2 * price - price) / price)
    assert len(np.unique(rate)) > 3
    model = tiny(n_bins=n_bins).fit(X.assign(rate=rate), y)
    computed, typed = (model.predict_dist(X.assign(rate=each)) for each in (rate, rate.round(2)))
    np.testing.assert_allclose(typed.interval(0.9), computed.interval(0.9), rtol=1e-6)


def test_large_whole_numbers_that_differ_little_still_count():
    digit = np.arange(len(X)) % 10
    model = model_for("normal").fit(X.assign(serial=10**15 + digit), digit)
    assert model.score(X.assign(serial=10**15 + digit), digit) > 0.9
