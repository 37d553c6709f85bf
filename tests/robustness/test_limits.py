"""Oversized requests are refused before they take memory, and users' text stays text."""

import re
import tracemalloc
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from skprob import DistributionRegressor
from tests.robustness.helpers import IGNORE_CUT_OFF, ROOT, TINY, model_for, table, tiny

pytestmark = pytest.mark.filterwarnings("error", IGNORE_CUT_OFF)

X, y = table()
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
    "components": ("gaussian_mixture", {"family__n_components": 10**6}, y, "1 to 1,000"),
    "batch": ("normal", {"batch_size": MANY, "hidden_layer_sizes": 10**4}, np.ones(MANY), "limit"),
    "epochs": ("normal", {"max_iter": 10**12}, y, "max_iter.*limit"),
}


@pytest.mark.parametrize("case", OVERSIZED)
def test_an_oversized_request_is_refused_at_once_by_a_documented_limit(case):
    name, params, y, message = OVERSIZED[case]
    X = np.linspace(0, 1, y.shape[0])[:, None]
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message) as refusal:
            model_for(name).set_params(**params).fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    limit = re.search(r"(?:limit|1 to)\D*([\d,]*\d)", str(refusal.value))[1]
    assert f"| {limit} |" in (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")


def test_a_quantity_given_to_a_classifier_is_refused():
    values = np.random.default_rng(0).normal(size=MANY)
    with pytest.raises(ValueError, match=r"y is continuous.*Use a regressor"):
        tiny("categorical").fit(values[:, None], values)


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
