"""The records that Python hands to compiled code, with the exact type of every field."""

from typing import NamedTuple

from skprob._typing import DoubleMatrix, Doubles, Flags, Floats, Indices, IntMatrix, Ints

ACTIVATIONS = ("hardswish", "relu", "smooth_relu")
HARDSWISH, RELU, SMOOTH_RELU = range(3)


class Network(NamedTuple):
    """The shape of a network, and where its parts lie in one flat vector of weights.

    The vector holds the biases of all layers, then the matrices (out, in) of all layers but the
    first, and last the first layer's matrix (in, out). That one has rows for the dense inputs,
    then for each table, then for the sparse inputs.
    """

    widths: Ints  # of each layer's output
    bias_at: Ints  # (layers + 1)
    matrix_at: Ints  # (layers)
    table_rows: Ints  # (tables + 1): where each table starts in the first matrix
    is_ramp: Flags  # (tables): otherwise it is one-hot
    centres: Floats  # the training mean of each input up to the end of the tables
    n_sparse: int
    activation: int  # its place among the `ACTIVATIONS`
    varies: Flags  # (outputs): False for one that has only a bias
    signs: Floats  # for training: the sign that each weight must have, if any; or else empty


class Loss(NamedTuple):
    """What the kernels read."""

    stages: IntMatrix  # each one's head; its ranges in raw, y, options and calls; and its pointer
    calls: IntMatrix  # each kernel that a wrapper runs: its pointer, and its range in those options
    options: Doubles
    y: DoubleMatrix
    sample_weight: Doubles  # with a mean of 1


class Optimiser(NamedTuple):
    """The state of AdamW. A segment is a run of weights that share a step size and a gain."""

    weights: Floats
    average: Floats
    gradient: Floats
    momentum: Floats
    variance: Floats
    segments: Ints  # their starts: biases, a whitened layer, later ones, features, sparse inputs
    rates: Doubles  # each segment's multiple of the step size
    sparse_rates: Doubles  # each sparse input's
    gains: DoubleMatrix  # (features, 4): the gain, its gradient, and that one's two moments
    running_norm: Doubles  # (1,): the usual size of one row's gradient at the outputs
    alpha: float
    lasso: float  # the share of its step size by which a feature's weight is drawn to zero
    signs: Floats  # the network's
    whitening: Floats  # its room, or else empty


class Shuffle(NamedTuple):
    """An endless stream of training rows, each once an epoch."""

    rows: Indices
    state: Ints  # the position in `rows`, and the random generator's state
