import numpy as np
import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Fix the seed of any fit that names none, in a test or in its fixtures."""
    np.random.seed(0)  # noqa: NPY002
