"""Longer steps for the few sparse inputs that clearly matter.

A sparse block has no learned gains, and its inputs are not screened one by one. At one step size,
the many useless ones would overfit, and end the training, long before a strong one had its effect.
"""

import math

import numpy as np

from skprob._network.training import Member
from skprob._typing import Array

_FEWEST = 5  # rows that have an input
_MOST_ROWS, _MOST_CELLS = 100_000, 2**21  # of the gradient
_MOST_GAIN = 32.0


def sparse_gains(member: Member) -> Array:
    """Each input's chi-squared on the training rows, as a multiple of the greatest by chance.

    The variance is that of all the rows or, if it is more, of the input's own. So one wild row
    cannot make its inputs stand out.
    """
    net, most = member.net, min(_MOST_ROWS, _MOST_CELLS // len(member.start))
    inputs, objective, rows, _ = member.train.thinned(most)
    weights = objective.loss.sample_weight[rows]
    x = inputs.sparse_block(net.n_sparse)[rows].multiply(weights[:, None]).tocsr().T
    counts, squares, evidence = (x != 0).sum(axis=1), x.power(2), np.zeros(net.n_sparse)
    sizes = squares.sum(axis=1)
    for slopes in member.gradient(rows).T[net.varies]:
        errors = slopes - np.average(slopes, weights=weights)
        errors /= np.abs(errors).max() or 1
        sums = x @ errors
        own = squares @ errors**2 - sums**2 / np.maximum(counts, 1)
        evidence = np.maximum(evidence, sums**2 / (np.maximum(sizes * errors.var(), own) + 1e-300))
    by_chance = 2 * math.log(2 + net.n_sparse * net.varies.sum())
    return np.where(counts < _FEWEST, 1, np.clip(evidence / by_chance, 1, _MOST_GAIN))
