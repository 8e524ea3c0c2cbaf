"""Commit some of a vault's files to the Git repository that it is in."""

import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from remefs.errors import RemefsError, cause

_PATIENCE = 60
_AT_ONCE = 200
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_NAME, _ADDRESS = "remefs dream", "remefs@localhost"


def commit_paths(root: Path, paths: Iterable[str], message: str) -> None:
    """Whatever else is staged stays staged, and what Git ignores is left out. Raises `RemefsError`."""
    wanted, known, changed = sorted(paths), b"", b""
    for start in range(0, len(wanted), _AT_ONCE):
        some = wanted[start : start + _AT_ONCE]
        known += _git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *some)
        changed += _git(root, "status", "--porcelain", "--untracked-files=all", "--", *some)
    if not known or not changed:
        return
    listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
    # Only the intent, so that a commit that fails leaves nothing of the dream's staged.
    _git(root, "add", "--intent-to-add", "--ignore-removal", *listed, given=known)
    nameless = not _git(root, "config", "--default=", "user.email").strip()
    committer = ("-c", f"user.name={_NAME}", "-c", f"user.email={_ADDRESS}") if nameless else ()
    with tempfile.NamedTemporaryFile() as file:
        file.write((message.strip() or "Dream").encode(errors="replace"))
        file.flush()
        how = ("--only", "--quiet", "--cleanup=whitespace", f"--author={_NAME} <{_ADDRESS}>", f"--file={file.name}")
        _git(root, *committer, "commit", *how, *listed, given=known)


def _git(root: Path, *words: str, given: bytes = b"") -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}
    command = ["git", "--literal-pathspecs", *words]
    try:
        done = subprocess.run(command, cwd=root, env=environment, input=given, capture_output=True, timeout=_PATIENCE)
    except subprocess.TimeoutExpired:
        raise RemefsError(f"git did not finish in {_PATIENCE} s") from None
    except OSError as error:
        raise RemefsError(f"git cannot be run: {cause(error)}") from None
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())[:300]
        raise RemefsError(said or f"git failed with status {done.returncode}")
    return done.stdout
