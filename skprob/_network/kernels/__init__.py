"""All that Numba compiles, but for the families' losses. Python enters it through `loop`."""
