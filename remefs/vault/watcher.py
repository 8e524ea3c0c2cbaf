"""Notice edits that are made directly in the source folder."""

import contextlib
import errno
import itertools
import os
import select
import sys
import threading
import time
from collections.abc import Iterable, Iterator

from remefs.errors import cause
from remefs.layout import DERIVED, is_dot_folder, is_private, is_under, join
from remefs.vault.changes import Change, Changes
from remefs.vault.folder import Folder
from remefs.worker import Worker

RESCAN_SECONDS = 10
_FOLDERS_A_SECOND = 500
"""A vault with very many folders is rescanned less often, or that would never end."""
_GATHER_SECONDS, _GATHER_IN_A_FLOOD = 0.02, 0.2
AT_THE_START = 5000
"""Folders. The rest are watched in the background."""
_A_BATCH, _BETWEEN_BATCHES = 100, 0.001
_COARSEST_TIMES_NS = 2 * 10**9
_OUT_OF_REACH = (FileNotFoundError, NotADirectoryError, PermissionError)
_STARTING = "remefs has only just started, and may be slow to notice edits in the source folder"

if sys.platform == "linux":
    from inotify_simple import INotify, flags

    _MASK = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
    _MASK |= flags.MOVED_FROM | flags.MOVED_TO | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK


