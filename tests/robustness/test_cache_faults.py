"""A cache in any state costs at most a compile, and never runs old code. One small function."""

import errno
import importlib
import os
import sys
import tempfile
import zipfile

import numba
import pytest

from skprob._jit import Compiled

ENTRY = """
import shelf_helper
from shelf_settings import OFFSET

def entry(x):
    return shelf_helper.scaled(x) + OFFSET
"""
HELPER = """
from skprob._jit import jitable

@jitable
def scaled(x):
    return 2 * x
"""
FILES = {"shelf_entry.py": ENTRY, "shelf_helper.py": HELPER, "shelf_settings.py": "OFFSET = 1"}
SIGNATURE = numba.float64(numba.float64)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A folder with the three modules, which also holds every cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    for name, source in FILES.items():
        (tmp_path / name).write_text(source)
    return tmp_path


def run(place):
    """What the function makes of 10 as a new process would import it, and whether it compiled."""
    sys.path.insert(0, str(place))
    importlib.invalidate_caches()
    try:
        entry = Compiled(importlib.import_module("shelf_entry").entry, SIGNATURE)
        return entry(10.0), bool(entry.dispatcher().stats.cache_misses)
    finally:
        sys.path.remove(str(place))
        for name in FILES:
            del sys.modules[name.removesuffix(".py")]


def refuse(*args, **kwargs):
    raise OSError(errno.EROFS, "Read-only file system")


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_that_was_cut_short_is_replaced(home, suffix, kept):
    run(home)
    (file,) = home.rglob(f"*.{suffix}")
    os.truncate(file, int(kept * file.stat().st_size))
    assert [run(home), run(home)] == [(21, True), (21, False)]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_file_that_can_be_neither_read_nor_replaced(home, suffix):
    run(home)
    (file,) = home.rglob(f"*.{suffix}")
    file.unlink()
    file.mkdir()  # This stops even root, whom permissions do not.
    assert run(home) == (21, True)


@pytest.mark.parametrize("folder", ["", "chosen"])
def test_a_warm_cache_is_read_from_a_read_only_disk_with_other_dates(home, folder, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", folder and str(home / folder))
    run(home)
    for file in home.rglob("*"):
        os.utime(file, (0, 0))
    with monkeypatch.context() as disk:
        disk.setattr(tempfile, "TemporaryFile", refuse)
        disk.setattr(os, "replace", refuse)
        assert run(home) == (21, False)


@pytest.mark.parametrize("zipped", [False, True])
def test_a_change_to_a_helper_or_a_constant_is_compiled(home, zipped):
    def install(changes):
        for name, source in changes.items():
            (home / name).write_text(source)
        if not zipped:
            return home
        with zipfile.ZipFile(home / "shelf.zip", "w") as archive:
            for name in FILES:
                archive.write(home / name, name)
        return home / "shelf.zip"

    assert [run(install({})), run(install({}))] == [(21, True), (21, False)]
    assert run(install({"shelf_helper.py": HELPER.replace("2", "3")})) == (31, True)
    assert run(install({"shelf_settings.py": "OFFSET = 2"})) == (32, True)


@pytest.mark.parametrize("decorator", ["njit", "vectorize"])
def test_the_same_for_a_helper_that_numba_wraps(home, decorator):
    for factor in (2, 3):
        source = f"import numba\n@numba.{decorator}\ndef scaled(x): return {factor} * x"
        (home / "shelf_helper.py").write_text(source)
        assert run(home) == (10 * factor + 1, True)


def test_a_function_with_no_file_is_compiled_and_not_cached(home):
    cell = {"__name__": "__main__"}
    exec("def double(x): return 2 * x", cell)
    assert Compiled(cell["double"], SIGNATURE)(10.0) == 20
    assert not list(home.rglob("*.nb?"))
