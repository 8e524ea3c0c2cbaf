"""Read the notes of a bulk import in a second process, while the indexer stores those before them.

Nothing depends on that process. What it has not read, or has changed since, the indexer reads itself.
"""

import contextlib
import gc
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Generator
from datetime import tzinfo
from pathlib import Path

from remefs.errors import cause
from remefs.index.catalog import FORMAT, Catalog, Entry
from remefs.index.reader import Reader
from remefs.index.store import Store
from remefs.index.texts import Texts
from remefs.notes.note import is_markdown
from remefs.vault.folder import Folder, signature

log = logging.getLogger(__name__)

WORTH_A_PROCESS = 1000
_RUN = 600
"""About as many as are sealed at once, so that each run takes the indexer equally long."""
_LARGEST_NOTE, _LARGEST_RUN = 256 << 10, 4 << 20
_GLANCE, _GLANCES = 0.05, 600


def read_ahead(
    paths: list[str], folder: Folder, zone: tzinfo | None, store: Store, go_on: Callable[[], bool]
) -> Generator[tuple[list[str], dict[str, Entry]], None, None]:
    """The paths in runs, each with the entries that have been read for it. Use those that are `still_true`."""
    runs = [paths[start : start + _RUN] for start in range(0, len(paths), _RUN)]
    helper, ready = None, dict[str, Entry]()
    try:
        for n, (run, following) in enumerate(zip(runs, [*runs[1:], []], strict=False)):
            new = _new_notes(following, store) if len(paths) >= WORTH_A_PROCESS else []
            if not helper and 2 * len(new) > _RUN and len(paths) - n * _RUN >= WORTH_A_PROCESS and _has_cores():
                helper = _Helper(folder.root)
            if helper:
                helper.ask(new, zone)
            yield run, ready
            ready = helper.answer(go_on) if helper else {}
    finally:
        if helper:
            helper.close()


def still_true(entry: Entry, path: str, folder: Folder) -> bool:
    with contextlib.suppress(OSError):
        return entry.signature == signature(folder.stat(path))
    return False


def _has_cores() -> bool:
    return (os.cpu_count() or 1) > 1


def _new_notes(paths: list[str], store: Store) -> list[str]:
    """One that is indexed already is most often unchanged, which the indexer sees sooner."""
    notes = list(filter(is_markdown, paths))
    sql = f"SELECT path FROM files WHERE digest IS NOT NULL AND path IN ({', '.join('?' * len(notes))})"
    with store.lock:
        indexed = {os.fsdecode(path) for (path,) in store.catalog.db.execute(sql, list(map(os.fsencode, notes)))}
    return [path for path in notes if path not in indexed]


class _Helper:
    """The other process. After any failure it has only empty answers."""

    def __init__(self, root: Path) -> None:
        from multiprocessing import Pipe

        self._process: subprocess.Popen[bytes] | None = None
        command = [sys.executable, "-m", __name__, str(root), str(FORMAT)]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        try:
            self._pipe, theirs = Pipe()
            with theirs:
                quiet = subprocess.DEVNULL
                self._process = subprocess.Popen(
                    command, stdin=theirs.fileno(), stdout=quiet, stderr=quiet, env=environment, cwd="/"
                )
        except OSError as error:
            self._give_up(error)

    def ask(self, paths: list[str], zone: tzinfo | None) -> None:
        try:
            if self._process:
                self._pipe.send((paths, zone))
        except OSError as error:
            self._give_up(error)

    def answer(self, go_on: Callable[[], bool]) -> dict[str, Entry]:
        try:
            for _ in range(_GLANCES):
                if not (self._process and go_on()):
                    return {}
                if self._pipe.poll(_GLANCE):
                    return dict(self._pipe.recv())
            raise TimeoutError("it does not answer")
        except (OSError, EOFError) as error:
            self._give_up(error)
            return {}

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.wait()
            self._pipe.close()

    def _give_up(self, error: Exception) -> None:
        log.warning("indexing goes on without a second process: %s", cause(error))
        self.close()


class _EmptyStore(Store):
    """To a reader with this store, every file is new."""

    def __init__(self) -> None:
        self.lock, self.catalog = threading.RLock(), Catalog(Path(":memory:"))


class _NoTexts(Texts):
    """A file with pictures in it stays unread, and so is left to the indexer."""

    def in_picture(self, path: str, picture: bytes) -> None:
        return None


def main(root: Path) -> None:
    """It ends with an error when the other end of its pipe has gone."""
    from multiprocessing.connection import Connection

    gc.freeze()
    gc.set_threshold(20_000)
    pipe, folder, store = Connection(sys.stdin.fileno()), Folder(root), _EmptyStore()
    while True:
        paths, zone = pipe.recv()
        reader, entries = Reader(folder, store, zone, _NoTexts(folder, store)), {}
        room = _LARGEST_RUN
        for path in paths:
            with contextlib.suppress(OSError):
                size = folder.stat(path).st_size
                if size <= min(room, _LARGEST_NOTE) and (entry := reader.entry(path)) and entry.digest:
                    entries[path], room = entry, room - size
        pipe.send(entries)


if __name__ == "__main__" and sys.argv[2] == str(FORMAT):  # Or remefs was upgraded under a running mount.
    main(Path(sys.argv[1]))
