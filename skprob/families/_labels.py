"""What the families of labels share."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd

from skprob._typing import Array
from skprob.distributions._spelling import misspelling
from skprob.families.base import Family

MAX_CLASSES = 10_000


class LabelFamily(Family):
    """A family whose target is one of `classes_`, which the kernel reads as a position."""

    parameters: ClassVar[tuple[str, ...]] = ("probs",)
    scaling = None
    _location = "probs"
    _takes_censored = False
    classes_: Array

    def validate(self, y: Array, label: str = "y") -> Array:
        if gaps := np.count_nonzero(pd.isna(y)):
            raise ValueError(f"{label} is NaN or missing in {gaps} rows. Drop or label those rows.")
        if y.dtype.kind == "O":
            kind = pd.api.types.infer_dtype(y)
            if kind in ("mixed", "mixed-integer"):
                raise ValueError(
                    f"Unknown label type: {label} mixes text with other values. Convert the "
                    "labels to one type, as with .astype(str)."
                )
            if kind != "string":
                y = pd.Series(y).infer_objects().to_numpy()
        if y.dtype.kind == "f" and len(odd := y[~np.isfinite(y) | (y != np.round(y))]):
            raise ValueError(
                f"Unknown label type: {label} is continuous or infinite, with values such as "
                f"{odd[0]:.10g}. Use a regressor, or turn the values into labels."
            )
        return y

    def fit(self, y: Array, sample_weight: Array) -> Self:
        self.classes_ = np.sort(pd.unique(y))
        if len(self.classes_) < 2:
            raise ValueError(
                f"y has only one class, {self.classes_.tolist()[0]!r}, among the rows with "
                "weight. Add rows of another class."
            )
        if len(self.classes_) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(self.classes_):,} classes, and the limit is {MAX_CLASSES:,}. If it "
                "is really a quantity, use a regressor; otherwise merge rare classes."
            )
        return super().fit(y, sample_weight)

    def encode(self, y: Array) -> Array:
        codes = pd.Index(self.classes_).get_indexer(y)
        if (codes < 0).any():
            raise ValueError(
                misspelling(y, self.classes_)
                or f"The label {y[codes < 0].tolist()[0]!r} is not among the classes that the "
                f"model was set up for, {self.classes_[:20].tolist()}. Drop those rows, or "
                "include the label from the start."
            )
        return codes.astype(np.float64)[:, None]

    def _widening(self) -> Array:
        return np.outer([1.0, 0.0], np.ones(len(self.raw_names())))  # Logits shrink toward a tie.

    def _log_shares(self, encoded: Array, sample_weight: Array) -> Array:
        """The log of each class's share of the weight, kept finite for an absent class."""
        totals = np.bincount(encoded[:, 0].astype(int), sample_weight, len(self.classes_))
        totals[totals == 0] = sample_weight.mean() / 2
        return np.log(totals / totals.sum())
