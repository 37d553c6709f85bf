"""AdamW with a moving average of the weights, and a learned gain for each feature.

A feature's weights in the first layer are its gain times ordinary weights. Only the product is
stored: the gain scales the feature's steps, and the weights follow when it moves. Under decay the
gains of useless features fade, which silences them as a group lasso would. A lasso on the single
weights then leaves each unit with the few features, and the few ramps of those, that it needs.
"""

import math

import numpy as np
from numba import types

from skprob._encoding.encoder import Inputs
from skprob._jit import in_place
from skprob._jit.calls import part
from skprob._jit.strips import if_above, inverse_root, strips, sum_of, zeros
from skprob._network.kernels.signatures import INPUTS, OPTIMISER, ROWS
from skprob._network.kernels.whitening import room_for, whitened_step
from skprob._network.records import Network, Optimiser
from skprob._typing import Array

_BETA1, _BETA2, _AVERAGING = 0.9, 0.99, 0.01
_GAIN_RATE, _GAIN_DECAY = 0.5, 0.5  # as multiples of the step size and of alpha
_LEAST_GAIN, _MOST_GAIN = 0.02, 20.0
_RAMP_RATE, _SPARSE_RATE = 0.5, 0.5
_FEATURES = 3  # the first of their segments
_GAIN, _PULL, _MOMENTUM, _VARIANCE = range(4)
_ZERO, _TINY, _EPSILON = np.array([0, 1e-25, 1e-16], np.float32)


def new_optimiser(
    net: Network, weights: Array, alpha: float, lasso: float = 0.0, whitens: bool = False,
    sparse_gains: Array | float = 1.0,
) -> Optimiser:  # fmt: skip
    n_dense, first, later = net.table_rows[0], net.matrix_at[0], net.bias_at[-1]
    features = first + net.widths[0] * np.append(np.arange(n_dense), net.table_rows)
    # One step moves all of a feature's ramps, so each takes less of it the more there are.
    ramps = _RAMP_RATE * np.sqrt(16 / np.maximum(np.diff(net.table_rows), 16))
    tables = np.where(net.is_ramp, ramps, 1)
    # Adam only decays a whitened layer, and keeps its moments.
    rates = np.concatenate([[1, 0, 1], np.ones(n_dense), tables])
    sparse_rates = np.full(net.n_sparse, _SPARSE_RATE) * sparse_gains
    gains = np.zeros((len(features) - 1, 4))
    # The steps of all features add up in a unit, so those of a wide table start smaller.
    gains[:, _GAIN] = np.clip((64 / max(len(gains), 1)) ** 0.75, _LEAST_GAIN, 1)
    now, average, gradient, momentum, variance = _aligned_zeros(5, len(weights), int(first))
    now[:] = average[:] = weights
    segments = np.concatenate([[0, later, net.matrix_at[2] if whitens else later], features])
    (whitening,) = _aligned_zeros(1, room_for(net) if whitens else 0, 0)
    return Optimiser(
        now, average, gradient, momentum, variance, segments, rates, sparse_rates, gains,
        np.ones(1), float(alpha), lasso, net.signs, whitening,
    )  # fmt: skip


