"""Requests and answers between processes: a line of JSON each way, over the vault's Unix socket."""

import contextlib
import json
import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from remefs.errors import RemefsError, of_kind
from remefs.spaces import ROOT, Space
from remefs.vault.access import Access, Caller
from remefs.vault.changes import Author

_LONGEST_ADDRESS = 100
_OPEN_FILES = "/proc/self/fd"
OWN = Caller(Author("", "remefs"))
"""For operations that change nothing in history."""


class OwnerGone(RemefsError):
    """The process that owned the vault ended before it answered."""


@contextlib.contextmanager
def address(path: Path) -> Iterator[str]:
    """A socket's address holds about 100 bytes, so a long path is reached through its open folder, or a link."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    if not os.path.isdir(_OPEN_FILES):
        import tempfile

        with tempfile.TemporaryDirectory(dir="/tmp") as short:  # macOS's own temporary folder has a long name.
            os.symlink(path.parent.absolute(), f"{short}/at")
            yield f"{short}/at/{path.name}"
        return
    fd = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"{_OPEN_FILES}/{fd}/{path.name}"
    finally:
        os.close(fd)


def encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def decode(line: bytes) -> tuple[str, Caller, dict[str, Any]]:
    request = json.loads(line)
    if "caller" not in request:
        raise RemefsError("this command and the running remefs are of different versions; mount the vault again")
    user, program, folders, write, is_program, *named = request["caller"]
    space = Space(*map(tuple, named[0])) if named else ROOT
    caller = Caller(Author(user, program), Access(space=space).narrowed(folders, write=write), is_program)
    return request["method"], caller, request["arguments"]


class Client:
    def __init__(self, path: Path) -> None:
        """Raises `OSError` if nobody listens."""
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            with address(path) as name:
                self._socket.connect(name)
        except OSError:
            self._socket.close()
            raise
        self._answers = self._socket.makefile("rb")

    def call(self, method: str, caller: Caller = OWN, /, **arguments: Any) -> Any:
        who: list[object] = [*caller.by[:2], caller.access.folders, caller.access.write, caller.is_program]
        if space := caller.access.space:  # An owner that knows no spaces fails on this, and so cannot ignore it.
            who.append((space.segments, space.ids))
        try:
            self._socket.sendall(encode({"method": method, "arguments": arguments, "caller": who}))
            answer = json.loads(self._answers.readline())
        except (OSError, ValueError):
            raise OwnerGone("the remefs process that had this vault open has ended; run the command again") from None
        if "error" in answer:
            raise of_kind(answer.get("kind", ""), answer["error"])
        return answer["result"]

    def close(self) -> None:
        self._answers.close()
        self._socket.close()
