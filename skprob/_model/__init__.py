"""A fit from start to end: folds, heads, family choice, streaming, the `Model`, its stored form.

It joins `_data`, `_encoding` and `_network` to the families, and knows no estimator.
"""
