"""Fitting works whatever the state of Numba's cache. Each test compiles a copy of the package."""

import json
import shutil

import numpy as np
import pytest

from tests.robustness.helpers import ROOT, output_of, start_python

pytestmark = pytest.mark.slow

FIT = """
import io, json, os
from contextlib import redirect_stderr
import numpy as np
from numba.core.event import install_recorder
import skprob

assert os.path.samefile(skprob.__path__[0], "skprob")
X = np.linspace(-1, 1, 200)[:, None]
with install_recorder("numba:compile") as compiler, redirect_stderr(io.StringIO()) as said:
    model = skprob.HeteroscedasticRegressor(n_members=2, n_jobs=2, random_state=0)
    model.fit(X, 3 * X[:, 0])
predicted = model.predict([[-0.5], [0.5]]).tolist()
notices = said.getvalue().count("skprob is compiling")
print(json.dumps({"compiled": bool(compiler.buffer), "notices": notices, "predicted": predicted}))
"""
TRUTH = [-1.5, 1.5]


@pytest.fixture
def install(tmp_path):
    """A folder that holds the package, with nothing compiled."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "skprob", tmp_path / "skprob", ignore=ignore)
    return tmp_path


def start_fit(install, **environment):
    unset = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "PYTHONSAFEPATH"])
    return start_python("-c", FIT, cwd=install, **unset | environment)


def result_of(process):
    return json.loads(output_of(process))


def test_eight_processes_start_together_on_a_cold_cache(install):
    results = [result_of(process) for process in [start_fit(install) for _ in range(8)]]
    later = result_of(start_fit(install))
    assert any(result["compiled"] for result in results)
    assert max(result["notices"] for result in results) == 1
    assert not later["compiled"]
    assert not later["notices"]
    np.testing.assert_allclose(later["predicted"], TRUTH, atol=0.1)
    assert [result["predicted"] for result in results] == [later["predicted"]] * 8


def test_a_read_only_install_with_no_writable_home(install):
    # A file where a folder should be stops even root, whom permissions do not.
    for module in install.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    (home := install / "home").touch()
    before = set(install.rglob("*"))
    result = result_of(start_fit(install, HOME=home))
    np.testing.assert_allclose(result["predicted"], TRUTH, atol=0.1)
    assert set(install.rglob("*")) == before


def test_an_upgrade_that_changes_only_a_helper_replaces_the_cached_loop(install):
    helper = install / "skprob" / "_network" / "kernels" / "optimiser.py"
    source = helper.read_bytes()
    helper.write_bytes(source + b"\n\n@in_place\ndef update(*arguments):\n    pass\n")
    never_learns = result_of(start_fit(install))
    assert np.abs(never_learns["predicted"]).max() < 1
    assert list(install.rglob("loop._train*.nbc"))

    helper.write_bytes(source)
    np.testing.assert_allclose(result_of(start_fit(install))["predicted"], TRUTH, atol=0.1)