def _aligned_zeros(count: int, size: int, anchor: int) -> list[Array]:
    """Vectors whose element `anchor` starts a cache line, staggered to use different cache sets."""
    stride = (size + 1023) // 1024 * 1024 + 208
    room = np.zeros(count * stride + 16, np.float32)
    skip = (-room.ctypes.data // 4 - anchor) % 16
    return [room[skip + i * stride :][:size] for i in range(count)]


@in_place
def update(
    state: Optimiser, net: Network, inputs: Inputs, rows: Array, step: int, rate: float
) -> None:
    """Take step number `step`, counted from 1."""
    size = rate * math.sqrt(1.0 - _BETA2**step) / (1.0 - _BETA1**step)
    mix = 9.0 / (8.0 + step)
    if mix < _AVERAGING:  # Every fourth step is enough for so slow an average.
        mix = 0.0 if step % 4 else 4 * _AVERAGING
    # Adam's steps ignore the gradient's size. So, like a prior, decay must yield to sharp data.
    decay = rate * state.alpha * min(0.5 / state.running_norm[0], 3.0)
    keep, at = max(1.0 - decay, 0.0), state.segments
    for s in range(_FEATURES):  # The biases come first, and do not decay.
        _adam(state, at[s], at[s + 1], size * state.rates[s], keep if s else 1.0, 0.0, mix)
    if len(state.whitening):
        whitened_step(state, net, step, size)
    for f in range(len(state.gains)):
        feature, s = state.gains[f], _FEATURES + f
        growth = _move_gain(feature, size * _GAIN_RATE, decay * _GAIN_RATE * _GAIN_DECAY)
        own_size = size * state.rates[s] * feature[_GAIN]
        cut = own_size * state.lasso
        feature[_PULL] = _adam(state, at[s], at[s + 1], own_size, keep * growth, cut, mix)
    if net.n_sparse:
        update_sparse(state, inputs, rows, net.widths[0], size, keep)


@part(OPTIMISER, INPUTS, ROWS, types.int64, types.float64, types.float64, wrapped=False)
def update_sparse(
    state: Optimiser, inputs: Inputs, rows: Array, width: int, size: float, keep: float
) -> None:
    """Step the weights of the sparse inputs that these rows have, and clear their gradient."""
    for i in range(len(rows)):
        for cell in range(inputs.sparse_starts[rows[i]], inputs.sparse_starts[rows[i] + 1]):
            column = inputs.sparse_columns[cell]
            start = state.segments[-1] + column * width
            gradient, waiting = state.gradient[start : start + width], False
            for h in range(width):
                waiting |= gradient[h] != 0
            if waiting:  # These steps are too rare to average.
                own_size = size * state.sparse_rates[column]
                _adam(state, start, start + width, own_size, keep, 0.0, 1.0)
                for h in range(width):
                    gradient[h] = 0.0


@in_place
def _move_gain(feature: Array, size: float, decay: float) -> float:
    """One step of AdamW on a feature's gain. Returns the factor by which it grew."""
    gain = feature[_GAIN]
    slope = feature[_PULL] / gain
    feature[_MOMENTUM] += (1 - _BETA1) * (slope + 1e-30 - feature[_MOMENTUM])
    feature[_VARIANCE] += (1 - _BETA2) * (slope * slope + 1e-16 - feature[_VARIANCE])
    moved = gain * (1 - decay) - size * feature[_MOMENTUM] / math.sqrt(feature[_VARIANCE])
    feature[_GAIN] = min(max(moved, _LEAST_GAIN), _MOST_GAIN)
    return feature[_GAIN] / gain


@in_place
def _adam(
    state: Optimiser, start: int, stop: int, size: float, keep: float, cut: float, mix: float
) -> float:
    """Step a run of weights. Returns the loss's derivative in their common log scale."""
    size32, keep32, mix32 = np.float32(size), np.float32(keep), np.float32(mix)
    cut32 = np.float32(cut) + _EPSILON  # Denormals are slow.
    new1, new2, pull = np.float32(1 - _BETA1), np.float32(1 - _BETA2), zeros()
    for s in strips(start, stop):
        g, w, m, v = state.gradient[s], state.weights[s], state.momentum[s], state.variance[s]
        pull += g * w
        m = m + new1 * (g - m)
        v = v + new2 * (g * g + _EPSILON - v)
        w = keep32 * w - size32 * m * inverse_root(v)
        if len(state.signs):
            w = if_above(_ZERO, w * state.signs[s], _ZERO, w)
        w = w - if_above(w, cut32, cut32, if_above(-cut32, w, -cut32, w))
        state.weights[s], state.variance[s] = w, v
        state.momentum[s] = if_above(abs(m), _TINY, m, _ZERO)
        if mix:
            state.average[s] += mix32 * (w + _TINY - state.average[s])
    return sum_of(pull)
