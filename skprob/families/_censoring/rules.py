"""The rules that sum a run of counts, or integrate a panel, from a few nodes."""

import math

import numpy as np

from skprob._jit import in_place
from skprob._typing import Array

N_NODES = 8
_SHORT = 128  # Any run up to this long has a rule, and so can be one panel.


def _rule(length: float) -> Array:
    """For a run of so many integers: nodes and weights as shares of it, and two rows of roughness.

    The nodes are Gauss's, rounded. The last rows give the two highest coefficients of the
    polynomial through the terms, which say how far the rule can be trusted.
    """
    degree = np.arange(1, N_NODES)
    link = np.sqrt(degree**2 * (1 - (degree / length) ** 2) / (4 * degree**2 - 1))
    roots = np.linalg.eigvalsh(np.diag(link, -1))
    nodes = np.round((roots + 1) * length / 2 - 0.5)
    # The polynomials that are orthonormal on the run.
    x, link = (2 * nodes + 1) / length - 1, np.append(0, link)
    basis = [0 * x, 1 + 0 * x]
    for k in degree:
        basis.append((x * basis[-1] - link[k - 1] * basis[-2]) / link[k])
    coefficients = np.linalg.inv(np.transpose(basis[1:]))
    return np.array([nodes / length, coefficients[0], *coefficients[-2:] * (length > N_NODES)])


# For runs of 8, 9, ..., 128 counts, and then of 256, 512 and so on. The first rule sums term by
# term, and the last is Gauss–Legendre's.
_LENGTHS = np.append(np.arange(N_NODES, _SHORT), _SHORT * 2.0 ** np.arange(44))
_RULES = np.array([_rule(length) for length in _LENGTHS.tolist()])
GAUSS = len(_RULES) - 1


@in_place
def rule_within(width: float) -> tuple[int, float]:
    """The rule for the longest run of at most so many counts, or else the shortest; its length."""
    rule = int(min(max(width, N_NODES), _SHORT)) - N_NODES
    if width > _SHORT:
        rule += int(math.log2(width / _SHORT))
    return rule, _LENGTHS[rule]


@in_place
def node_of(rule: int, node: int) -> float:
    """As a share of the panel."""
    return _RULES[rule, 0, node]


@in_place
def panel_sum(rule: int, log_prob: Array, grad: Array, mean: Array) -> tuple[float, float]:
    """The log of a panel's mean density, and its likely relative error; its gradient in `mean`."""
    peak = -math.inf
    for node in range(len(log_prob)):
        peak = max(peak, log_prob[node])
    total = high = highest = 0.0
    for k in range(len(mean)):
        mean[k] = 0.0
    for node in range(len(log_prob)):
        height = math.exp(log_prob[node] - peak)
        if height > 0:
            total += _RULES[rule, 1, node] * height
            high += _RULES[rule, 2, node] * height
            highest += _RULES[rule, 3, node] * height
            for k in range(len(mean)):
                mean[k] += _RULES[rule, 1, node] * height * grad[node, k]
    if not total > 0:
        return -math.inf, 0.0
    for k in range(len(mean)):
        mean[k] /= total
    # Gauss's nodes are exact to twice the degree of these coefficients, until they are rounded.
    rough = (abs(high) + abs(highest)) / total
    return peak + math.log(total), 0.01 * rough * (rough + N_NODES / _LENGTHS[rule])
