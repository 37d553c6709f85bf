"""scikit-learn's side alone: parameters, tags, fitted attributes and docstrings.

It reads its arguments with `_data`, and leaves the work to `_model`.
"""
