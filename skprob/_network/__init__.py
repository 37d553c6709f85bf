"""Encoding, layers, optimiser and training loop. A loss is known here only as a kernel."""
