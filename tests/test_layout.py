"""Imports point one way, and importing does no heavy work."""

import ast
import pickle
import re
import subprocess
import sys
import tomllib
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
    {"_model"},
    {"_inspection"},
    {"_estimator", "inspection"},
    {"regression", "classification", "ranking", "plot"},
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


@pytest.mark.slow
def test_distributions_know_no_plot_even_inside_a_function():
    assert [path for path in modules("distributions") if "skprob.plot" in path.read_text()] == []


@pytest.mark.long
def test_loading_and_predicting_need_neither_numba_nor_matplotlib():
    X = [[row, row % 3] for row in range(40)]
    model = skprob.HeteroscedasticRegressor(n_members=1, random_state=0).fit(X, range(40))
    script = """
import pathlib, pickle, sys
sys.modules.update(numba=None, llvmlite=None, matplotlib=None)
import numpy, pandas, pytest
model = pickle.loads(sys.stdin.buffer.read())
print(model.predict_interval([[1, 2]]), end="")
for path in pathlib.Path(sys.argv[1]).glob("format-*/*.pkl"):
    stored = pickle.loads(path.read_bytes())
    found = stored["model"].predict_uncertainty(pandas.DataFrame(stored["columns"])[:2])
    assert not found.isna().any(axis=None)
with pytest.raises(ImportError, match="Training needs Numba"):
    model.fit(numpy.eye(40), range(40))
"""
    stored = Path(__file__).parent / "robustness" / "stored"
    run = subprocess.run(
        [sys.executable, "-c", script, stored], input=pickle.dumps(model), capture_output=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.decode() == str(model.predict_interval([[1, 2]]))


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    optional = [line for name in extras.keys() - {"test", "dev", "bench"} for line in extras[name]]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"] + optional}
    used = {name.partition(".")[0] for path in PACKAGE.rglob("*.py") for name in imports_of(path)}
    assert used - declared - sys.stdlib_module_names == {"skprob", "sklearn"}
    assert "scikit-learn" in declared
