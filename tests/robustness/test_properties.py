"""Whatever the frame, target or parameters: finite predictions, or a ValueError."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.families.cases import NAMES, family_for, fitted, simulate
from tests.robustness.helpers import ZEROS_APART, assert_finite, assert_same, parameters, tiny

# The library's advice is expected here. NumPy's warnings of overflow or NaN are not.
pytestmark = pytest.mark.filterwarnings("error", "ignore::UserWarning")


def seeded(n_examples):
    return settings(
        max_examples=n_examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


FLOATS = st.floats(allow_nan=False, allow_infinity=False)
CELLS = [
    (FLOATS, ["float64", "Float64"]),
    (st.integers(-(2**63), 2**63 - 1), ["Int64"]),
    (st.integers(0, 3), ["UInt8", "float32"]),
    (st.booleans(), ["boolean"]),
    (st.text(max_size=3), ["string", "category"]),
    (st.sampled_from(["a", "A", "1", "1.0", "", "nan", "inf"]), ["string[pyarrow]", "category"]),
    (st.datetimes(), ["datetime64[us]"]),
    (st.timedeltas(pd.Timedelta(days=-999), pd.Timedelta(days=999)), ["timedelta64[ns]"]),
    (st.integers(0, 2) | st.sampled_from(["x", 0.5]), ["category"]),
]


@st.composite
def frames(draw):
    """A frame of objects, and the same values under other dtypes."""
    n_rows, plain, dtypes = draw(st.integers(2, 25)), {}, {}
    for name in draw(st.lists(st.text(max_size=2), min_size=1, max_size=4, unique=True)):
        cells, choices = draw(st.sampled_from(CELLS))
        values = draw(st.lists(cells | st.none(), min_size=n_rows, max_size=n_rows))
        plain[name] = pd.Series(values, dtype=object)
        is_text = any(isinstance(value, str) for value in values)
        dtypes[name] = draw(
            st.sampled_from([c for c in choices if is_text or c != "category"] or "O")
        )
    return pd.DataFrame(plain), pd.DataFrame(plain).astype(dtypes)


@pytest.mark.slow
@seeded(60)
@given(frames(), st.sampled_from([0, 4]))
def test_any_frame_gives_one_finite_model_that_can_be_stored(pair, n_bins):
    plain, typed = pair
    y = np.arange(len(plain)) % 5
    model = tiny(n_bins=n_bins).fit(plain, y)
    assert_finite(model, plain)
    assert_same(model, plain, pickle.loads(pickle.dumps(tiny(n_bins=n_bins).fit(typed, y))), typed)
    np.testing.assert_allclose(model.predict(typed[-1:]), model.predict(plain)[-1:], atol=1e-9)


def targets(name):
    """Values in the family's support, of magnitudes from 1e-30 to 1e30."""
    n_rows, support = st.integers(2, 20), family_for(name).support
    if name == "plackett_luce":
        return st.lists(st.permutations([1, 2, 3, np.nan]), min_size=2).map(np.array)
    if name in ("bernoulli", "categorical", "ordinal"):
        labels = st.lists(st.integers(0, 1 if name == "bernoulli" else 9), max_size=20)
        return labels.map(lambda drawn: np.array([0, 1, *drawn]))
    if name == "dirichlet":
        parts = arrays(float, st.tuples(n_rows, st.just(3)), elements=st.floats(1e-15, 1e15))
        return parts.map(lambda y: y / y.sum(axis=1, keepdims=True))
    values = st.floats(1e-30, min(support.upper, 1e30), exclude_max=True)
    if support.integer:
        values = st.integers(0, getattr(family_for(name), "trials", 10**15)).map(float)
    elif support.lower < 0:
        values |= values.map(np.negative)
    if support.contains(0):
        values |= st.just(0.0)
    shape = st.tuples(n_rows, st.just(2)) if name == "multivariate_normal" else n_rows
    return arrays(float, shape, elements=values)


@pytest.mark.parametrize("name", NAMES)
@seeded(12)
@given(data=st.data())
def test_any_target_in_the_support_gives_finite_predictions(name, data):
    y = data.draw(targets(name))
    assume(y.any() or name not in [*ZEROS_APART, "zero_one_inflated_beta"])
    X = np.linspace(0, 1, len(y))[:, None]
    weights = data.draw(st.none() | arrays(float, len(y), elements=st.floats(1e-6, 1e6)))
    model = tiny(name, solver=data.draw(st.sampled_from(["adam", "lbfgs"]))).fit(X, y, weights)
    assert_finite(model, X[:3])
    assert not np.isnan(model.predict_dist(X).log_prob(y)).any()


@pytest.mark.parametrize("name", NAMES)
@seeded(12)
@given(data=st.data())
def test_any_parameters_that_a_network_can_give_make_a_sound_distribution(name, data):
    family, *_ = fitted(family_for(name), simulate(name, 30)[1])
    shape = 2, 3, len(family.raw_names())
    raw = data.draw(arrays(float, shape, elements=st.floats(-30, 30) | st.floats(-1e12, 1e12)))
    dist = family.pool(raw)
    finite = {key: np.isfinite(values).all() for key, values in parameters(dist).items()}
    assert all(finite[key] for key in finite.keys() - {"edges"})  # A histogram's tails are open.
    assert np.isfinite(dist.entropy()).all()
    assert not np.isnan(dist.log_prob(dist.sample(random_state=0))).any()
    if hasattr(dist, "ppf") and name not in ("von_mises", "ordinal"):
        quantiles = dist.quantile([0.05, 0.5, 0.95])
        assert np.isfinite([dist.mean(), *quantiles.T]).all()
        assert (np.diff(quantiles) >= 0).all()
