"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
SOURCES = sorted(ROOT.glob("remefs/**/*.py"))


def strings(file):
    """Those of the code, without docstrings."""
    tree = ast.parse(file.read_text())
    docs = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and id(node) not in docs)
    return [node.value for node in found if isinstance(node.value, str)]


@pytest.mark.slow
def test_only_the_layout_spells_the_vaults_folders():
    """A message may name one, so only strings without a space count."""
    folder = re.compile(r"(?<![\w/.-])(session|resource|daily|digest|mem_session|metadata)/")
    spelling = {
        str(file.relative_to(ROOT))
        for file in SOURCES
        for text in strings(file)
        if " " not in text and folder.search(text)
    }
    assert spelling <= {"remefs/layout.py"}


def test_only_the_worker_loops_in_a_thread_of_its_own():
    """The others serve one connection, one request of the kernel's or one job."""
    starting = {str(file.relative_to(ROOT / "remefs")) for file in SOURCES if "threading.Thread(" in file.read_text()}
    assert {name for name in starting if not name.startswith(("cli/", "rpc/", "mount/"))} <= {
        "worker.py",
        "models/reranker.py",
        "capture/worker.py",
        "middleware/streams.py",
    }


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("remefs.cli.hook", "numpy pydantic platformdirs tempfile shutil"),
        ("remefs.cli.search", "numpy pydantic"),
        ("remefs.rpc.owner", "pydantic bs4 markdown_it json5 yaml remefs.notes.documents.readers"),
        ("remefs.app.wiring", "onnxruntime tokenizers"),
    ],
)
def test_what_must_start_quickly_imports_nothing_heavy(module, heavy):
    code = f"import sys, {module}; print(*(name for name in {heavy.split()} if name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_every_module_that_a_page_names_is_there(page):
    named = set(re.findall(r"`((?:\w+/)*\w+\.py)`", (ROOT / page).read_text()))
    assert len(named) > 5
    assert {name for name in named if not any((ROOT / top / name).exists() for top in ("", "remefs"))} == set()