class Watcher:
    """inotify on every folder, or a rescan now and then where that cannot be had.

    inotify is used directly because its queue can be drained on demand: a search that follows an outside edit
    at once still sees it.
    """

    def __init__(self, folder: Folder, changes: Changes) -> None:
        self._folder = folder
        self._changes = changes
        self._paths: dict[int, str] = {}
        self._lock = threading.Lock()
        self._inotify: INotify | None = None
        self._stop_reader, self._stop_writer = os.pipe()
        self._worker = Worker("watcher", self._step)
        self._rescanned = time.monotonic()
        self._rescan_seconds = RESCAN_SECONDS
        self._flooded = False
        self._failure: str | None = None
        self._unwatched: Iterator[str] | None = None
        """The folders that a start has yet to get to."""
        self._started_ns = 0

    @property
    def is_starting(self) -> bool:
        return self._unwatched is not None

    @property
    def problem(self) -> str | None:
        return self._failure or (_STARTING if self._unwatched else None)

    def start(self, *, at_once: bool = False) -> None:
        """Of very many folders, most are watched in the background, unless all must be `at_once`."""
        self._started_ns = time.time_ns() - _COARSEST_TIMES_NS
        try:
            self._open_inotify()
            folders = self._folders("")
            if len(self._watch(itertools.islice(folders, None if at_once else AT_THE_START))) == AT_THE_START:
                self._unwatched = folders
        except OSError as error:
            self._fall_back(error)
        self._worker.start()

    def close(self) -> None:
        os.close(self._stop_writer)
        self._worker.stop()
        os.close(self._stop_reader)
        with self._lock:
            if self._inotify:
                self._inotify.close()
                self._inotify = None

    def covers(self, folder: str) -> bool:
        """Whether a change in `folder` is noticed at once."""
        return self.problem is None and not is_dot_folder(folder)

    def drain(self) -> None:
        """Publish every change that has happened so far."""
        with self._lock:
            found: dict[tuple[str, bool], None] = {}
            for event in self._inotify.read(timeout=0) if self._inotify else ():
                if event.mask & flags.Q_OVERFLOW:
                    self._rewatch("", appeared=True)
                    found["", True] = None
                elif event.mask & flags.IGNORED:
                    self._paths.pop(event.wd, None)
                elif event.wd in self._paths:
                    path = join(self._paths[event.wd], event.name) if event.name else self._paths[event.wd]
                    folder = bool(event.mask & flags.ISDIR)
                    if folder and not event.mask & flags.DELETE:
                        self._rewatch(path, appeared=not event.mask & flags.MOVED_FROM)
                    if path == DERIVED or not is_private(path):
                        found[path, folder] = None
            for path, folder in found:
                self._changes.publish(Change(path, folder, outside=True))

    def _step(self) -> float | None:
        """It waits for the kernel, which `wake` cannot interrupt, so `close` ends the wait with a pipe."""
        if self._unwatched:
            self._watch_more(self._unwatched)
            self.drain()
            return _BETWEEN_BATCHES
        poller = select.poll()
        poller.register(self._stop_reader, select.POLLIN)
        if self._inotify:
            poller.register(self._inotify, select.POLLIN)
        if self._stop_reader in dict(poller.poll(RESCAN_SECONDS * 1000)):
            return None
        self._worker.pause(_GATHER_IN_A_FLOOD if self._flooded else _GATHER_SECONDS)
        before = self._changes.count
        self.drain()
        self._flooded = self._changes.count - before > 10
        if self._failure and time.monotonic() - self._rescanned >= self._rescan_seconds:
            self._rescanned = time.monotonic()
            with contextlib.suppress(OSError):
                self._rescan_seconds = max(RESCAN_SECONDS, sum(1 for _ in self._folders("")) // _FOLDERS_A_SECOND)
            self._try_again()
            self._changes.publish(Change("", folder=True, outside=True))
        return 0

    def _try_again(self) -> None:
        with self._lock:
            try:
                self._open_inotify()
                self._watch(self._folders(""))
                self._failure = None
            except OSError as error:
                self._fall_back(error)

    def _open_inotify(self) -> None:
        if sys.platform != "linux":
            raise OSError(errno.ENOSYS, "this system has no inotify")
        self._inotify = self._inotify or INotify(nonblocking=True)

    def _watch_more(self, folders: Iterator[str]) -> None:
        """What has changed in them since the start is published now, so it is late but never missed."""
        with self._lock:
            try:
                watched = self._watch(itertools.islice(folders, _A_BATCH))
                missed = [change for folder in watched for change in self._changed_in(folder)]
            except OSError as error:
                self._fall_back(error)
                watched, missed = [], []
            for change in missed:
                self._changes.publish(change)
            if not watched:
                self._unwatched = None

    def _changed_in(self, folder: str) -> Iterator[Change]:
        with contextlib.suppress(*_OUT_OF_REACH):
            if self._folder.stat(folder).st_ctime_ns >= self._started_ns:  # A name in it came or went.
                yield Change(folder, folder=True, outside=True)
                return
            for entry in self._folder.entries(folder):
                if entry.is_file(follow_symlinks=False) and not is_private(path := join(folder, entry.name)):
                    with contextlib.suppress(*_OUT_OF_REACH):
                        if entry.stat(follow_symlinks=False).st_ctime_ns >= self._started_ns:
                            yield Change(path, outside=True)

    def _rewatch(self, top: str, *, appeared: bool) -> None:
        assert self._inotify
        try:
            if appeared:
                self._watch(self._folders(top))
                return
            for descriptor in [wd for wd, path in self._paths.items() if is_under(path, top)]:
                del self._paths[descriptor]
                with contextlib.suppress(OSError):  # The folder may be gone, and its watch with it.
                    self._inotify.rm_watch(descriptor)
        except OSError as error:
            self._fall_back(error)

    def _watch(self, folders: Iterable[str]) -> list[str]:
        """Returns them."""
        assert self._inotify
        done = []
        for folder in folders:
            done.append(folder)
            with contextlib.suppress(*_OUT_OF_REACH):
                self._paths[self._inotify.add_watch(f"{self._folder.root}/{folder}", _MASK)] = folder
        return done

    def _folders(self, top: str) -> Iterator[str]:
        """Each is listed only after it is given, so that a watch on it misses nothing."""
        folders = [top]
        while folders:
            folder = folders.pop()
            if is_dot_folder(folder) or is_private(folder):
                continue
            yield folder
            inside = self._folder.entries(folder)
            folders.extend(join(folder, entry.name) for entry in inside if entry.is_dir(follow_symlinks=False))

    def _fall_back(self, error: OSError) -> None:
        at_limit = error.errno in (errno.ENOSPC, errno.EMFILE)
        reason = "raise fs.inotify.max_user_watches and max_user_instances" if at_limit else cause(error)
        self._failure = f"edits in the source folder are noticed only every {self._rescan_seconds} s: {reason}"
