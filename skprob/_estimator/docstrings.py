"""The parameters and attributes that all estimators share, described once."""

import inspect
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)

_PARAMETERS = """\
hidden_layer_sizes : int, tuple of int or "auto", default="auto"
    The units in each hidden layer. ``()`` gives an additive model or, with ``n_bins=0``, a GLM.
    "auto" is (48, 32), or (64, 64) for several targets or over four classes or parameters. It is
    (128,) where no rows are held out, for forecasts, and on a short table whose held-out rows
    prefer that. A classifier may add units that carry an additive model.
activation : {"hardswish", "relu", "smooth_relu"}, default="hardswish"
    The hidden units' activation. With ``n_bins=0``, "smooth_relu" gives curves without kinks.
n_bins : int or "auto", default="auto"
    Piecewise-linear pieces for each numeric feature; "auto" gives more to long, narrow tables,
    and lets the held-out rows choose between those, none, and steps where a small tree splits.
    0 only standardises: the textbook network, which extrapolates linearly.
categorical_features : "from_dtype", None or list, default="from_dtype"
    Which columns are categories: by dtype (text, bool and category), or a list of names,
    positions or bools. Text is always read as categories.
monotonic_cst : dict or array-like of -1, 0 and 1, optional
    By column name, or for each column of X: 1 if the prediction may never fall as that number
    rises, and -1 if it may never rise. It binds the mean, the probability of ``classes_[1]``, or
    that of exceeding any ordered class, in every row and for every output. "smooth_relu" then
    stands in for "hardswish", which is not monotone.
solver : {"adam", "lbfgs"}, default="adam"
    "lbfgs" fits one network to all rows, in float64, to the exact optimum of the mean NLL plus
    ½·alpha·‖weights‖². It is for GLMs. With hidden layers, it warns if "adam" does far better.
n_members : int, default=5
    Networks to pool, each stopped early on its own fold. A single member holds out 20%. For labels
    on 1,000 to 100,000 rows they then retrain on all rows, unless `cv` or the layers are given, or
    groups or uneven weights leave the worth of fewer rows.
cv : int, splitter or list of splits, optional
    The members' folds. By default they are shuffled, stratified for classifiers, and by group if
    `fit` is given ``groups``; where a date column calls for it, more members hold out blocks of
    time, and predict new dates.
    Members cycle over a splitter's splits, last first. If those are no
    partition (``TimeSeriesSplit``), they only choose when to stop, and members retrain on all rows.
early_stopping : bool, default=True
    If False, every member trains on all rows for `max_iter` epochs.
alpha : float or "auto", default="auto"
    The strength of regularisation. With "adam" it is decoupled weight decay, and no term of the
    loss: a step shrinks the weights by about step size × alpha, less where the gradient is large,
    so it does not weaken as rows are added. With "lbfgs" it is an L2 penalty, of ½·alpha·‖weights‖²
    on the mean NLL, and 0 gives maximum likelihood. Biases go free. "auto" is 0.2 or, without bins,
    0.04 if the held-out rows prefer that, and a classifier also tries 0.04 with a lasso on the
    first layer, which it always has with under ten rows a column. For "lbfgs" it falls as rows are
    added, as far as 10/rows, unless a spread depends on X. A GLM keeps 0.2.
learning_rate : float, default=0.02
    The peak step size.
batch_size : int or "auto", default="auto"
    Rows a step; "auto" grows with the table.
max_iter : int or "auto", default="auto"
    The most epochs, or iterations of L-BFGS. The step size falls to zero over this length.
warm_start : bool, default=False
    Go on from the last fit's weights, with its encoding and folds.
n_jobs : int, optional
    Threads that train members, and predict long tables; -1 uses all cores.
    It never changes the result.
verbose : int, default=0
    1 shows a progress bar.
random_state : int or RandomState, optional
    The seed of the folds, the first weights and the batches. None follows ``numpy.random.seed``.
"""

_ATTRIBUTES = """\
family_ : Family, or a dict or list of them
    The fitted family of each output.
feature_importances_ : ndarray of shape (features,)
    Each column's share in moving the predicted distribution, be it the mean or the spread. They
    add up to 1. A column of exposure or trials is no feature, and has 0.
n_features_in_ : int
    The number of columns of X.
feature_names_in_ : ndarray
    Their names, if all were strings.
output_names_in_ : ndarray
    The names of y's columns, or their positions.
n_iter_ : int
    The epochs, or iterations of L-BFGS, that the longest-running member took.
loss_curve_, validation_loss_curve_ : ndarray
    The members' mean NLL a row, in y's units, on their training and their held-out rows. The
    first is taken during the steps, before the weights are averaged, so it can lie above the
    second. The second is None if no rows were held out.
loss_curve_epochs_ : ndarray
    The epoch at each point of those curves.
validation_nll_ : float or None
    The held-out NLL a row, in y's units: each member's on its own fold, which pooling and any
    retraining usually improve on, or the whole model's on ``X_val``.
"""


def with_shared_docs(estimator: _Class) -> _Class:
    """Put the shared entries where a class's docstring says "...and the shared ones"."""
    doc = inspect.cleandoc(estimator.__doc__ or "")
    for entries in (_PARAMETERS, _ATTRIBUTES):
        doc = doc.replace("...and the shared ones\n", entries, 1)
    estimator.__doc__ = doc
    return estimator
