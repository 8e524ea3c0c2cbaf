"""The stream of changes to a vault, and the queue in which a follower keeps its place."""

import functools
import os
import pwd
import threading
from collections.abc import Callable
from typing import NamedTuple


class Author(NamedTuple):
    user: str
    program: str
    pid: int = 0


OUTSIDE = Author("", "edited in the source folder")


@functools.lru_cache(256)
def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def this_process(program: str) -> Author:
    return Author(user_name(os.getuid()), program)


class Change(NamedTuple):
    """Something may differ at `path`. Followers look at the disk to learn what."""

    path: str
    folder: bool = False
    """Anything under `path` may differ."""
    outside: bool = False
    """It did not come through the mount, so the kernel may hold a stale copy."""
    by: Author | None = None
    removed: bool = False
    installed: bool = False
    """The journal put it there, and so knows of it."""


class Changes:
    def __init__(self) -> None:
        self.count = 0
        self._followers: list[Callable[[Change], None]] = []

    def follow(self, follower: Callable[[Change], None]) -> None:
        """`follower` runs on the writer's thread before the write returns, so it must be quick."""
        self._followers.append(follower)

    def publish(self, change: Change) -> None:
        for follower in self._followers:
            follower(change)
        self.count += 1


class Backlog:
    """Paths that wait to be looked at, each once however often it changed."""

    def __init__(self) -> None:
        self._paths: dict[str, None] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._paths)

    def add(self, path: str) -> None:
        with self._lock:
            self._paths.pop(path, None)
            self._paths[path] = None

    def add_behind(self, paths: list[str]) -> None:
        """Add paths, oldest first, as older than all that wait."""
        if paths:
            with self._lock:
                self._paths = dict.fromkeys(path for path in paths if path not in self._paths) | self._paths

    def take(self, path: str) -> bool:
        with self._lock:
            return self._paths.pop(path, False) is None

    def newest_first(self) -> list[str]:
        with self._lock:
            return list(reversed(self._paths))
