"""The private names that skprob takes from scikit-learn, in one place to mend if they move."""

from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils.metaestimators import _safe_split as split_rows
from sklearn.utils.validation import _check_method_params as split_params
from sklearn.utils.validation import _num_samples as count_rows

__all__ = ["BaseSearchCV", "count_rows", "split_params", "split_rows"]
