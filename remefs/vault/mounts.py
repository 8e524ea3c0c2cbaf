"""This system's mounts."""

import functools
import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

_SPACE = b"?space"
_NETWORK_TYPES = (b"nfs ", b"nfs4 ", b"cifs ", b"smb3 ")


class Mount(NamedTuple):
    source: Path
    point: Path
    read_only: bool
    of_a_space: bool = False
    """It shows one space alone."""


def source_name(root: Path, *, of_a_space: bool) -> str:
    """What the system's table shows as a mount's source. pyfuse3 takes options in ASCII only."""
    return quote(os.fsencode(root)) + _SPACE.decode() * of_a_space


def mounts() -> list[Mount]:
    """This system's remefs mounts, the latest last."""
    found = []
    for line in _table():
        before, _, after = line.partition(b" - ")
        if after.startswith(b"fuse.remefs "):
            _, _, _, _, point, options, *_ = before.split(b" ")
            name = after.split(b" ")[1]
            source = Path(os.fsdecode(unquote_to_bytes(name.removesuffix(_SPACE))))
            found.append(Mount(source, _unescape(point), options.startswith(b"ro"), name.endswith(_SPACE)))
    return found


def mount_at(point: Path) -> Mount | None:
    return next((mount for mount in reversed(mounts()) if mount.point == point), None)


@functools.lru_cache(16)
def is_on_a_network(device: int) -> bool:
    number = b"%d:%d" % (os.major(device), os.minor(device))
    rows = (line.partition(b" - ") for line in _table())
    return any(before.split(b" ")[2] == number and after.startswith(_NETWORK_TYPES) for before, _, after in rows)


def absolute(path: str) -> Path:
    """Works on a dead mount too."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def _table() -> list[bytes]:
    try:
        return Path("/proc/self/mountinfo").read_bytes().splitlines()
    except FileNotFoundError:
        return []


def _unescape(field: bytes) -> Path:
    return Path(os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda match: bytes([int(match[1], 8)]), field)))
