"""A network that is monotone in some inputs, because its weights may only have certain signs.

Hidden units take turns to rise and to fall with those inputs, and a weight has the sign of the
product of its two ends' directions. So, with an activation that never falls, every path from such
an input to an output pulls the same way. As the activation is convex, so are rising units, and
falling ones are concave: the network needs both to bend both ways.
"""

import numpy as np

from skprob._network.numpy_net import layers_of
from skprob._network.records import Network
from skprob._typing import Array


def signed(net: Network, inputs: Array, outputs: Array) -> Network:
    """The network with the `signs` that these directions, each 1, −1 or 0 for free, call for."""
    signs = np.zeros(net.matrix_at[0] + len(inputs) * net.widths[0], np.float32)
    directions = [inputs, *((-1) ** np.arange(width) for width in net.widths[:-1]), outputs]
    for layer, matrix in enumerate(layers_of(net, signs)[0]):
        matrix[:] = np.outer(directions[layer], directions[layer + 1])
    return net._replace(signs=signs)


def project(net: Network, weights: Array) -> None:
    """Set to zero each weight that has the wrong sign."""
    if len(net.signs):
        weights[weights * net.signs < 0] = 0


def bounds_of(net: Network) -> Array | None:
    """The least and the most (weights, 2) that each weight may be."""
    if not len(net.signs):
        return None
    return np.where(np.outer(net.signs, [1, -1]) > 0, 0, [-np.inf, np.inf])
