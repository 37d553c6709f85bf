"""The one training loop, and the other entry points into compiled code."""

import math
from typing import Any

import numpy as np
from numba import types

from skprob._encoding.encoder import Inputs
from skprob._jit import KERNEL_SIGNATURE, Compiled, compiled, in_place, run_kernel, run_wrapper
from skprob._jit.calls import Part, part
from skprob._jit.compiler import ADDRESSES
from skprob._network.kernels import layers
from skprob._network.kernels.layers import BATCH, Batch, backward, forward, layer_of, new_batch
from skprob._network.kernels.optimiser import new_optimiser as new_optimiser
from skprob._network.kernels.optimiser import update, update_sparse
from skprob._network.kernels.products import multiply
from skprob._network.kernels.signatures import INPUTS, LOSS, NETWORK, OPTIMISER, ROWS, SHUFFLE
from skprob._network.kernels.whitening import whitened_step
from skprob._network.records import Loss, Network, Optimiser, Shuffle
from skprob._typing import Array

_VECTOR, _MATRIX = types.float64[::1], types.float64[:, ::1]
_CLIP = 4.0


def addresses_of(kernels: list[Compiled]) -> list[Any]:
    """Called by address, they are no part of the loop's code, so one loop serves every family."""
    return [kernel.address for kernel in kernels]


@compiled(KERNEL_SIGNATURE)
def weigh(raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array) -> None:
    """A head's last stage, where it has a weight of its own for each row."""
    for i in range(len(raw)):
        nll[i] = y[i, 0] * nll[i] if y[i, 0] else 0.0
        for k in range(grad.shape[1]):
            grad[i, k] = y[i, 0] * grad[i, k] if y[i, 0] else 0.0


