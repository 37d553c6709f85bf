"""The distributions over labels, vectors and rankings."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from skprob import distributions as sd
from skprob.distributions import plackett_luce
from tests.distributions.cases import CASES


def test_labels_speak_in_the_users_classes():
    coin, die = CASES["bernoulli"], CASES["categorical"]
    assert_allclose(coin.log_prob(["yes", "no", "maybe"]), [np.log(0.1), np.log(0.4), -np.inf])
    assert_allclose(coin.entropy(), stats.bernoulli(coin.probs).entropy())
    assert_allclose(coin.std(), stats.bernoulli(coin.probs).std())
    assert_allclose(die.entropy(), stats.entropy(die.probs, axis=1))
    assert_allclose(die.expect(lambda label: label == "c"), die.probs[:, 2])
    assert_allclose((die.sample(5000, 0) == "a").mean(axis=0), die.probs[:, 0], atol=0.02)
    assert die.mode().tolist() == ["b", "c", "a"]
    assert not hasattr(die, "cdf")


@pytest.mark.parametrize(
    "times", [np.array(["2020", "2021"], "M8[ns]"), np.array([3, 5], "m8[D]").astype("m8[ns]")]
)
def test_times_are_labels_however_they_are_held(times):
    forms = [times, pd.Index(times).as_unit("s"), list(pd.Index(times))]
    for classes, y in product(forms, forms):
        assert_array_equal(sd.Categorical([0.25, 0.75], classes).pmf(y), [0.25, 0.75])
    assert repr(times[0]) in repr(sd.Categorical([0.25, 0.75], times))
    assert repr(times[0]) in repr(sd.PlackettLuce([0, 1], times))


def test_different_classes_concatenate_over_their_union():
    joined = sd.concatenate([sd.Bernoulli(0.2, ["b", "c"]), sd.Bernoulli(0.9, ["b", "a"])])
    assert joined.classes.tolist() == ["a", "b", "c"]
    assert_allclose(joined.probs, [[0, 0.8, 0.2], [0.9, 0.1, 0]])


def test_a_joint_sums_likelihoods_and_stacks_the_rest():
    dist = CASES["joint"]
    size, count = dist.marginal("size"), dist.marginal(1)
    y = pd.DataFrame({"count": [0, 2, 9], "size": [1.0, 2.0, 0.5]})
    assert_allclose(dist.log_prob(y), size.log_prob(y["size"]) + count.log_prob(y["count"]))
    assert_allclose(dist.crps(y).T, [size.crps(y["size"]), count.crps(y["count"])])
    assert_allclose(dist.quantile([0.1, 0.5, 0.7, 0.9])[:, 1], count.quantile([0.1, 0.5, 0.7, 0.9]))
    with pytest.raises(ValueError, match="'count' is a Poisson, which has no pdf"):
        dist.pdf(y)
    with pytest.raises(ValueError, match="must have the columns"):
        dist.log_prob(y.rename(columns=str.upper))


def test_multivariate_normal_agrees_with_scipy():
    dist = CASES["multivariate_normal"]
    draws = dist.sample(20_000, random_state=0)
    for row, tril in enumerate(dist.scale_tril):
        reference = stats.multivariate_normal(dist.loc[row], tril @ tril.T)
        assert_allclose(dist.log_prob(draws[:9])[:, row], reference.logpdf(draws[:9, row]))
        assert_allclose(dist.entropy()[row], reference.entropy())
        assert_allclose(dist.cov()[row], reference.cov)
        assert_allclose(dist.var()[row], reference.cov.diagonal())
        assert_allclose(np.cov(draws[:, row].T), reference.cov, atol=0.03 * reference.cov.max())
    frame = pd.DataFrame(draws[0], columns=dist.names)
    assert_array_equal(dist.log_prob(frame[["w", "u", "v"]]), dist.log_prob(draws[0]))
    assert_array_equal(dist.marginal("v").mean(), dist.mode()[:, 1])
    assert_array_equal(dist[0].log_prob([[np.inf, 0, 0], [0, np.nan, 0]]), [-np.inf, np.nan])


def chance_of_order(logits, order):
    left, chance = list(range(len(logits))), 1.0
    for item in order:
        chance *= special.softmax(logits[left])[left.index(item)]
        left.remove(item)
    return chance


def test_plackett_luce_agrees_with_enumeration():
    dist, orders = CASES["plackett_luce"], list(permutations(range(4)))
    ranks = np.argsort(orders, axis=1) + 1
    chances = np.array([[chance_of_order(row, order) for row in dist.logits] for order in orders])
    assert_allclose(dist.pmf(ranks[:, None]), chances)
    assert_allclose(dist.pmf(10.0 * ranks[:, None] - 25), chances)
    assert_allclose(dist.entropy(), stats.entropy(chances))
    assert_allclose(dist.mean(), chances.T @ ranks)
    assert_array_equal(dist.mode(), ranks[chances.argmax(axis=0)])
    drawn = (dist.sample(5000, random_state=0)[:, None] == ranks[:, None]).all(axis=-1)
    assert_allclose(drawn.mean(axis=0), chances, atol=0.02)


def test_unranked_items_come_last_and_ties_are_refused():
    dist = CASES["plackett_luce"]
    top_two = pd.DataFrame({"d": [1], "c": [None], "b": [2], "a": [None]}, dtype="Int64")
    assert_allclose(dist.pmf(top_two), [chance_of_order(row, [3, 1]) for row in dist.logits])
    assert_array_equal(dist.pmf([np.nan] * 4), 1)
    with pytest.raises(ValueError, match="must not tie"):
        dist.log_prob([1, 2, 2, 3])


def test_the_entropy_of_long_rankings_is_close_to_exact(monkeypatch):
    assert_allclose(sd.PlackettLuce(np.zeros(40)).entropy(), special.gammaln(41))
    dist = sd.PlackettLuce(np.random.default_rng(0).normal(0, 1.5, (5, 13)))
    estimate = dist.entropy()
    monkeypatch.setattr(plackett_luce, "_MOST_ITEMS_EXACTLY", 13)
    assert_allclose(estimate, dist.entropy(), rtol=0.01)
