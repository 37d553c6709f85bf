"""What every distribution does with its rows, parameters, storage and display."""

import inspect
import io
import pickle
import pickletools

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal

from skprob import _format
from skprob import distributions as sd
from tests.distributions.cases import CASES

LABELS = pd.Index(["first", "second", "third"], name="row")


@pytest.fixture(params=CASES)
def dist(request):
    return CASES[request.param]._labelled(LABELS, "target")


def assert_same(actual, expected):
    y = expected.sample(random_state=0)
    assert type(actual) is type(expected)
    assert_array_equal(actual.log_prob(y), expected.log_prob(y))
    pd.testing.assert_index_equal(actual.index, expected.index)
    assert actual.name == expected.name


def test_every_public_distribution_has_a_case():
    public = {getattr(sd, name) for name in sd.__all__}
    kinds = {kind for kind in public if inspect.isclass(kind) and issubclass(kind, sd.Distribution)}
    concrete = kinds - {sd.ContinuousDistribution, sd.CountDistribution}
    assert {kind for kind in concrete if not inspect.isabstract(kind)} <= set(
        map(type, CASES.values())
    )


@pytest.mark.parametrize(
    "key", [1, -1, slice(1, None), [2, 0, 0], np.array([True, False, True])], ids=str
)
def test_selected_rows_keep_their_distributions_and_labels(dist, key):
    rows, y = np.atleast_1d(np.arange(3)[key]), dist.sample(random_state=0)
    assert_allclose(dist[key].log_prob(y[rows]), dist.log_prob(y)[rows], rtol=1e-12)
    assert list(dist[key].index) == list(LABELS[rows])
    assert dist[key].name == "target"


def test_no_rows_give_empty_results(dist):
    none = dist[:0]
    assert len(none) == len(none.entropy()) == len(none.mode()) == len(none.to_frame()) == 0
    assert none.log_prob(none.sample()).shape == (0,)


def test_one_row_broadcasts_and_other_lengths_are_refused(dist):
    y = dist[1].sample(4, random_state=0)[:, 0]
    assert_allclose(dist[1].log_prob(y), dist[[1] * 4].log_prob(y), rtol=1e-12)
    with pytest.raises(ValueError, match="do not match 3 rows"):
        dist.log_prob(y)


def test_concatenate_undoes_iteration(dist):
    assert_same(sd.concatenate(dist), dist)


def test_samples_are_seeded_and_leave_the_global_state_alone(dist):
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    draws = dist.sample(20, random_state=1)
    assert draws.shape[:2] == (20, 3)
    assert dist.sample(random_state=1).shape == draws.shape[1:]
    assert_array_equal(draws, dist.sample(20, np.random.default_rng(1)))
    assert not np.array_equal(draws, dist.sample(20, np.random.RandomState(2)))
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.long
def test_entropy_is_the_mean_surprise_of_samples(dist):
    surprise = -dist.log_prob(dist.sample(4000, random_state=0))
    assert (np.abs(surprise.mean(axis=0) - dist.entropy()) < 4 * surprise.std(axis=0) / 63).all()


def test_it_is_immutable_and_no_array(dist):
    with pytest.raises(AttributeError, match="immutable"):
        dist.name = "other"
    with pytest.raises(TypeError, match=r"mean\(\)"):
        np.asarray(dist)
    assert not any(v.flags.writeable for v in dist.params.values() if isinstance(v, np.ndarray))


@pytest.mark.parametrize(
    "key", [key for key, d in CASES.items() if not isinstance(d, sd.Joint | sd.Transformed)]
)
def test_the_constructor_takes_params_and_leaves_the_callers_arrays_alone(key):
    dist = CASES[key]
    given = {k: v.copy() if isinstance(v, np.ndarray) else v for k, v in dist.params.items()}
    settings = {
        k: getattr(dist, k) for k in ("classes", "names", "period", "knots") if hasattr(dist, k)
    }
    rebuilt = type(dist)(**given, **settings, index=LABELS, name="target")
    for name, value in given.items():
        if isinstance(value, np.ndarray):
            assert_array_equal(value, getattr(dist, name))
            value[...] = np.nan
    assert_same(rebuilt, dist._labelled(LABELS, "target"))


@pytest.mark.long
def test_arguments_are_left_alone_and_results_are_the_callers_own(dist):
    y = dist.sample(random_state=0)
    kept = y.copy()
    for method in "log_prob", "cdf", "crps", "point_mass":
        if hasattr(dist, method):
            getattr(dist, method)(y)
    assert_array_equal(y, kept)
    assert y.flags.writeable
    summaries = [name for name in ("mean", "median", "mode", "std") if hasattr(dist, name)]
    assert all(getattr(dist, name)().flags.writeable for name in summaries)


def through_joblib(dist):
    joblib.dump(dist, file := io.BytesIO())
    return joblib.load(io.BytesIO(file.getvalue()))