@part(ADDRESSES, LOSS, _MATRIX, _MATRIX, _MATRIX, _MATRIX, _VECTOR)
def score_raw(
    kernels: Array, loss: Loss, raw: Array, y: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """Each head's unweighted loss (heads, n) and its gradient (n, k) at given raw outputs."""
    for s in range(len(loss.stages)):
        at = loss.stages[s]
        arguments = (
            raw[:, at[1] : at[2]],
            y[:, at[3] : at[4]],
            loss.options[at[5] : at[6]],
            nll[at[0]],
            grad[:, at[1] : at[2]],
            scratch,
        )
        if at[7] < at[8]:
            run_wrapper(kernels[at[9]], kernels, loss.calls[at[7] : at[8]], *arguments)
        else:
            run_kernel(kernels[at[9]], *arguments)


def predict_raw(net: Network, weights: Array, inputs: Inputs, rows: Array, raw: Array) -> None:
    """The raw outputs of the given rows, as training computes them."""
    _link(net)
    _predict_raw(net, weights, inputs, rows, raw, new_batch(net, 128))


@part(NETWORK, types.float32[::1], INPUTS, ROWS, _MATRIX, BATCH, lengthy=True)
def _predict_raw(
    net: Network,
    weights: Array,
    inputs: Inputs,
    rows: Array,
    raw: Array,
    batch: Batch,
) -> None:
    size = len(batch.dense)
    for start in range(0, len(rows), size):
        some = rows[start : start + size]
        forward(net, weights, inputs, some, batch)
        outputs = layer_of(net, batch.z, len(net.widths) - 1, len(some))
        for i in range(len(outputs)):
            for k in range(outputs.shape[1]):
                raw[start + i, k] = outputs[i, k]


def train(
    kernels: Array, loss: Loss, net: Network, inputs: Inputs, shuffle: Shuffle, state: Optimiser,
    size: int, steepest: float, steps_done: int, rates: Array, totals: Array,
) -> None:  # fmt: skip
    """Step on a batch of `size` rows at each of `rates`, adding each head's loss to `totals`."""
    n_raw, n_columns = net.widths[-1], loss.y.shape[1]
    raw, grad, y = np.empty((size, n_raw)), np.empty((size, n_raw)), np.empty((size, n_columns))
    nll, scratch = np.empty((len(totals), size)), np.empty(4 * (n_raw + n_columns))
    room = new_batch(net, size), np.empty(size, np.int32), raw, y, nll, grad, scratch
    _link(net)
    if len(state.whitening):
        whitened_step.link()
    _train(kernels, loss, net, inputs, shuffle, state, steepest, steps_done, rates, totals, *room)


def _link(net: Network) -> None:
    """Compile or load the parts that this network uses, and no others."""
    parts: list[Part] = [_predict_raw, score_raw, multiply]
    if len(net.is_ramp):
        parts += [layers.add_lookups, layers.lookup_gradients]
    if net.n_sparse:
        parts += [layers.add_sparse, layers.add_sparse_gradient, update_sparse]
    for each in parts:
        each.link()


@compiled(
    types.void(
        ADDRESSES, LOSS, NETWORK, INPUTS, SHUFFLE, OPTIMISER, types.float64, types.int64, _VECTOR,
        _VECTOR, BATCH, ROWS, *[_MATRIX] * 4, _VECTOR,
    ),
    lengthy=True,
)  # fmt: skip
def _train(
    kernels: Array, loss: Loss, net: Network, inputs: Inputs, shuffle: Shuffle, state: Optimiser,
    steepest: float, steps_done: int, rates: Array, totals: Array, batch: Batch, rows: Array,
    raw: Array, y: Array, nll: Array, grad: Array, scratch: Array,
) -> None:  # fmt: skip
    (size, n_raw), n_columns = raw.shape, y.shape[1]
    outputs = layer_of(net, batch.z, len(net.widths) - 1, size)
    for step in range(len(rates)):
        _draw(shuffle, rows)
        _predict_raw(net, state.weights, inputs, rows, raw, batch)
        for i in range(size):
            for k in range(n_columns):
                y[i, k] = loss.y[rows[i], k]
        score_raw(kernels, loss, raw, y, nll, grad, scratch)
        share = _clipped_share(grad, state.running_norm, steepest)
        for i in range(size):
            weight = loss.sample_weight[rows[i]] / size
            for head in range(len(totals)):
                totals[head] += weight * nll[head, i]
            for k in range(n_raw):
                value = share * weight * grad[i, k]
                outputs[i, k] = 0.0 if abs(value) < 1e-15 else value  # Denormals are slow.
        backward(net, state.weights, inputs, rows, batch, state.gradient)
        update(state, net, inputs, rows, steps_done + step + 1, rates[step])


@in_place
def _draw(shuffle: Shuffle, rows: Array) -> None:
    """Deal the next rows of a Fisher–Yates shuffle, driven by a xorshift generator."""
    pool, at, bits = shuffle.rows, shuffle.state[0], np.uint64(shuffle.state[1])
    for i in range(len(rows)):
        bits ^= bits << np.uint64(13)
        bits ^= bits >> np.uint64(7)
        bits ^= bits << np.uint64(17)
        pick = at + (np.int64(bits >> np.uint64(32)) * (len(pool) - at) >> 32)
        rows[i] = pool[pick]
        pool[pick], pool[at] = pool[at], rows[i]
        at = at + 1 if at + 1 < len(pool) else 0
    shuffle.state[0], shuffle.state[1] = at, np.int64(bits)


@in_place
def _clipped_share(grad: Array, running_norm: Array, steepest: float) -> float:
    """The factor that cuts the outputs' gradient to a multiple of its usual norm.

    It leaves room for the `steepest` row that is no accident, however rare such rows are.
    """
    squares = 0.0
    for i in range(len(grad)):
        for k in range(grad.shape[1]):
            squares += grad[i, k] * grad[i, k]
    norm, root = math.sqrt(squares), math.sqrt(len(grad))
    allowed = min(norm, _CLIP * max(running_norm[0] * root, 1.0))
    running_norm[0] += 0.02 * (allowed / root + 1e-6 - running_norm[0])
    return min(max(allowed, steepest) / norm, 1.0) if norm > 0 else 1.0
