"""The scan finds what a simulation put there, and little else."""

import numpy as np
import pytest

from skprob._encoding.pairs import scan


def test_an_effect_that_changes_sign_is_found_only_in_its_context():
    rng = np.random.default_rng(0)
    parts = rng.integers(3, size=(600, 50))
    targets = rng.normal(0.6 * (parts[:, [0]] - 1) * (parts[:, [7]] - 1))
    assert scan(parts, [1, 0], targets, np.ones(600))[7]
    assert not scan(parts, [1, 2], targets, np.ones(600))[7]


@pytest.mark.parametrize("kind", ["plain", "ties", "weighted", "uneven"])
def test_chance_is_found_in_about_one_scan_of_five(kind):
    rng, n_found = np.random.default_rng(0), 0
    for _ in range(200):
        parts = rng.choice(3, (300, 30), p=[0.9, 0, 0.1] if kind == "ties" else None)
        weights = rng.uniform(0.2, 1.8, 300) if kind == "weighted" else np.ones(300)
        targets = rng.normal(5, 1 + 3 * parts[:, [0]] * (kind == "uneven"), (300, 2))
        n_found += scan(parts, [0, 1], targets, weights)[2:].sum()
    assert 0.05 < n_found / 200 < 0.3
