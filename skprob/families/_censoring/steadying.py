"""A pull on the spread of rows that cannot show theirs."""

from skprob._typing import Array
from skprob.families.base import kernel

PULL = 0.3  # against the 2 or so by which an exact row holds its log scale


@kernel
def pull_spreads_together(
    raw: Array, y: Array, options: Array, nll: Array, grad: Array, scratch: Array
) -> None:
    """Where nearly all rows have an open end, a narrow distribution just past the bounds fits as
    well as a wide one far off, and is savagely wrong. So such rows lean toward their mean spread.

    y is whether a row has an open end, and the options are the pull on each raw output.
    """
    for k in range(len(options)):
        if options[k]:
            total = count = 0.0
            for i in range(len(raw)):
                total += y[i, 0] * raw[i, k]
                count += y[i, 0]
            for i in range(len(raw)):
                grad[i, k] += options[k] * y[i, 0] * (raw[i, k] - total / max(count, 1.0))
