"""What Codex's sandbox does to a command: sockets are denied, and most folders are read-only."""

import contextlib
import os
import shlex
import subprocess
import sys

import pytest

from remefs import Memory
from remefs.rpc import visit
from remefs.rpc.connection import Connection
from remefs.rpc.wire import OWN
from remefs.vault.home import Home
from tests.support import put, remefs

pytestmark = pytest.mark.slow
WITHOUT_SOCKETS = """
import errno, sys
def deny(event, _):
    if event in ("socket.connect", "socket.bind"):
        raise PermissionError(errno.EPERM, "Operation not permitted")
sys.addaudithook(deny)
from remefs.cli import main
sys.exit(main())
"""


def sandboxed(*words, read_only=(), env=None):
    """It gives up long before a command would stop waiting for the vault's owner."""
    mounts = "".join(f"mount --bind -o ro {at} {at} && " for at in map(shlex.quote, map(str, read_only)))
    command = [sys.executable, "-c", WITHOUT_SOCKETS, *map(str, words)]
    if read_only:
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{mounts}exec "$@"', "sh", *command]
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True, timeout=45)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    put(tmp_path, "vault/.remefs/config.toml", 'embeddings = "off"\n')
    put(tmp_path, "vault/digest/kiln.md", "The kiln is fired on Tuesdays.\n")
    return tmp_path / "vault"


@pytest.mark.parametrize("read_only", [False, True])
def test_a_search_answers_while_another_process_has_the_vault(root, read_only):
    with Memory.open(root) as memory:
        memory.write_memory("The kiln needs a new shelf.")
        assert memory.query_memory("kiln").hits
        done = sandboxed("search", "kiln", "--vault", root, read_only=[root.parent] * read_only)
        assert "Tuesdays" in done.stdout and "new shelf" in done.stdout, done.stderr
        assert memory.query_memory("kiln").hits


def test_a_search_answers_when_nobody_has_the_vault(root):
    assert "Tuesdays" in sandboxed("search", "kiln", "--vault", root).stdout


def test_another_command_says_at_once_that_the_sandbox_is_in_the_way(root):
    with Memory.open(root):
        done = sandboxed("log", "--vault", root)
    assert done.returncode == 1 and "sandbox denies its socket" in done.stderr


def test_the_copy_of_a_bucket_is_searched_in_one_space_with_no_network(tmp_path):
    url, root = "s3://team/memory", tmp_path / "copy"
    root.mkdir()
    with Memory.open(root, embeddings="off") as memory:
        memory.space("ana").write_memory("Ana's kiln is blue.")
        memory.space("ben").write_memory("Ben's kiln is red.")
    Home(root).remember_options({"remote": url, "embeddings": "off"})
    words = ["search", "kiln", "--vault", url, "-o", f"workdir={root}", "--space", "ana"]
    nowhere = {"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "AWS_EC2_METADATA_DISABLED": "true"}
    done = sandboxed(*words, read_only=[tmp_path], env=nowhere | {"XDG_CACHE_HOME": str(tmp_path / "cache")})
    assert "blue" in done.stdout and "red." not in done.stdout, done.stderr


def test_a_visit_starts_from_the_index_and_leaves_no_copy(root, tmp_path):
    with contextlib.closing(Connection(Home(root), {}, brief=True)) as owner:
        owner.call("wait_for_index", seconds=20)
    with visit.visit(Home(root, state=tmp_path / "unusable"), {}, OWN) as vault:
        state = vault.home.local.parent
        assert vault._owner.app.engine.store.files_at_start == 1 and state.stat().st_mode & 0o077 == 0
    assert not state.exists()


@pytest.mark.parametrize("more", [["--vault", "/"], ["--vau=/"], ["-o", "embeddings=off"], ["--space=ben", "--fixed"]])
def test_nothing_after_fixed_can_reach_another_vault_or_space(root, more):
    more = [word.replace("/", str(root.parent)) for word in more]
    done = remefs("search", "--vault", root, "--space=ana", "--fixed", "kiln", *more, check=False)
    assert done.returncode == 1 and "after --fixed" in done.stderr


def test_a_search_can_still_be_narrowed_after_fixed(root):
    assert "Tuesdays" in remefs("search", "--vault", root, "--fixed", "kiln", "--in", "digest").stdout
