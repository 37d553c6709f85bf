"""`feature_importances_`: how far each column moves the predicted distribution.

One backward pass over a few rows gives the slope of the raw outputs in every input. The encoder
knows how the inputs vary over all the rows, so a rare level counts though the sample may lack it,
and the cost does not grow with the square of the number of columns, as shuffling each would.
"""

import numpy as np

from skprob._data.dataset import Dataset
from skprob._encoding.encoder import Encoder, Inputs
from skprob._model.fitting import Fitter
from skprob._model.model import Model
from skprob._network.numpy_net import Design, differentiate, layers_of
from skprob._network.records import Network
from skprob._typing import Array
from skprob.distributions._numerics import blocks

_ROWS = 400  # shared out among the members
_MEMORY = 20_000  # rows of a stream, over which earlier chunks fade


def importances(fitter: Fitter, model: Model) -> Array:
    """Each column's share, by the standard deviation of its effect in units of y's noise."""
    encoder, schema = model.encoder, model.schema
    variances = _variances(encoder, model.members.net, fitter.inputs, _slopes(fitter.train, model))
    variances = np.bincount(encoder.sources(schema), variances, schema.n_columns)
    own, of_differences = np.split(variances, [len(schema.kinds)])
    for (column, other, _), variance in zip(schema.differences, of_differences, strict=True):
        own[[schema.numeric[column], schema.numeric[other]]] += variance / 2
    sizes = np.sqrt(own)
    if not 0 < sizes.sum() < np.inf:  # The model ignores X.
        sizes = np.ones(len(sizes))
    return np.asarray(sizes / sizes.sum())


def streamed(earlier: Array | None, fitter: Fitter, model: Model) -> Array:
    """The importances after a chunk, which may be too short to judge by alone."""
    if earlier is None or not model.doubt:
        return importances(fitter, model)
    share = min(len(fitter.train) / min(model.doubt.n_rows / 4, _MEMORY), 1.0)
    return earlier + share * (importances(fitter, model) - earlier)


class _Listening(Design):
    """Keeps each row's gradient at the first layer, which `Design` would sum."""

    def pull_back(self, delta: Array, gradient: Array) -> None:
        self.delta = delta


def _slopes(train: Dataset, model: Model) -> Array:
    """A matrix (inputs, probes): the slopes of random sums of the raw outputs, in random rows."""
    members, n_rows, rng = model.members, len(train), np.random.default_rng(0)
    n_each = min(n_rows, max(_ROWS // len(members), 16))
    sample = train.take(np.hstack([rng.choice(n_rows, n_each, False) for _ in members.weights]))
    inputs = model.encoder.transform(sample.table, np.float64)
    designs = [_Listening(members.net, inputs, own) for own in blocks(len(sample), n_each)]
    pairs = list(zip(members.weights, designs, strict=True))
    raws, pull_backs = zip(*(differentiate(members.net, *pair) for pair in pairs), strict=True)

    # The loss's usual slope in each raw output puts a location and a spread on one scale.
    objective = model.heads.objective(sample, "lbfgs")
    sizes = np.abs(objective.score(np.vstack(raws), objective.loss.y)[1])
    sizes = np.fmin(sizes, np.quantile(sizes, 0.99, axis=0, method="lower"))
    units = np.sqrt(np.mean(sizes**2, axis=0)) + 1e-9

    slopes = []
    for (weights, design), pull_back in zip(pairs, pull_backs, strict=True):
        pull_back(rng.choice([-1.0, 1.0], (n_each, len(units))) * units / units.max())
        first, delta = layers_of(members.net, weights)[0][0], design.delta
        if n_each > delta.shape[1]:  # Fewer probes have the same sums of squares.
            delta = np.asarray(np.linalg.qr(delta, mode="r"))
        slopes.append(first @ delta.T.astype(first.dtype))
    return np.hstack(slopes)


def _variances(encoder: Encoder, net: Network, inputs: Inputs, slopes: Array) -> Array:
    """The variance of each input's effect. A table's stands at its first input."""
    numeric, rates = encoder.numeric, encoder.numeric.gap_rate[encoder.numeric.gapped]
    of_sparse = np.bincount(inputs.sparse_columns, inputs.sparse_values**2, net.n_sparse)
    of_inputs = np.concatenate([
        np.ones(len(numeric.columns)), rates * (1 - rates),
        np.zeros(net.table_rows[-1] - len(numeric.columns) - len(rates)),
        of_sparse / len(inputs.dense),
    ])  # fmt: skip
    variances = of_inputs * np.einsum("ip,ip->i", slopes, slopes, dtype=np.float64)
    ramped = iter(numeric.ramped)
    for start, shares in zip(net.table_rows, encoder.table_centres(), strict=False):
        effects = slopes[start : start + len(shares)]
        if (j := next(ramped, None)) is not None:  # The ramps bend the column's straight line.
            effects = np.vstack([0 * effects[0], effects.cumsum(axis=0)])
            effects = effects + np.outer(numeric.knots[j] / numeric.std[j], slopes[j])
            shares, variances[j] = np.abs(np.diff(shares, prepend=1, append=0)), 0
        variances[start] = shares @ ((effects - shares @ effects) ** 2).sum(axis=1)
    return np.asarray(variances)