def through_skops(dist):
    data = skops.io.dumps(dist)
    return skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))


@pytest.mark.parametrize(
    "store", [lambda d: pickle.loads(pickle.dumps(d)), through_joblib, through_skops]
)
def test_storage_round_trips(dist, store):
    assert_same(store(dist), dist)


def test_a_pickle_names_nothing_private_and_nothing_of_pandas(dist):
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(dist)) if isinstance(word, str)]
    assert "skprob_format" in words
    assert not [word for word in words if word.startswith("skprob.") and "._" in word]
    assert not [word for word in words if word.startswith(("pandas", "scipy"))]


def test_a_newer_format_is_refused(dist, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_format, "FORMAT", _format.FORMAT + 1)
        data = pickle.dumps(dist)
    with pytest.raises(ValueError, match="Upgrade skprob"):
        pickle.loads(data)


DAYS = pd.DatetimeIndex(["2024-03-30", "2024-03-31", "2024-04-02"], name="day")


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(4, 10, 2),
        pd.Index([3, None, 1], dtype="Int64"),
        pd.Index(["é", 2, (1, 2)], tupleize_cols=False),
        pd.CategoricalIndex(list("bab"), categories=list("cba"), ordered=True),
        pd.interval_range(0, 3),
        pd.MultiIndex.from_arrays([DAYS, LABELS]),
        DAYS.tz_localize("Europe/Paris"),
        DAYS.to_period("D"),
    ],
    ids=lambda index: str(index.dtype),
)
def test_every_kind_of_index_is_stored(index):
    dist = sd.Normal([0, 1, 2], 1, index=index)
    assert_same(pickle.loads(pickle.dumps(dist)), dist)
    assert_same(through_skops(dist), dist)


def test_frames_and_reprs_show_the_rows(dist):
    assert list(dist.to_frame().index) == list(LABELS)
    many = dist[np.zeros(10_000, dtype=int)]
    assert repr(many).startswith(f"{type(dist).__name__}(")
    assert len(repr(many)) < 1000
    assert "5 of 10,000 rows" in many._repr_html_()


TEXT = ["<script>alert(1)</script>", "$x$"]


@pytest.mark.parametrize(
    "dist",
    [
        sd.Normal([0, 1], 1, index=TEXT),
        sd.Normal(0, 1, name=" ".join(TEXT)),
        sd.Bernoulli(0.5, TEXT),
        sd.Categorical([0.5, 0.5], TEXT),
        sd.PlackettLuce([0, 1], TEXT),
        sd.Joint([sd.Normal(0, 1)] * 2, TEXT),
    ],
    ids=["index", "name", "two classes", "classes", "items", "outputs"],
)
def test_users_text_stays_text_in_html(dist):
    html = dist._repr_html_()
    assert "<script>" not in html
    assert "&lt;script&gt;" in html
    assert html.index("mathjax_ignore") < html.index("$x$")


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: sd.Normal(0, [1, 0]), "scale must be positive"),
        (lambda: sd.Gamma(np.nan, 1), "concentration must be positive"),
        (lambda: sd.Poisson("many"), "array of numbers"),
        (lambda: sd.Laplace([[0]], 1), "rows first"),
        (lambda: sd.Beta([1, 2], [1, 2, 3]), "same number of rows"),
        (lambda: sd.Normal(0, 1, index=[1, 2]), "2 labels for 1 rows"),
        (lambda: sd.Categorical([0.5, 0.6]), "sum to 1"),
        (lambda: sd.Bernoulli(0.5, ["a", "a"]), "2 distinct labels"),
        (lambda: sd.GaussianMixture([0.5, 0.5], [0, 1, 2], 1), "3 components"),
        (lambda: sd.MultivariateNormal([0, 0], [[1, 0.5], [0.5, 1]]), "cholesky"),
        (lambda: sd.MultivariateNormal([0, 0], np.eye(3)), "a row and a column for each"),
        (lambda: sd.VonMises(0, 1, [360, 24]), "one number for all rows"),
        (lambda: sd.ZeroInflated(0.5, sd.Normal(0, 1)), "got a Normal"),
        (lambda: sd.ZeroInflated(0.5, sd.VonMises(0, 1)), "got a VonMises"),
        (lambda: sd.ZeroInflated(1.5, sd.Poisson(1)), "between 0 and 1"),
        (lambda: sd.Normal(0, 1).quantile(95), "between 0 and 1"),
        (lambda: sd.Normal(0, 1).interval(90), "between 0 and 1"),
        (lambda: sd.Normal(0, 1).sample(-1), "number of draws"),
        (lambda: sd.concatenate([sd.Normal(0, 1), sd.Poisson(1)]), "single type"),
        (lambda: sd.concatenate([sd.VonMises(0, 1), sd.VonMises(0, 1, 24)]), "same period"),
    ],
)
def test_bad_input_is_refused_with_its_cause(build, message):
    with pytest.raises(ValueError, match=message):
        build()
