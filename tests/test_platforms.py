"""Only Linux is at hand, so these give remefs what other systems are known to answer."""

import subprocess
import sys

import pytest

from remefs import Memory
from remefs.mount.points import fuse_problem
from remefs.rpc import wire

ON_MACOS = """
import resource, sys, time
def refuse(*_):
    raise ValueError("current limit exceeds maximum limit")
resource.setrlimit = refuse
from remefs.notes.documents import readers
readers.READERS["endless"] = lambda _: [b"x" * (300 << 20), time.sleep(20)]
sys.exit(readers.main(sys.argv[1], int(sys.argv[2]) + (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10)))
"""


def python(code, *words, given=""):
    return subprocess.run([sys.executable, "-c", code, *words], input=given, capture_output=True, text=True, timeout=60)


def test_a_document_is_read_where_the_memory_limit_is_refused():
    assert python(ON_MACOS, "html", str(1 << 30), given="<p>Oolong</p>").stdout.strip() == "Oolong"


def test_a_reader_is_still_stopped_at_its_memory_cap_there():
    # A child starts with its parent's peak, so the reader is a grandchild.
    again = "import subprocess, sys; subprocess.run([sys.executable, '-c', *sys.argv[1:]])"
    assert "MiB of memory" in python(again, ON_MACOS, "endless", str(50 << 20)).stderr


def test_a_vault_with_a_long_path_is_shared_without_proc(tmp_path, monkeypatch):
    monkeypatch.setattr(wire, "_OPEN_FILES", str(tmp_path / "no-proc"))
    root = tmp_path / ("long" * 40)
    with Memory.open(root, embeddings="off") as owner, Memory.open(root) as client:
        client.write_memory("The kiln is in the shed.")
        assert owner.query_memory("kiln").hits


def test_a_mount_elsewhere_says_that_it_needs_linux(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "needs Linux" in fuse_problem()


@pytest.mark.slow
def test_no_command_needs_a_library_that_only_linux_has(tmp_path):
    code = """
import sys
sys.modules["pyfuse3"] = sys.modules["inotify_simple"] = None
import asyncio, ctypes, urllib.request, uuid, zoneinfo, numpy, trio
sys.platform = "darwin"
from remefs import cli
cli.build_parser(list(cli.COMMANDS), configured=True)
from remefs import Memory
with Memory.open(sys.argv[1], embeddings="off") as memory:
    memory.write_memory("The kiln is in the shed.")
    print(memory.query_memory("kiln").hits[0].text)
"""
    done = python(code, str(tmp_path))
    assert "in the shed" in done.stdout, done.stderr


@pytest.mark.parametrize("use", ["from remefs.cli import main; main()", "from remefs import Memory"])
def test_windows_is_pointed_to_wsl(use):
    missing = "sys.modules.update(dict.fromkeys(['fcntl', 'pwd', 'grp', 'resource']))"
    done = python(f"import sys; {missing}; sys.platform = 'win32'; {use}")
    assert "WSL" in done.stderr.splitlines()[-1]


def test_onnx_runtime_keeps_no_telemetry(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    done = python("import remefs, onnxruntime, os; print(os.environ['ORT_DISABLE_TELEMETRY'])")
    assert done.stdout == "1\n" and not list(tmp_path.iterdir())
