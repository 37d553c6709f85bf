"""`predict_dist` through scikit-learn's wrappers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    GridSearchCV,
    RandomizedSearchCV,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)

from skprob import (
    DistributionRegressor,
    predict_dist,
)
from skprob.metrics import (
    crps,
    neg_nll_scorer,
    nll,
)
from tests.linear_table import TINY, X, groups, least_squares, price, retransformed, tiny, y

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def test_pipeline_with_a_column_transformer_keeps_the_index():
    table = X.assign(town=np.array(list("xyz"))[groups % 3])
    columns = make_column_transformer((OneHotEncoder(), ["town"]), (StandardScaler(), ["a", "b"]))
    steps = [("columns", columns), ("skip", "passthrough"), ("none", None), ("model", tiny())]
    pipeline = Pipeline(steps).fit(table, y)
    dist = predict_dist(pipeline, table)
    assert_array_equal([dist.mean(), dist.std()], pipeline.predict(table, return_std=True))
    assert dist.index.equals(X.index)


WRAPPERS = {
    "pipeline": lambda inner: make_pipeline(StandardScaler(), inner),
    "one_step": make_pipeline,
    "search": lambda inner: RandomizedSearchCV(inner, {}, n_iter=1, cv=2, scoring=neg_nll_scorer),
    "target": lambda inner: TransformedTargetRegressor(
        inner, func=np.arcsinh, inverse_func=np.sinh
    ),
}


@pytest.mark.parametrize("outer", WRAPPERS)
@pytest.mark.parametrize("inner", WRAPPERS)
@pytest.mark.long
def test_wrappers_nest_in_any_order(outer, inner):
    model = WRAPPERS[outer](WRAPPERS[inner](tiny())).fit(X, y)
    for wrapped in model, make_pipeline(FrozenEstimator(model)):
        dist = predict_dist(wrapped, X[:5])
        assert_allclose(dist.median(), model.predict(X[:5]), rtol=1e-9)
        assert dist.index.equals(X.index[:5])


def test_a_wrapper_that_hides_the_distribution_is_named():
    model = make_pipeline(StandardScaler(), VotingRegressor([("only", tiny())])).fit(X, y)
    with pytest.raises(ValueError, match=r"VotingRegressor \(inside Pipeline\)"):
        predict_dist(model, X)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_unfitted_wrappers_say_so(wrapper):
    with pytest.raises(NotFittedError):
        predict_dist(WRAPPERS[wrapper](tiny()), X)


def test_a_search_without_refit_is_refused():
    search = GridSearchCV(tiny(), {}, cv=2, refit=False).fit(X, y)
    with pytest.raises(ValueError, match="refit=False"):
        predict_dist(search, X)


def test_log1p_gives_a_shifted_lognormal():
    model = retransformed(func=np.log1p, inverse_func=np.expm1).fit(X, price)
    mean, scale = least_squares(np.log1p(price))
    expected = stats.lognorm(scale, loc=-1, scale=np.exp(mean))
    dist = predict_dist(model, X)
    assert_allclose(nll(price, dist), -expected.logpdf(price).mean(), rtol=1e-5)
    assert_allclose(dist.mean(), expected.mean(), rtol=1e-4)


def test_box_cox_has_its_jacobian_in_the_nll():
    model = retransformed(transformer=PowerTransformer("box-cox")).fit(X, price)
    z, power = stats.boxcox(price)
    log_density = stats.norm.logpdf(z, *least_squares(z)) + (power - 1) * np.log(price)
    assert_allclose(-neg_nll_scorer(model, X, price), -log_density.mean(), rtol=1e-5)


@pytest.mark.parametrize(
    "transformer",
    [
        {"func": np.log1p, "inverse_func": np.expm1},
        {"transformer": PowerTransformer("box-cox")},
        {"func": np.sqrt, "inverse_func": np.square},
    ],
    ids=["log1p", "box-cox", "sqrt"],
)
def test_the_density_integrates_to_one(transformer):
    # Values near zero leave much of the normal where the inverse does not exist.
    dist = predict_dist(retransformed(**transformer).fit(X, y.abs()), X[:3])
    t = np.linspace(-30, 6, 2001)[:, None]
    density = dist.pdf(dist.support().lower + np.exp(t))
    assert_allclose(integrate.trapezoid(density * np.exp(t), t, axis=0), 1, rtol=1e-5)


@pytest.mark.parametrize(
    ("transformer", "forward", "slope"),
    [
        (None, lambda v: v, np.ones_like),
        (RobustScaler().set_output(transform="pandas"), lambda v: v, np.ones_like),
        (MinMaxScaler(), lambda v: v, np.ones_like),
        (
            FunctionTransformer(special.logit, special.expit),
            special.logit,
            lambda v: 1 / v / (1 - v),
        ),
        (FunctionTransformer(lambda v: -np.log(v), lambda z: np.exp(-z)), np.log, np.reciprocal),
        (
            make_pipeline(FunctionTransformer(np.log, np.exp), StandardScaler()),
            np.log,
            np.reciprocal,
        ),
    ],
    ids=["none", "pandas", "min-max", "logit", "decreasing", "pipeline"],
)
def test_any_monotone_transformer_changes_the_variable(transformer, forward, slope):
    share = special.expit(y).to_numpy()
    dist = predict_dist(retransformed(transformer=transformer).fit(X, share), X)
    z = forward(share)
    expected = stats.norm(*least_squares(z))
    assert_allclose(dist.log_prob(share), expected.logpdf(z) + np.log(slope(share)), atol=1e-3)
    assert_allclose(dist.cdf(share), expected.cdf(z), atol=1e-4)
    assert_allclose(forward(dist.quantile(0.9)), expected.ppf(0.9), atol=1e-4)


def test_a_quantile_transformer_rules_out_values_beyond_its_own():
    transformer = QuantileTransformer(n_quantiles=20, output_distribution="normal")
    model = retransformed(transformer=transformer).fit(X, price)
    dist = predict_dist(model, X)
    assert_allclose(dist.median(), model.predict(X), rtol=1e-3)
    assert np.isfinite(nll(price, dist))
    assert nll(price + price.max(), dist) == np.inf
    assert np.isfinite(crps(price + price.max(), dist))


def test_each_output_has_its_own_column_of_the_transformer():
    targets = pd.DataFrame({"price": price, "area": (9 + X["b"] + y) ** 2})
    model = retransformed(transformer=PowerTransformer("box-cox")).fit(X, targets)
    alone = [predict_dist(clone(model).fit(X, targets[name]), X) for name in targets]
    dist = predict_dist(model, X)
    assert_allclose(dist.median(), model.predict(X), rtol=1e-9)
    assert_allclose(nll(targets, dist), sum(map(nll, targets.T.to_numpy(), alone)), rtol=1e-5)


def test_a_multivariate_normal_passes_only_through_a_linear_transformer():
    targets = np.column_stack([1e6 + 1e3 * y, price])
    model = TransformedTargetRegressor(
        DistributionRegressor("multivariate_normal", **TINY), transformer=StandardScaler()
    ).fit(X, targets)
    scaled, unit = model.regressor_.predict_dist(X), targets.std(axis=0)
    dist = predict_dist(model, X)
    assert_allclose(dist.mean(), model.predict(X))
    assert_allclose(dist.cov(), scaled.cov() * np.outer(unit, unit))

    model.set_params(transformer=None, func=np.log, inverse_func=np.exp).fit(X, targets)
    with pytest.raises(ValueError, match="FunctionTransformer is not linear"):
        predict_dist(model, X)
