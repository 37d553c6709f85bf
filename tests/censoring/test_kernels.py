"""The compiled loss of a censored y, against the distributions' own cdf and density."""

import numpy as np
import pytest
from scipy import stats

from skprob import censored
from skprob._data.targets import Target
from skprob._model.observed import Observed
from skprob._network.objective import Objective
from skprob.distributions import Normal
from skprob.families import Family, LeastSquaresFamily, kernel
from tests.censoring.cases import ORDERED, every_kind
from tests.families.cases import family_for, simulate

# The others each compile a kernel of their own.
QUICK = {"normal", "lognormal", "weibull", "gamma", "negative_binomial", "zero_inflated_poisson"}
FAMILIES = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in ORDERED]
)


class Loss:
    """A family's censored loss on some rows, as a function of their raw outputs."""

    def __init__(self, family, y, sides=None, solver="lbfgs", fit_to=None):
        self.family, self.y, self.sides = family._for_censored(), y, sides or {}
        (self.seen,) = Observed.of([self.family], Target([y], None), self.sides)
        fitted = self.seen if fit_to is None else Observed(fit_to, np.ones(len(fit_to), bool), {})
        fitted.fit(self.family, np.ones(len(fitted.rows)), "y")
        span = slice(0, len(self.family.raw_names()))
        self.objective = Objective.of([self.seen.head(self.family, span, solver)], np.ones(len(y)))
        encoded = self.family._encoded(fitted.values, fitted.sides)
        self.start = np.tile(self.family.start(encoded, np.ones(len(encoded))), (len(y), 1))

    def __call__(self, raw):
        (nll,), grad = self.objective.score(raw, self.objective.loss.y)
        return nll + self.seen.log_jacobian(self.family), grad

    def exact(self, raw):
        return -self.family._pooled(raw[None], self.sides).log_prob(self.y)

    def exact_gradient(self, raw):
        steps = 1e-5 * np.eye(raw.shape[1])
        return np.transpose([self.exact(raw + h) - self.exact(raw - h) for h in steps]) / 2e-5


@FAMILIES
@pytest.mark.long
def test_loss_and_gradient_are_those_of_the_distribution(name):
    rng, family = np.random.default_rng(0), family_for(name)
    y = every_kind(simulate(name, 80)[1], rng)
    sides = {"exposure": rng.uniform(0.5, 2, len(y))} if family._has_log_mean() else {}
    loss = Loss(family, y, sides)
    raw = loss.start + rng.normal(0, 0.4, loss.start.shape)
    nll, grad = loss(raw)
    np.testing.assert_allclose(nll, loss.exact(raw), rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(grad, loss.exact_gradient(raw), rtol=1e-4, atol=1e-4)
    rough, _ = Loss(family_for(name), y, sides, "adam")(raw)
    np.testing.assert_allclose(rough, nll, atol=0.01)


@kernel
def _logistic(raw, y, options, nll, grad, scratch):
    for i in range(len(raw)):
        z = (y[i, 0] - raw[i, 0]) * np.exp(-raw[i, 1])
        nll[i] = abs(z) + 2 * np.log1p(np.exp(-abs(z))) + raw[i, 1]
        grad[i, 0] = -np.tanh(z / 2) * np.exp(-raw[i, 1])
        grad[i, 1] = 1 - z * np.tanh(z / 2)


class LogisticFamily(Family):
    """A user's own. Censoring needs only its kernel, so a normal stands in for its distribution."""

    name, parameters, kernel = "logistic", ("loc", "scale"), _logistic

    def distribution(self, raw):
        return Normal(raw[:, 0], np.exp(raw[:, 1]))


@pytest.mark.slow
def test_a_users_kernel_is_enough():
    lower, upper = np.array([1, -np.inf, -3, 60, 2]), np.array([np.inf, 4, 9, np.inf, 2.001])
    loss = Loss(LogisticFamily(), censored(lower, upper))
    law = stats.logistic(loss.family.y_loc_, loss.family.y_scale_)
    np.testing.assert_allclose(loss(loss.start)[0], -np.log(law.sf(lower) - law.sf(upper)), 1e-6)


def test_a_known_scale_enters_the_loss():
    rng = np.random.default_rng(0)
    loss = Loss(LeastSquaresFamily(2.5), every_kind(rng.normal(40, 9, 40), rng))
    loss.family._settle(1.0)
    np.testing.assert_allclose(loss(loss.start)[0], loss.exact(loss.start), rtol=1e-9)


@FAMILIES
def test_a_row_far_in_a_tail_has_a_finite_loss_and_pulls_toward_it(name):
    family, values = family_for(name), simulate(name, 200)[1]
    if family._takes_trials or family.support.upper < np.inf:
        pytest.skip("It has no far tail.")
    far = np.round(np.abs(values).max() * np.array([3, 100, 1e4, 1e7]))
    loss = Loss(family, censored(far, np.inf), solver="adam", fit_to=values)
    nll, grad = loss(loss.start)
    assert np.isfinite(grad).all()
    assert np.isfinite(nll).all()
    assert nll[0] < nll[-1]
    step = 1e-3 * grad / np.abs(grad).max(axis=1, keepdims=True)
    assert (loss(loss.start - step)[0] < nll).all()
