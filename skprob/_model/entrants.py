"""Which families "auto" tries on a column of y."""

from typing import Any

import numpy as np
import pandas as pd

from skprob._typing import Array, Sides
from skprob._warn import warn
from skprob.families import Family, OrdinalFamily
from skprob.families._censoring.bounds import outside, stand_ins, ties
from skprob.families._registry import FAMILIES, ZERO_INFLATED, make_family
from skprob.families.support import AMOUNT_SIZE, COUNT, REAL, Support

_FEW_LABELS = 20
_RARE, _FEW_TWOS = 0.25, 5  # the share of ones, and the twos that a Poisson would then give
# What may stand around a number: signs of money, separators, brackets, and a word such as "kg".
_TRIMMINGS = r"^\s*[^\W\d]+\s|\s[^\W\d]+\s*$|[$€£¥%,()\s]"


def label_family(column: Array, label: str, order: list[Any] | None) -> Any:
    """The one family for a column of labels, or None if it holds numbers."""
    values = pd.Series(column).dropna()
    kind = pd.api.types.infer_dtype(values)
    if order and len(order) > 2 and not pd.api.types.is_numeric_dtype(pd.Index(order)):
        return OrdinalFamily(order)
    if kind not in ("string", "boolean"):
        return None
    if kind == "string":
        _check_text(values, label)
    return "bernoulli" if values.nunique() == 2 else "categorical"


def number_families(y: Array, sides: Sides, is_alone: bool) -> list[str]:
    """The families that suit these numbers and, if any of them can, take their side values."""
    if "trials" in sides and (is_alone or (COUNT.contains(y) & (y <= sides["trials"])).all()):
        return [name for name, family in FAMILIES.items() if family._takes_trials]
    exposed = "exposure" in sides
    if set(np.unique(y)) == {0, 1} and not exposed:
        return ["bernoulli"]
    families = {name: make_family(name) for name in [*FAMILIES, *ZERO_INFLATED]}
    suited = [name for name, family in families.items() if family._suits(y)]
    if not exposed:
        return suited
    scaled = [name for name in suited if families[name]._has_log_mean()]
    counting = [name for name in scaled if families[name].support.integer]
    is_small = not y.any() or np.median(y[y != 0]) < AMOUNT_SIZE
    return (is_small and counting) or scaled or suited


def censored_families(y: Array, sides: Sides) -> list[str]:
    """Of the families that suit the values that were seen, those that all the bounds allow."""
    exact = y["lower"] == y["upper"]
    seen = y["lower"][exact] if exact.any() else np.unique(stand_ins(y, REAL))
    names = number_families(seen, sides, is_alone=True)
    if "lognormal" in names:  # The values that were seen no longer show the Weibull's skew.
        names = list(dict.fromkeys([*names, "weibull"]))
    if (is_tied := bool(ties(y))) and len(names) > 1:  # A mass would take the survivors.
        names = [name for name in names if name != "histogram"]
    # Whole numbers are rounded times if they are large or a study ends at one, and visits if they
    # bound an interval.
    is_open = np.isinf(y["lower"]) | np.isinf(y["upper"])
    may_count = (exact | is_open).all() and (np.median(seen) < AMOUNT_SIZE or not seen.all())
    may_count &= not is_tied
    below, above = y["upper"][np.isinf(y["lower"])], np.isinf(y["upper"]).any()

    def is_possible(family: Family) -> bool:
        return family._takes_censored and not outside(y, family.support).any()

    def is_likely(support: Support) -> bool:
        """An open end says that y goes on, as it does below a Tobit's zero."""
        goes_on = (below > support.lower).all() and not (above and support.upper < np.inf)
        return bool(goes_on and (may_count or not support.integer))

    possible = [name for name in names if is_possible(make_family(name))]
    likely = [name for name in possible if is_likely(make_family(name).support)]
    return likely or possible or ["poisson" if names == ["bernoulli"] else names[0]]


def warn_if_countable(y: Array, label: str) -> None:
    """Warn where the ones are so rare that a count might well show no twos."""
    if y.mean() < _RARE and y.sum() * y.mean() / 2 < _FEW_TWOS:
        warn(
            f"{label} holds only 0 and 1, which family='auto' takes for labels: predict gives the "
            "likelier one, which is nearly always 0, and score gives accuracy. For a rare count, "
            "use family='poisson'. For labels, use 'bernoulli'."
        )


def _check_text(values: pd.Series, label: str) -> None:
    """Refuse text that can only be a quantity, and warn of text that may be one."""
    texts = pd.Series(values.unique(), dtype=object)
    parsed = pd.to_numeric(texts.str.replace(_TRIMMINGS, "", regex=True), errors="coerce")
    numbers, others = parsed[np.isfinite(parsed)], texts[~np.isfinite(parsed)]
    is_many, has_fractions = len(numbers) > _FEW_LABELS, bool((numbers % 1).any())
    if len(numbers) <= len(others) or not (len(others) or is_many or has_fractions):
        return
    example = (others if len(others) else texts).iloc[0]
    message = (
        f"{label} is text, which family='auto' takes for labels, but {len(numbers)} of its "
        f"{len(texts)} values look like numbers (see {str(example)!r}). Convert it with "
        "pandas.to_numeric, and drop the rows that hold none. If these are labels, use "
        "family='categorical'."
    )
    if is_many and (has_fractions or len(numbers) > len(values) / 2):
        raise ValueError(message)
    warn(message)
