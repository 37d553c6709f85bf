"""A GLM's coefficients, against statsmodels, lifelines and the Hessian of SciPy's likelihood."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import sparse, stats
from scipy.special import expit
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.numdiff import approx_hess

import skprob
from skprob import DistributionRegressor, GaussianNLLRegressor, families
from skprob.calibration import CalibratedRegressorCV
from skprob.inspection import coefficients
from tests.families.cases import NAMES, estimator_for, simulate
from tests.linear_table import GLM

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

N = 200
rng = np.random.default_rng(0)
X = pd.DataFrame({"age": rng.normal(50, 10, N), "region": rng.choice(["west", "east", "north"], N)})
DESIGN = np.column_stack([np.ones(N), X["age"], X["region"] == "north", X["region"] == "west"])
TERMS = ["intercept", "age", "region[north]", "region[west]"]
eta = DESIGN @ [-2, 0.04, 0.5, -0.4]
years = rng.uniform(0.5, 2, N)
amount = 300 + 80 * eta + rng.normal(size=N) * 30 * np.exp(eta / 2)
positive = 1000 * np.exp(eta) * rng.gamma(2, size=N)
counts = rng.poisson(years * np.exp(eta) * rng.gamma(2, size=N))
event = rng.random(N) < expit(eta)
grade = np.digitize(2 * eta + rng.logistic(size=N), [-1, 0, 1.5])
weights = rng.uniform(0.2, 5, N)


def glm(family, **params):
    return DistributionRegressor(family, **GLM | params)


def least_squares(X=X, y=amount, **params):
    return GaussianNLLRegressor(**GLM).fit(X, y, **params)


def assert_matches(table, estimates, errors):
    np.testing.assert_allclose(table["estimate"], np.ravel(estimates), rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(table["std_err"], np.ravel(errors), rtol=1e-3)


def test_least_squares_has_students_intervals():
    table, fit = coefficients(least_squares(), coverage=0.9), sm.OLS(amount, DESIGN).fit()
    assert table.index.names == ["parameter", "term"]
    assert table.index.tolist() == [("loc", term) for term in TERMS]
    assert_matches(table, fit.params, fit.bse)
    np.testing.assert_allclose(table[["lower", "upper"]], fit.conf_int(0.1), rtol=1e-6)


def test_lognormal_is_least_squares_on_log_y():
    table = coefficients(glm(families.LogNormalFamily(constant="sigma")).fit(X, positive))
    fit = sm.OLS(np.log(positive), DESIGN).fit()
    assert_matches(table.loc["mu"], fit.params, fit.bse)
    assert table.loc[("sigma", "intercept"), "estimate"] == pytest.approx(np.log(fit.resid.std()))


def test_a_known_scale_is_not_measured():
    table = coefficients(GaussianNLLRegressor(7.0, **GLM).fit(X, amount))
    fit = sm.OLS(amount, DESIGN).fit()
    assert_matches(table, fit.params, 7 * fit.bse / fit.scale**0.5)


def test_logistic():
    table = coefficients(skprob.BernoulliClassifier(**GLM).fit(X, event))
    fit = sm.Logit(event, DESIGN).fit(disp=0)
    assert_matches(table, fit.params, fit.bse)
    np.testing.assert_allclose(table[["lower", "upper"]], fit.conf_int(), rtol=1e-4)


def test_multinomial_is_measured_against_the_first_class():
    table = coefficients(skprob.CategoricalClassifier(**GLM).fit(X, np.array([*"abcd"])[grade]))
    fit = sm.MNLogit(grade, DESIGN).fit(disp=0)
    assert table.index.unique("parameter").tolist() == ["probs[b]", "probs[c]", "probs[d]"]
    assert_matches(table, fit.params.T, fit.bse.T)


def test_ordinal():
    table = coefficients(skprob.OrdinalClassifier(**GLM).fit(X, grade))
    fit = OrderedModel(grade, DESIGN[:, 1:], distr="logit").fit(method="newton", disp=0)
    order = [3, 0, 1, 2, 4, 5]  # The first threshold is minus the intercept.
    assert_matches(table, fit.params[order] * [-1, 1, 1, 1, 1, 1], fit.bse[order])


def test_poisson_with_exposure():
    table = coefficients(glm("poisson", exposure="years").fit(X.assign(years=years), counts))
    fit = sm.Poisson(counts, DESIGN, exposure=years).fit(disp=0)
    assert_matches(table.loc["rate"], fit.params, fit.bse)


def test_negative_binomial():
    family = families.NegativeBinomialFamily(constant="dispersion")
    fit = sm.NegativeBinomial(counts, DESIGN).fit(method="newton", disp=0)
    *betas, alpha = fit.params
    errors = fit.bse / [1, 1, 1, 1, alpha]
    assert_matches(coefficients(glm(family).fit(X, counts)), [*betas, np.log(alpha)], errors)


def test_gamma():
    table = coefficients(glm(families.GammaFamily(constant="concentration")).fit(X, positive))
    dispersion = np.exp(-table.loc[("concentration", "intercept"), "estimate"])
    model = sm.GLM(positive, DESIGN, sm.families.Gamma(sm.families.links.Log()))
    fit = model.fit(scale=dispersion, tol=1e-13)
    assert_matches(table.loc["mean"], fit.params, fit.bse)


def test_tweedie_reports_its_own_dispersion_and_power():
    y = skprob.distributions.Tweedie(500 * np.exp(eta), 40, 1.5).sample(random_state=0)
    model = glm(families.TweedieFamily(constant="dispersion")).fit(X, y)
    table, dist = coefficients(model), model.predict_dist(X[:1])
    dispersion, power = table["estimate"].iloc[-2:]
    assert [np.exp(dispersion), 1 + expit(power)] == pytest.approx([*dist.dispersion, *dist.power])
    family = sm.families.Tweedie(var_power=1 + expit(power))
    fit = sm.GLM(y, DESIGN, family).fit(scale=np.exp(dispersion), tol=1e-13)
    assert_matches(table.loc["mu"], fit.params, fit.bse)


def assert_maximises(table, log_likelihood):
    at, scale = table["estimate"].to_numpy(), table["std_err"].to_numpy()

    def in_errors(z):
        return log_likelihood(*(DESIGN @ part for part in np.split(at + z * scale, 2))).sum()

    slopes = [(in_errors(step) - in_errors(-step)) / 2e-5 for step in 1e-5 * np.eye(len(at))]
    np.testing.assert_allclose(slopes, 0, atol=1e-4)
    covariance = np.linalg.inv(-approx_hess(0 * at, in_errors, 1e-3))
    np.testing.assert_allclose(covariance.diagonal(), 1, rtol=2e-3)


def test_the_spread_has_coefficients_too():
    table = coefficients(skprob.HeteroscedasticRegressor(**GLM).fit(X, amount))
    assert_maximises(table, lambda loc, scale: stats.norm.logpdf(amount, loc, np.exp(scale)))


def test_a_censored_y():
    def log_likelihood(log_scale, log_shape):
        dist = stats.weibull_min(np.exp(log_shape), scale=np.exp(log_scale))
        return np.where(event, dist.logpdf(positive), dist.logsf(positive))

    model = glm("weibull").fit(X, skprob.censored(positive, event=event))
    assert_maximises(coefficients(model), log_likelihood)


@pytest.mark.slow
def test_a_censored_weibull_matches_lifelines():
    from lifelines import WeibullAFTFitter

    frame = pd.DataFrame(DESIGN[:, 1:], columns=[*"abc"]).assign(days=positive, died=event)
    fit = WeibullAFTFitter().fit(frame, "days", "died", fit_options={"ftol": 1e-15}).summary
    model = glm(families.WeibullFamily(constant="shape"))
    table = coefficients(model.fit(X, skprob.censored(positive, event=event))).iloc[[1, 2, 3, 0, 4]]
    np.testing.assert_allclose(table["estimate"], fit["coef"], atol=1e-4)
    np.testing.assert_allclose(table["std_err"], fit["se(coef)"], rtol=1e-3)


def test_a_loss_with_a_kink_goes_by_its_slopes():
    y = 80 * eta + stats.laplace(scale=5).rvs(N, random_state=0)
    table = coefficients(glm(families.LaplaceFamily(constant="scale")).fit(X, y))
    expected = 5 * np.sqrt(np.linalg.inv(DESIGN.T @ DESIGN).diagonal())
    np.testing.assert_allclose(table.loc["loc", "std_err"], expected, rtol=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_family_finds_that_noise_is_noise(name):
    table = coefficients(estimator_for(name, **GLM).fit(*simulate(name, 600)))
    z = (table["estimate"] / table["std_err"]).xs("x2", level="term").dropna()
    assert len(z)
    assert z.abs().max() < 4


def test_weights_give_robust_errors_whatever_their_total():
    fit = sm.WLS(amount, DESIGN, weights).fit(cov_type="HC1")
    assert_matches(coefficients(least_squares(sample_weight=100 * weights)), fit.params, fit.bse)
    fit = sm.GLM(counts, DESIGN, sm.families.Poisson(), var_weights=weights).fit(cov_type="HC0")
    assert_matches(coefficients(glm("poisson").fit(X, counts, weights)), fit.params, fit.bse)


def test_robust_errors_need_more_than_one_row_of_a_level():
    lone = X.assign(region=["south", *X["region"][1:]])
    with pytest.warns(UserWarning, match=r"\['region\[south\]'\] of loc .* too few rows"):
        table = coefficients(least_squares(lone, sample_weight=weights))
    assert table["std_err"].isna().sum() == 1


def test_a_penalty_is_a_prior_and_the_estimates_are_those_that_predict():
    model = glm("gamma", alpha=0.3).fit(X, positive)
    with pytest.warns(UserWarning, match="alpha=0.3 .* shrunk"):
        estimates = coefficients(model)["estimate"]
    dist = model.predict_dist(X[:5])
    np.testing.assert_allclose(np.exp(DESIGN[:5] @ estimates["mean"]), dist.mean())
    np.testing.assert_allclose(np.exp(DESIGN[:5] @ estimates["concentration"]), dist.concentration)

    model = GaussianNLLRegressor(**GLM | {"alpha": 1}).fit(X[["age"]], amount)
    with pytest.warns(UserWarning, match="Bayesian"):
        error = coefficients(model).loc[("loc", "age"), "std_err"]
    noise = np.std(amount - model.predict(X[["age"]]))
    assert error == pytest.approx(noise / np.sqrt(2 * N * X["age"].var(ddof=0)))


def test_gaps_dates_flags_and_categories_keep_their_own_terms():
    days, gap, dose = np.arange(N) * 3.0, np.arange(N) % 7 == 0, np.array([10, 2, 5])[grade % 3]
    table = pd.DataFrame(
        {
            "age": X["age"].mask(gap),
            "seen": pd.to_datetime(18_000 + days, unit="D"),
            "smokes": event,
            "dose": pd.Categorical(dose),
            "size": pd.Categorical(np.where(years > 1, "big", "small"), ["none", "small", "big"]),
            "town": np.where(counts > 2, None, "york"),
        }
    )
    design = {
        "intercept": 1, "age": X["age"] * ~gap, "age[missing]": gap, "seen": 18_000 + days,
        "smokes[True]": event, "dose[5]": dose == 5, "dose[10]": dose == 10, "size[big]": years > 1,
        "town[missing]": counts > 2,
    }  # fmt: skip
    found = coefficients(least_squares(table)).loc["loc"]
    fit = sm.OLS(amount, pd.DataFrame(design).astype(float)).fit()
    assert found.index.tolist() == list(design)
    assert_matches(found, fit.params, fit.bse)


def test_any_container_and_a_pickle_give_the_same():
    expected = coefficients(least_squares())
    for model in least_squares(pl.from_pandas(X)), pickle.loads(pickle.dumps(least_squares())):
        pd.testing.assert_frame_equal(coefficients(model), expected)
    for matrix in DESIGN[:, 1:], sparse.csr_array(DESIGN[:, 1:]):
        table = coefficients(least_squares(matrix)).loc["loc"]
        assert table.index.tolist() == ["intercept", "x0", "x1", "x2"]
        assert_matches(table, expected["estimate"], expected["std_err"])


@pytest.mark.slow
def test_many_levels_and_thin_columns():
    rng = np.random.default_rng(1)
    thin = rng.normal(size=(900, 130)) * (rng.random((900, 130)) < 0.05)
    table = pd.DataFrame(thin).add_prefix("w").assign(shop=[f"s{i % 260:03}" for i in range(900)])
    y = thin[:, 0] + rng.normal(size=900)
    fit = sm.OLS(y, sm.add_constant(pd.get_dummies(table, drop_first=True, dtype=float))).fit()
    assert_matches(coefficients(least_squares(table, y)), fit.params, fit.bse)


def test_a_very_wide_fit_keeps_no_matrix():
    rng = np.random.default_rng(1)
    model = least_squares(sparse.vstack([2 * sparse.eye_array(2100)] * 2), rng.normal(size=4200))
    with pytest.warns(UserWarning, match="at most 2,000 coefficients"):
        assert coefficients(model)["std_err"].isna().all()
    assert len(pickle.dumps(model)) < 200_000


def test_several_outputs_each_use_their_own_rows():
    y = pd.DataFrame({"cost": np.where(event, amount, np.nan), "claims": counts})
    table = coefficients(glm([families.LeastSquaresFamily(), "poisson"]).fit(X, y))
    fit = sm.OLS(amount[event], DESIGN[event]).fit()
    assert_matches(table.loc["cost.loc"], fit.params, fit.bse)
    fit = sm.Poisson(counts, DESIGN).fit(disp=0)
    assert_matches(table.loc["claims.rate"], fit.params, fit.bse)


def test_a_multivariate_normal_regresses_each_output_on_those_before():
    y = pd.DataFrame({"a": amount, "b": amount / 50 + years})
    table = coefficients(glm(families.MultivariateNormalFamily(constant="scale_tril")).fit(X, y))
    fit = sm.OLS(y["b"], np.column_stack([DESIGN, amount])).fit()
    found = table["estimate"].xs("intercept", level="term")[["scale_tril[b]", "scale_tril[b~a]"]]
    assert found.tolist() == pytest.approx([np.log(np.std(fit.resid)), fit.params.iloc[-1]])


def test_collinear_and_constant_columns_are_named_and_the_rest_stand():
    table = X.assign(months=12 * X["age"], one=1.0)
    with pytest.warns(UserWarning, match="The terms") as caught:
        found = coefficients(least_squares(table)).loc["loc"]
    constant, collinear = (str(each.message) for each in caught)
    assert "['one'] of loc" in constant
    assert "['age', 'months'] of loc cannot be told apart" in collinear
    assert found.loc[["age", "months", "one"]].isna().all(axis=None)
    fit = sm.OLS(amount, DESIGN).fit()
    assert_matches(found.dropna(), fit.params[[0, 2, 3]], fit.bse[[0, 2, 3]])


@pytest.mark.parametrize(("family", "y"), [("bernoulli", event), ("poisson", counts)])
def test_a_level_that_separates_is_named_and_the_rest_stand(family, y):
    west = (X["region"] == "west").to_numpy()
    with pytest.warns(UserWarning, match=r"\['region\[west\]'\] of .* separate"):
        table = coefficients(glm(family).fit(X, y * ~west))
    assert table.iloc[-1].isna().all()
    reference = sm.Logit if family == "bernoulli" else sm.Poisson
    fit = reference(y[~west], DESIGN[~west, :3]).fit(disp=0)
    assert_matches(table[:3], fit.params, fit.bse)


def test_a_term_that_a_constraint_holds_at_zero_has_no_error():
    with pytest.warns(UserWarning, match=r"\['age'\] of rate are held at 0"):
        table = coefficients(glm("poisson", monotonic_cst={"age": -1}).fit(X, counts))
    assert table.loc[("rate", "age"), "estimate"] == 0
    fit = sm.Poisson(counts, DESIGN[:, [0, 2, 3]]).fit(disp=0)
    assert_matches(table.dropna(), fit.params, fit.bse)


def test_complete_separation_leaves_nothing():
    with pytest.warns(UserWarning, match="'age'.* separate"):
        assert coefficients(glm("bernoulli").fit(X, X["age"] > 50)).isna().all(axis=None)


def test_a_fit_that_was_cut_short_has_no_errors():
    with pytest.warns(ConvergenceWarning):
        model = glm("poisson", max_iter=1).fit(X, counts)
    with pytest.warns(UserWarning, match="stopped short"):
        assert coefficients(model)["std_err"].isna().any()


def test_wrappers_and_their_scalers_change_nothing():
    numbers = pd.DataFrame(DESIGN[:, 1:], columns=TERMS[1:])
    model = skprob.HeteroscedasticRegressor(**GLM)
    expected = coefficients(model.fit(numbers, amount))
    by_column = make_column_transformer(
        (MinMaxScaler(), ["age"]), remainder="passthrough", verbose_feature_names_out=False
    )
    for wrapper in [
        GridSearchCV(make_pipeline(StandardScaler(), MinMaxScaler(), model), {}, cv=2),
        TransformedTargetRegressor(make_pipeline(by_column, model), transformer=StandardScaler()),
        CalibratedRegressorCV(FrozenEstimator(model)),
    ]:
        pd.testing.assert_frame_equal(coefficients(wrapper.fit(numbers, amount)), expected)


def test_other_steps_are_owned_up_to():
    model = make_pipeline(PolynomialFeatures(include_bias=False), GaussianNLLRegressor(**GLM))
    with pytest.warns(UserWarning, match="that PolynomialFeatures put out"):
        assert ("loc", "age^2") in coefficients(model.fit(X[["age"]], amount)).index
    model = TransformedTargetRegressor(model[-1], func=np.log, inverse_func=np.exp)
    with pytest.warns(UserWarning, match="not y in its own units"):
        coefficients(model.fit(X, positive))


def test_what_is_no_glm_is_refused():
    streamed = least_squares().set_params(solver="adam", n_members=1).partial_fit(X, amount)
    for model in glm("normal", n_bins=3).fit(X, amount), streamed:
        with pytest.raises(ValueError, match=r"hidden_layer_sizes=\(\), n_bins=0, solver='lbfgs'"):
            coefficients(model)
    with pytest.raises(NotFittedError):
        coefficients(glm("normal"))
    with pytest.raises(ValueError, match="cannot inspect a RFE"):
        coefficients(RFE(glm("normal")).fit(DESIGN[:, 1:], amount))
    with pytest.raises(ValueError, match="coverage must be between 0 and 1"):
        coefficients(least_squares(), coverage=95)
