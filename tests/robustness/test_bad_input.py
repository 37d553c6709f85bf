"""Bad input and oversized requests raise a ValueError that names the cause and the remedy."""

import tracemalloc
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skprob import DistributionRegressor
from tests.families.cases import NAMES, simulate
from tests.robustness.helpers import IGNORE_CUT_OFF, TINY, model_for, table, tiny

pytestmark = pytest.mark.filterwarnings("error", IGNORE_CUT_OFF)

X, y = table()
ESTIMATORS = ["normal", "least_squares", "gamma", "bernoulli", "categorical", "plackett_luce"]


@pytest.mark.parametrize("name", [*NAMES, "auto"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, None, pd.NA])
def test_a_target_that_is_not_finite(name, value):
    X, y = simulate("gamma" if name == "auto" else name, 40)
    y = y.astype(type(value) if isinstance(value, float) else object)
    y[slice(None) if name == "plackett_luce" else 3] = value  # A ranking may leave items out.
    with pytest.raises(ValueError, match=r"\by\b.*(NaN|infinit|missing|no item).*\. [A-Z]"):
        tiny(name).fit(X, y)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_array, list])
@pytest.mark.parametrize("dtype", [np.float32, object])
def test_an_infinite_feature(container, dtype):
    X, y = simulate("normal", 40)
    X = X.astype(float if container is sparse.csr_array else dtype)
    model = tiny().fit(container(X), y)
    X[3, 1] = -np.inf
    for call in [lambda X: tiny().fit(X, y), model.predict]:
        with pytest.raises(ValueError, match=r"X contains infinity in 1 places\. Replace"):
            call(container(X))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sample_weight": np.where(y == y[0], -1, 1)}, "1 negative.*such as -1. Use finite"),
        ({"sample_weight": y * np.nan}, "NaN.*Use finite"),
        ({"sample_weight": y * 0}, "zero in every row. Give"),
        ({"sample_weight": [1, 2]}, r"sample_weight has shape \(2,\). Give"),
        ({"sample_weight": X["town"]}, "sample_weight must hold numbers"),
        ({"y": None}, "y is None"),
        ({"y": y[1:].to_numpy()}, "X has 120 rows.*one target for each row"),
        ({"y": X["town"]}, "y must hold numbers.*classifier"),
        ({"y": X["sold"]}, "y must hold real numbers"),
        ({"y": X[["size", "size"]]}, "names .* repeat"),
        ({"X": X[:0], "y": y[:0]}, "at least one row"),
        ({"X": X[:1], "y": y[:1]}, "only 1 sample. Add more"),
        ({"X": X["size"].to_numpy()}, "Reshape your data"),
        ({"X": X[["size", "size"]]}, "several columns named 'size'. Rename"),
        ({"X": X.assign(size=1j)}, "split column 'size'"),
        ({"groups": [1, 2]}, r"groups has shape \(2,\). Give"),
        ({"groups": np.ones(len(X))}, "only 1 group. Add more"),
        ({"X_val": X}, "X_val and y_val go together"),
        ({"X_val": X, "y_val": X[["size", "rooms"]]}, "Pass the same outputs"),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        tiny().fit(**{"X": X, "y": y} | arguments)


@pytest.mark.parametrize("name", ["bernoulli", "categorical"])
def test_one_class(name):
    with pytest.raises(ValueError, match=r"only one class, 'a'.*Add rows"):
        tiny(name).fit(X, ["a"] * len(X))
    with pytest.raises(ValueError, match="only one class, True, among the rows with weight"):
        tiny(name).fit(X, X["lift"], sample_weight=X["lift"])


def test_three_classes_for_bernoulli():
    with pytest.raises(ValueError, match=r"3 classes.*CategoricalClassifier"):
        tiny("bernoulli").fit(X, X["town"])


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (X.drop(columns="town"), "now missing:\n- town"),
        (X.assign(extra=1), "unseen at fit time:\n- extra"),
        (X.iloc[:, ::-1], "same order"),
    ],
)
@pytest.mark.parametrize("method", ["predict", "predict_uncertainty", "partial_fit", "score"])
def test_changed_columns(changed, message, method):
    model = tiny().fit(X, y)
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(*[changed, y][: 1 if "predict" in method else 2])


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_parameter_is_checked(name):
    data = simulate(name, 40)
    for parameter in tiny(name).get_params(deep=False):
        for value in ["nonsense", -1.5, np.nan, object()]:
            with pytest.raises(ValueError, match=parameter):
                tiny(name).set_params(**{parameter: value}).fit(*data)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_unfitted_model_says_so(name):
    for method in ["predict", "predict_dist", "predict_uncertainty"]:
        with pytest.raises(NotFittedError):
            getattr(tiny(name), method)(X)


MANY = 200_000
OVERSIZED = {
    "classes": ("categorical", {}, np.arange(MANY), "200,000 classes.*limit is 10,000.*regressor"),
    "covariance": ("multivariate_normal", {}, np.eye(40, 3000), "limit for a full cov.* is 64"),
    "items": ("plackett_luce", {}, np.tile(np.arange(20_000), (4, 1)), "limit is 10,000"),
    "outputs": ("bernoulli", {}, sparse.eye(MANY, format="csr"), "limit is 10,000"),
    "units": ("normal", {"hidden_layer_sizes": 10**9}, y, "limit is.*hidden_layer_sizes"),
    "layers": ("normal", {"hidden_layer_sizes": (10**5, 10**5)}, y, "weights, and the limit is"),
    "history": ("normal", {"hidden_layer_sizes": (10**4,) * 2, "solver": "lbfgs"}, y, "limit"),
    "members": ("normal", {"n_members": 10**9}, y, "n_members.*limit of 1,000"),
    "bins": ("normal", {"n_bins": 10**9}, y, "n_bins.*limit of 1,024"),
    "epochs": ("normal", {"max_iter": 10**12}, y, "max_iter.*limit"),
}


@pytest.mark.parametrize("case", OVERSIZED)
def test_an_oversized_request_is_refused_before_it_takes_memory(case):
    name, params, y, message = OVERSIZED[case]
    X = np.linspace(0, 1, y.shape[0])[:, None]
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            model_for(name, **params).fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_partial_fit_refuses_a_billion_units():
    with pytest.raises(ValueError, match=r"limit is.*hidden_layer_sizes"):
        tiny(hidden_layer_sizes=10**9).partial_fit(X, y)


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names += [tag, *dict(attributes)]

    def handle_data(self, data):
        self.text += data


def test_names_and_labels_stay_text_in_html():
    name = "<blink>\"' blink='$x$<script>"
    features = pd.DataFrame({name: np.where(X["lift"], name, "b")})
    labels = features[name]
    model = DistributionRegressor({name: "categorical"}, categorical_features=[name], **TINY)
    classifier = tiny("categorical", class_weight={name: 2}).fit(features, labels)
    dist = classifier.predict_dist(features.set_axis(labels))
    for shown in [clone(model), model.fit(features, labels), classifier, dist]:
        page = Tags(shown._repr_html_())
        assert "blink" not in page.names
        assert "<blink>" in page.text
