"""scikit-learn's own contract."""

import inspect

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import skprob

QUICK = {"hidden_layer_sizes": 16, "n_members": 2, "max_iter": 30}
CHECKED = [
    skprob.GaussianNLLRegressor,
    skprob.HeteroscedasticRegressor,
    skprob.DistributionRegressor,
    skprob.BernoulliClassifier,
    skprob.CategoricalClassifier,
    skprob.OrdinalClassifier,
]


def expected_failures(estimator):
    reason = "A weighted row and its copies fall into different batches and folds."
    failures = {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }
    if isinstance(estimator, skprob.OrdinalClassifier):
        failures["check_classifiers_classes"] = "Text with no order is refused."
    return failures


@pytest.mark.filterwarnings("ignore")  # The checks fit on a handful of rows.
@parametrize_with_checks(
    [each(**QUICK) for each in CHECKED], expected_failed_checks=expected_failures
)
@pytest.mark.long
def test_with_small_networks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([each() for each in CHECKED], expected_failed_checks=expected_failures)
def test_with_defaults(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", CHECKED)
def test_the_shared_parameters_have_one_default(estimator):
    assert skprob.PlackettLuceRanker().get_params().items() <= estimator().get_params().items()


@pytest.mark.parametrize("estimator", [*CHECKED, skprob.PlackettLuceRanker])
def test_every_parameter_is_documented(estimator):
    assert [
        p for p in inspect.signature(estimator).parameters if f"\n{p} :" not in estimator.__doc__
    ] == []
