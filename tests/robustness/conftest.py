"""The default run tries each hardship on a few families of every kind; `-m slow` has the rest."""

import pytest

from tests.families.cases import NAMES

QUICK = {"normal", "student_t", "zero_inflated_beta", "poisson", "categorical", "plackett_luce"}


def pytest_itemcollected(item):
    name = item.callspec.params.get("name") if hasattr(item, "callspec") else None
    if name in NAMES and name not in QUICK:
        item.add_marker(pytest.mark.slow)
