"""Type aliases."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# What a row brings beside its features and y, such as its "exposure": one array for each name.
Sides: TypeAlias = dict[str, Array]
