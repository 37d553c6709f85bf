"""Every snippet in the manual, and every example, runs as a user would run it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
SNIPPET = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = [page for page in MANUAL if SNIPPET.search(page.read_text("utf-8"))]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))


def as_script(text):
    """A page's snippets, each on the lines that it has in the page, for tracebacks to point to."""
    script = ""
    for snippet in SNIPPET.finditer(text):
        script += "\n" * (text.count("\n", 0, snippet.start(1)) - script.count("\n")) + snippet[1]
    return script


def run(script, folder):
    # UserWarning covers ConvergenceWarning and skprob's own warnings about a table. pyparsing's
    # deprecations, which an old matplotlib sets off, are UserWarnings too.
    filters = ["-Werror::UserWarning", "-Werror::RuntimeWarning", "-Wignore::DeprecationWarning"]
    command = [sys.executable, *filters, script]
    subprocess.run(command, cwd=folder, env=os.environ | {"MPLBACKEND": "Agg"}, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text(as_script(page.read_text("utf-8")), "utf-8")
    run(script, tmp_path)


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.name)
def test_example(script, tmp_path):
    run(script, tmp_path)


def test_the_manual_lists_every_example():
    listed = re.findall(r"^\| `(\w+\.py)`", (ROOT / "docs/examples.md").read_text("utf-8"), re.M)
    assert sorted(listed) == [script.name for script in EXAMPLES]
