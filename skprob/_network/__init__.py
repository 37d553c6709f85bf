"""The members: their layout, schedule and training, L-BFGS, and the guards against divergence.

It imports `_encoding` and `_jit`, and knows a loss only as a kernel.
"""
