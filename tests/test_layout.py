"""Imports point one way, and importing does no heavy work."""

import ast
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import skprob

PACKAGE = Path(skprob.__file__).parent
# A part may import only from the layers above its own.
LAYERS = [
    {"_typing", "_format", "_sklearn", "_warn"},
    {"_jit", "distributions"},
    {"_data"},
    {"_divergence", "_encoding", "_observations", "_recalibration", "_wrappers", "families"},
    {"_network", "information", "metrics"},
    {"_model", "plot"},
    {"_estimator"},
    {"regression", "classification", "ranking"},
    {"calibration"},
    {"__init__"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def imports_of(path):
    """The dotted names that a module imports when it is loaded."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules(part):
    return [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]


def used_by(part):
    return {name for path in modules(part) for name in imports_of(path)}


def test_every_part_has_a_layer():
    found = {
        path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")
    }
    assert found == DEPTH.keys()


@pytest.mark.parametrize("part", sorted(DEPTH))
def test_imports_point_one_way(part):
    used = {name.split(".")[1] for name in used_by(part) if name.startswith("skprob.")}
    assert {other for other in used - {part} if DEPTH[other] >= DEPTH[part]} == set()


def test_the_network_knows_no_distribution_and_distributions_need_no_numba():
    assert not any(name.startswith("skprob.distributions") for name in used_by("_network"))
    assert not any(name.startswith("numba") for name in used_by("distributions"))


def test_distributions_know_no_plot_even_inside_a_function():
    assert [path for path in modules("distributions") if "skprob.plot" in path.read_text()] == []


def test_importing_and_predicting_compile_nothing():
    X = [[row, row % 3] for row in range(40)]
    model = skprob.HeteroscedasticRegressor(n_members=1, random_state=0).fit(X, range(40))
    script = """
import gc, pickle, sys
import skprob
from skprob._jit import Compiled
pickle.loads(sys.stdin.buffer.read()).predict_interval([[1, 2]])
print({each._dispatcher for each in gc.get_objects() if type(each) is Compiled})
print("matplotlib" in sys.modules)
"""
    run = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(model), capture_output=True
    )
    assert run.stdout.split() == [b"{None}", b"False"], run.stderr
