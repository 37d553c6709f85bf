"""The kernels alone, with no network. These also run with the JIT off and with bounds checks."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import log_expit, log_softmax

from skprob.families import (
    GaussianMixtureFamily,
    MultivariateNormalFamily,
    PlackettLuceFamily,
    VonMisesFamily,
    ZeroInflatedFamily,
    check_family,
)
from skprob.families._special import log_scaled_bessel, stirling_error
from skprob.families.checks import _run_stages
from tests.families.cases import NAMES, family_for, fitted, simulate
from tests.families.references import MAXIMUM_LIKELIHOOD, exact_log_prob

LABELS = ["bernoulli", "categorical"]


def nll_at(family, raw, y):
    return _run_stages(family._stages(), raw, family.encode(y))[0] + family.log_jacobian(y)


@pytest.mark.parametrize("name", NAMES)
def test_contract(name):
    check_family(family_for(name), simulate(name, 300)[1])


@pytest.mark.parametrize(
    ("family", "shape"),
    [
        (GaussianMixtureFamily(n_components=1), 50),
        (GaussianMixtureFamily(n_components=6), 50),
        (VonMisesFamily(constant="concentration"), 50),
        (VonMisesFamily(period=0.5, constant="loc"), 50),
        (ZeroInflatedFamily("lognormal", constant="sigma"), 50),
        (MultivariateNormalFamily(), (50, 1)),
        (MultivariateNormalFamily(), (3, 5)),
        (PlackettLuceFamily(), (50, 2)),
        (PlackettLuceFamily(), (50, 12)),
    ],
    ids=str,
)
def test_contract_with_other_options_and_sizes(family, shape):
    check_family(family, np.random.default_rng(0).gamma(2, size=shape))


@pytest.mark.parametrize("reach", [1, 10, 100])
@pytest.mark.parametrize("name", [name for name in NAMES if name not in LABELS])
def test_loss_is_the_textbook_density(name, reach):
    family, y, _, start = fitted(family_for(name), simulate(name, 40)[1])
    raw = start + np.random.default_rng(0).uniform(-reach, reach, (len(y), len(start)))
    if name.endswith("lognormal"):  # Its predictions stop short of the normal kernel's range.
        raw[:, :2] = np.clip(raw[:, :2], [-50, -100], [50, 2])
    found, expected = nll_at(family, raw, y), -exact_log_prob(family.distribution(raw), y)
    if name.endswith(("sinh_arcsinh", "weibull")):  # The loss goes on in a line, not to overflow.
        found, expected = np.minimum([found, expected], 1e20)
    assert_allclose(found, expected, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize(("n_heaps", "n_others"), [(1, 0), (2, 0), (15, 0), (16, 0), (30, 400)])
@pytest.mark.parametrize("lift", [0, -900])
def test_a_histograms_loss_holds_however_its_bins_fill_the_strips(n_heaps, n_others, lift):
    """Logits far below zero would lose to the zeros that follow a short strip."""
    rng = np.random.default_rng(0)
    y = np.append(np.arange(n_heaps).repeat(8), rng.uniform(0, n_heaps, n_others))
    family, y, _, start = fitted(family_for("histogram"), y)
    raw = rng.normal(size=(len(y), len(start))) + lift * (np.arange(len(start)) > 1)
    assert_allclose(nll_at(family, raw, y), -family.distribution(raw).log_prob(y), atol=1e-10)


@pytest.mark.parametrize("name", ["normal", "least_squares", *LABELS])
def test_loss_agrees_with_scipy_out_to_logits_of_100(name):
    family, y, _, start = fitted(family_for(name), simulate(name, 201)[1])
    raw = np.random.default_rng(0).permuted(
        np.tile(np.linspace(-100, 100, 201)[:, None], len(start)), axis=0
    )
    if name == "bernoulli":
        expected = log_expit(np.where(y, raw[:, 0], -raw[:, 0]))
    elif name == "categorical":
        expected = log_softmax(raw, axis=1)[np.arange(len(y)), y]
    else:
        expected = stats.norm.logpdf(y, **family.distribution(raw).params)
    assert_allclose(nll_at(family, raw, y), -expected, rtol=1e-12, atol=np.spacing(100.0))


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("poisson", lambda rng: rng.poisson(5e9, 30)),
        ("negative_binomial", lambda rng: rng.poisson(5e6, 30)),
        ("negative_binomial", lambda rng: rng.negative_binomial(0.3, 1e-8, 30)),
        ("zero_inflated_poisson", lambda rng: rng.poisson(5e6, 30) * rng.integers(2, size=30)),
        ("gamma", lambda rng: rng.gamma(1e9, size=30)),
        ("gamma", lambda rng: rng.gamma(0.05, size=30)),
        ("beta", lambda rng: rng.beta(2, 2e12, 30)),
        ("beta", lambda rng: rng.beta(1e8, 2e8, 30)),
        ("von_mises", lambda rng: rng.normal(90, 0.01, 30)),
    ],
)
def test_loss_keeps_its_digits_where_large_terms_cancel(name, draw):
    family, y, _, start = fitted(family_for(name), draw(np.random.default_rng(0)))
    raw = np.tile(start, (len(y), 1))
    expected = -exact_log_prob(family.distribution(raw), y)
    # The rounding of log y, times a beta's concentration of 3e8, is already 3e-8.
    atol = 1e-7 if name == "beta" else 1e-8
    assert_allclose(nll_at(family, raw, y), expected, rtol=0, atol=atol)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "histogram"])
def test_fit_without_features_is_scipys_and_starts_near_it(name):
    family, y, encoded, start = fitted(family_for(name), simulate(name, 301)[1])

    def mean_loss(raw):
        nll, grad = _run_stages(family._stages(), np.tile(raw, (len(y), 1)), encoded)
        return nll.mean(), grad.mean(axis=0)

    best = optimize.minimize(mean_loss, start, jac=True, tol=1e-9)
    family._settle(best.fun)
    assert_allclose(
        family.distribution(best.x[None]).log_prob(y), MAXIMUM_LIKELIHOOD[name](y), atol=1e-3
    )
    assert mean_loss(start)[0] < best.fun + (0.6 if name == "gaussian_mixture" else 0.05)


@pytest.mark.parametrize("x", [1e-20, 1e-3, 0.5, 1, 7.999, 8, 15.999, 16, 40, 1e4, 1e11])
def test_special_functions(x):
    with mp.workdps(60):
        t = mp.mpf(x)
        error = mp.loggamma(t) - (t - 0.5) * mp.log(t) + t - mp.log(2 * mp.pi) / 2
        stirling = float(error), float(t * (mp.digamma(t) - mp.log(t)) + 0.5)
        i0, i1 = mp.besseli(0, t), mp.besseli(1, t)
        bessel = float(mp.log(i0) - t), float(t * (i1 / i0 - 1))
    assert_allclose(stirling_error(x, np.log(x)), stirling, rtol=0, atol=1e-12)
    assert_allclose(log_scaled_bessel(x, np.log(x)), bessel, rtol=0, atol=1e-12)
