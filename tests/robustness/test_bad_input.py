"""Bad input raises a ValueError that names the cause and the remedy."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

from tests.families.cases import NAMES, simulate
from tests.robustness.helpers import IGNORE_CUT_OFF, table, tiny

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
        tiny(early_stopping=True).fit(**{"X": X, "y": y} | arguments)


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
