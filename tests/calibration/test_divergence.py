"""KL divergences to and from a `Recalibrated`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skprob.distributions import Gamma, Normal, Poisson, Recalibrated, ZeroInflated
from skprob.information import kl_divergence
from tests.distributions.cases import KNOTS


def test_a_doubled_spread_has_the_divergence_of_two_normals():
    base = Normal([0, 3], 1)
    doubled = Recalibrated(base, [[-30, -15], [30, 15]])
    assert_allclose(kl_divergence(doubled, base), 1.5 - np.log(2), rtol=1e-6)
    assert_allclose(kl_divergence(base, doubled), np.log(2) - 0.375, rtol=1e-6)


@pytest.mark.parametrize(
    "base", [Gamma(2, 1), Poisson(4), ZeroInflated(0.3, Gamma(2, 1)), ZeroInflated(0.3, Poisson(4))]
)
def test_it_is_the_mean_log_ratio_of_a_sample(base):
    corrected = Recalibrated(base, KNOTS)
    for p, q in (base, corrected), (corrected, base):
        y = p.ppf((np.arange(20_000)[:, None] + 0.5) / 20_000)
        assert_allclose(kl_divergence(p, q), np.mean(p.log_prob(y) - q.log_prob(y)), atol=1e-3)
