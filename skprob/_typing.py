"""Type aliases."""

from typing import Annotated, Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# What a row brings beside its features and y, such as its "exposure": one array for each name.
Sides: TypeAlias = dict[str, Array]

# Contiguous arrays of one dtype and number of dimensions, as compiled code takes them.
Floats: TypeAlias = Annotated[Array, "float32", 1]
FloatMatrix: TypeAlias = Annotated[Array, "float32", 2]
Doubles: TypeAlias = Annotated[Array, "float64", 1]
DoubleMatrix: TypeAlias = Annotated[Array, "float64", 2]
Ints: TypeAlias = Annotated[Array, "int64", 1]
IntMatrix: TypeAlias = Annotated[Array, "int64", 2]
Indices: TypeAlias = Annotated[Array, "int32", 1]
Flags: TypeAlias = Annotated[Array, "boolean", 1]
