"""Names, options, refusals and storage."""

import io
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skprob import families
from skprob.families import (
    Family,
    GammaFamily,
    GaussianMixtureFamily,
    MultivariateNormalFamily,
    PlackettLuceFamily,
    VonMisesFamily,
    ZeroInflatedFamily,
)
from skprob.families._registry import make_family
from tests.families.cases import NAMES, REGISTERED, family_for, fitted, simulate


def test_the_suite_covers_every_public_family():
    public = {getattr(families, name) for name in families.__all__ if name.endswith("Family")}
    assert {type(family_for(name)) for name in NAMES} == public - {Family}


@pytest.mark.parametrize("name", REGISTERED)
def test_a_name_makes_its_family(name):
    assert make_family(name).name == name


def test_an_object_is_copied_with_its_options():
    given = ZeroInflatedFamily(GammaFamily(constant="concentration"))
    made = fitted(make_family(given), [0, 1.5, 2])[0]
    assert made.base_.constant == ["concentration"]
    assert vars(given.base) == {"constant": "concentration"}
    assert not hasattr(given, "base_")


@pytest.mark.parametrize("wrong", ["gauss", "zero_inflated_normal", "zero_inflated_", None, 3])
def test_an_unknown_family_is_refused_with_the_choices(wrong):
    with pytest.raises(ValueError, match=r"no family.*'student_t'.*'zero_inflated_gamma'"):
        make_family(wrong)


def test_a_class_is_refused_with_the_remedy():
    with pytest.raises(ValueError, match=r"Pass an object: GammaFamily\(\)"):
        make_family(GammaFamily)


def test_options_of_a_named_base_can_be_set():
    family = ZeroInflatedFamily("poisson").set_params(base="gamma", base__constant="mean")
    assert (family.name, family._constant_names()) == ("zero_inflated_gamma", ["mean"])


@pytest.mark.parametrize(
    ("name", "y", "count", "offender", "fits"),
    [
        ("gamma", [1.5, 0, 2, 0], 2, "0", "zero_inflated_gamma"),
        ("lognormal", [1.5, 0, 2], 1, "0", "zero_inflated_lognormal"),
        ("exponential", [0.5, 0, 0.2], 1, "0", "zero_inflated_exponential"),
        ("gamma", [1.5, -0.25, 0], 2, "-0.25", "normal"),
        ("beta", [0.5, 0, 0.2], 1, "0", "zero_inflated_beta"),
        ("beta", [0.5, 37.5, 1], 2, "37.5", "gamma"),
        ("poisson", [3, 2.0000001, 1], 1, "2.0000001", "gamma"),
        ("poisson", [3, 2.5, 0], 1, "2.5", "zero_inflated_gamma"),
        ("negative_binomial", [3, -1, 0], 1, "-1", "normal"),
        ("zero_inflated_poisson", [0, 0.5, 0.25], 2, "0.5", "zero_inflated_beta"),
        ("zero_inflated_gamma", [0, -2, 1], 1, "-2", "normal"),
        ("zero_inflated_beta", [0, 0.5, 1], 1, "1", "zero_one_inflated_beta"),
        ("beta", [0.9, 0.5, 1], 1, "1", "zero_one_inflated_beta"),
    ],
)
def test_support_error_gives_the_count_a_value_and_a_family(name, y, count, offender, fits):
    expected = f"{name} family.* {count} of {len(y)} .*such as {re.escape(offender)}. .*'{fits}'"
    with pytest.raises(ValueError, match=expected):
        make_family(name).validate(np.array(y))
    assert_array_equal(make_family(fits).validate(np.array(y)), y)


@pytest.mark.parametrize("name", NAMES)
def test_infinity_is_refused(name):
    y = simulate(name, 10)[1].astype(float)
    y.flat[3] = np.inf
    with pytest.raises(ValueError, match="infinite"):
        family_for(name).validate(y)


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float32, object])
@pytest.mark.parametrize("name", ["gamma", "zero_inflated_poisson", "von_mises", "plackett_luce"])
def test_dtype_does_not_matter(name, dtype):
    y = np.array([[1, 2, 127], [3, 1, 2]]) if name == "plackett_luce" else np.array([1, 2, 127])
    assert_array_equal(fitted(family_for(name), y.astype(dtype))[2], fitted(family_for(name), y)[2])


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        (PlackettLuceFamily(), [[1, 2, 3], [1, 1, 2]], "tied ranks in 1 of 2 rows.*row 1.*Break"),
        (PlackettLuceFamily(), [1, 2, 3], "column of ranks.*CategoricalClassifier"),
        (PlackettLuceFamily(), [[np.nan, np.nan]], "NaN everywhere"),
        (PlackettLuceFamily(), [["a", "b"]], "must hold numbers"),
        (MultivariateNormalFamily(), np.zeros((5, 3000)), "3,000 columns.*limit.* 64.*'normal'"),
        (MultivariateNormalFamily(), [1, 2], "a column for each output"),
        (GammaFamily(), np.array(["2020-01-01"], "M8[D]"), "real numbers"),
        (ZeroInflatedFamily("gamma"), [0, 0], "zero in every row"),
        (ZeroInflatedFamily("normal"), [0, 1], "normal family cannot be zero-inflated.*'gamma'"),
        (ZeroInflatedFamily("zero_inflated_gamma"), [0, 1], "cannot be zero-inflated"),
        *[
            (GaussianMixtureFamily(n_components=n), [1, 2], "whole number from 1 to 1,000")
            for n in (0, 2.5, "3", None, 10**9)
        ],
        *[
            (VonMisesFamily(period=period), [1, 2], "positive number, such as 360")
            for period in (-1, 0, np.inf, np.nan, "360")
        ],
    ],
)
def test_refusals_name_the_cause_and_the_remedy(family, y, message):
    with pytest.raises(ValueError, match=message):
        fitted(family, y)


@pytest.mark.parametrize("constant", ["spread", ["spread"]])
@pytest.mark.parametrize("name", REGISTERED)
def test_a_wrong_constant_is_refused_with_the_choices(name, constant):
    family = family_for(name).set_params(constant=constant)
    with pytest.raises(ValueError, match=f"'spread'.*{re.escape(str(list(family.parameters)))}"):
        family._constant_names()


def test_a_direction_is_taken_modulo_the_period():
    family = VonMisesFamily(period=24)
    assert_allclose(fitted(family, [-1, 49, 12e9 + 6])[2], fitted(family, [23, 1, 6])[2])


@pytest.mark.parametrize("name", NAMES)
def test_a_pickle_holds_public_names_and_plain_arrays(name):
    class Strict(pickle.Unpickler):
        def find_class(self, module, attribute):
            if not module.startswith("numpy"):
                assert attribute in families.__all__
                assert re.fullmatch(r"skprob\.families\.[a-z]\w*", module)
            return super().find_class(module, attribute)

    family, y, _, start = fitted(family_for(name), simulate(name, 30)[1])
    restored = Strict(io.BytesIO(pickle.dumps(family))).load()
    assert_array_equal(*(f.distribution(start[None]).log_prob(y) for f in (restored, family)))
