"""`check_family` finds each kind of fault that it promises to."""

import numpy as np
import pytest

from skprob.distributions import Normal
from skprob.families import Family, NormalFamily, PoissonFamily, check_family

Y = np.random.default_rng(0).poisson(20, 100)


def altered(after, base=NormalFamily):
    """A family whose kernel is followed by some plain Python."""

    def kernel(raw, y, options, nll, grad, scratch):
        base.kernel(raw, y, options, nll, grad, scratch)
        after(raw=raw, y=y, nll=nll, grad=grad, scratch=scratch)

    return overriding(base, kernel=staticmethod(kernel))


def overriding(base=NormalFamily, **members):
    return type("Faulty", (base,), members)()


def unbounded(raw, y, options, nll, grad, scratch):
    NormalFamily.kernel(raw, y, options, nll, grad, scratch)
    nll[raw[:, 1] < -50] = np.inf


def without_exposure(raw, y, options, nll, grad, scratch):
    PoissonFamily.kernel(raw, y * [1, 0], options, nll, grad, scratch)


def pool_with_drift(self, raw):
    normal = NormalFamily.pool(self, raw)
    return Normal(normal.loc, normal.scale + raw[..., 0].std(axis=0))


def pool_too_wide(self, raw):
    normal = NormalFamily.pool(self, raw)
    return Normal(normal.loc, normal.scale * len(raw))


def refuse_far(self, raw):
    normal = NormalFamily.distribution(self, raw)
    return Normal(normal.loc, np.where(raw[:, 1] < -50, 0, normal.scale))


FAULTS = [
    ("encode must return", overriding(encode=lambda self, y: y)),
    ("raw_names gives", overriding(raw_names=lambda self: ["loc", "sigma"])),
    ("start must give", overriding(start=lambda self, y, weights: np.zeros(3))),
    ("log_jacobian must give", overriding(log_jacobian=lambda self, y: 0.0)),
    ("must not write", altered(lambda raw, **_: raw.fill(0))),
    ("must set nll", altered(lambda nll, scratch, **_: np.add(nll, scratch[0], out=nll))),
    ("other rows", altered(lambda grad, **_: np.divide(grad, len(grad), out=grad))),
    ("minus the distribution's", altered(lambda nll, **_: np.add(nll, 1e-4, out=nll))),
    ("minus the distribution's", overriding(log_jacobian=lambda self, y: 0 * y)),
    (r"output 1 \(scale\)", altered(lambda grad, **_: np.multiply(grad, [1, 1.001], out=grad))),
    ("finite differences", altered(lambda raw, grad, **_: np.putmask(grad, abs(raw) > 30, 0))),
    ("must stay finite", overriding(kernel=staticmethod(unbounded))),
    ("distribution must take", overriding(distribution=refuse_far)),
    ("log exposure", overriding(PoissonFamily, kernel=staticmethod(without_exposure))),
    ("identical members", overriding(pool=pool_too_wide)),
    ("constant='scale'", overriding(pool=pool_with_drift)),
    ("restored", overriding(__getstate__=lambda self: Family.__getstate__(self) | {"y_loc_": 0})),
]


@pytest.mark.parametrize(("message", "family"), FAULTS, ids=[message for message, _ in FAULTS])
def test_fault_is_found_and_named(message, family):
    with np.errstate(invalid="ignore"), pytest.raises(AssertionError, match=f"Faulty: .*{message}"):
        check_family(family, Y)


def test_family_is_left_unfitted():
    family = NormalFamily()
    check_family(family, Y)
    assert vars(family) == {"constant": None}


@pytest.mark.parametrize("family", ["normal", NormalFamily])
def test_only_objects_are_checked(family):
    with pytest.raises(ValueError, match=r"such as NormalFamily\(\)"):
        check_family(family, Y)
