"""History seen from a space's folder: only its own files, under its own paths."""

import contextlib
import functools
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from remefs.journal.archive import Archive
from remefs.journal.checkout import Blocked, Checkout, Edit
from remefs.journal.contents import ContentMissing, Contents
from remefs.journal.history import History
from remefs.journal.journal import Journal, OnDisk, under
from remefs.journal.undo import Undo
from remefs.journal.versions import DELETED, Content, Version
from remefs.layout import SPACES
from remefs.spaces import Space
from remefs.vault.changes import Author
from remefs.vault.subvault import Sight
from remefs.vault.withholding import hides_any, is_guarded, origins

_SHARED = ("lock", "contents", "clock", "machine", "file")
_BESIDE_THE_PATH = {
    "versions": "n, id, parents, digest, size, modified, mode, link, kind, change, time, machine, user, program, own,"
    " superseded, segment",
    "files": "versions, digest, signature",
    "unsettled": "arriving",
}


class SubJournal(Journal):
    """For reading, and for memos. Each query runs on tables that are shadowed by the space's rows."""

    def __init__(
        self, whole: Journal, space: Space, folders: tuple[str, ...] = (), without: Sequence[str] = ()
    ) -> None:
        """The files in `without` are left out too."""
        self._whole = whole
        self._suffix = f" @{space.folder}" if space else ""
        self._prefix = os.fsencode(f"{space.folder}/") if space else b""
        tests = [] if Sight(space, folders=folders).reaches_below else [f"NOT {_inside(space.outer(SPACES))}"]
        tests += [_inside(space.folder)] if space else []
        if without:
            tests.append(f"whole.path NOT IN ({', '.join(_blob(os.fsencode(space.outer(p))) for p in without)})")
        if tops := [space.outer(folder) for folder in folders]:
            at_or_under = [f"whole.path = {_blob(os.fsencode(top))} OR {_inside(top)}" for top in tops]
            tests.append(f"({' OR '.join(at_or_under)})")
        path = f"substr(path, {len(os.fsencode(space.folder)) + 2})" if space else "path"
        self._with = "WITH " + ", ".join(
            f"{table} AS NOT MATERIALIZED (SELECT {path} AS path, path AS whole_path, {columns}"
            f" FROM main.{table} AS whole WHERE {' AND '.join(tests)})"
            for table, columns in _BESIDE_THE_PATH.items()
        )

    def __getattr__(self, name: str) -> Any:
        if name not in _SHARED:
            raise AttributeError(f"a space's journal has no {name}")
        return getattr(self._whole, name)

    @property
    def is_incomplete(self) -> bool:
        return self._whole.is_incomplete

    def rows(self, sql: str, *values: object) -> list[Any]:
        return self._whole.rows(f"{self._with} {sql}", *values)

    def value(self, sql: str, *values: object) -> Any:
        return self._whole.value(f"{self._with} {sql}", *values)

    def select(self, where: str, *values: object) -> list[Version]:
        """Only the whole path has an index."""
        if where.startswith("path = ? "):
            where, values = f"whole_{where}", (self._prefix + cast(bytes, values[0]), *values[1:])
        return super().select(where, *values)

    def on_disk(self, path: str) -> OnDisk:
        is_shown = self.value("SELECT 1 FROM files WHERE whole_path = ?", outer := self._prefix + os.fsencode(path))
        return self._whole.on_disk(os.fsdecode(outer)) if is_shown else OnDisk()

    def get(self, key: str) -> Any:
        return self._whole.get(key + self._suffix)

    def set(self, key: str, value: object) -> None:
        self._whole.set(key + self._suffix, value)


class SubCheckout:
    """Stands in for `Checkout`."""

    def __init__(self, whole: Checkout, sight: Sight) -> None:
        self._whole = whole
        self._sight = sight

    def current(self, path: str) -> Content:
        return self._whole.current(outer) if (outer := self._sight.outer(path)) else DELETED

    def recorded(self, path: str) -> Content:
        return self._whole.recorded(outer) if (outer := self._sight.outer(path)) else DELETED

    def read(self, content: Content) -> bytes:
        return self._whole.read(content)

    def revised(self, content: Content, data: bytes) -> Content:
        return self._whole.revised(content, data)

    def is_open(self, edits: Sequence[Edit]) -> bool:
        return self._whole.is_open(self._outer(edits))

    def commit(self, edits: Sequence[Edit], by: Author, *, defer: bool = False) -> str:
        try:
            return self._whole.commit(self._outer(edits), by, defer=defer)
        except Blocked as blocked:
            raise Blocked(str(blocked), edits) from None

    def _outer(self, edits: Sequence[Edit]) -> list[Edit]:
        outer = self._sight.to_write
        return [replace(e, path=outer(e.path), moved_from=e.moved_from and outer(e.moved_from)) for e in edits]


class SubArchive:
    """Stands in for `Archive`."""

    def __init__(
        self, whole: Archive, space: Space, folders: tuple[str, ...] = (), without: Sequence[str] = ()
    ) -> None:
        self.whole = whole
        self._space = space
        self.journal = SubJournal(whole.journal, space, folders, without)
        self.checkout = cast(Checkout, SubCheckout(whole.checkout, Sight(space, folders=folders)))
        self.history = History(self.journal)
        self.undo = Undo(self.history, self.checkout)
        self.recorder, self.eraser = whole.recorder, whole.eraser
        self.taking_in, self.explaining = whole.taking_in, whole.explaining

    def catch_up(self, path: str | None = None) -> None:
        self.whole.catch_up(None if path is None else self._space.outer(path))


def ever_withheld(journal: Journal, sight: Sight) -> list[str]:
    """The files of which some version came from a transcript that this reader may not see."""
    found: dict[str, None] = {}
    for name, digest in journal.rows("SELECT DISTINCT path, digest FROM versions WHERE digest IS NOT NULL"):
        if (path := os.fsdecode(name)) not in found and is_guarded(sight, path):
            with contextlib.suppress(ContentMissing):
                if not hides_any(sight, path, _origins(journal.contents, path, digest)):
                    continue
            found[path] = None
    return list(found)


@functools.lru_cache(maxsize=1 << 16)
def _origins(contents: Contents, path: str, digest: str) -> frozenset[str]:
    return origins(path, contents.read(digest))


def _inside(folder: str) -> str:
    """The bounds are literals, so that a query's parameters keep their numbers."""
    low, high = map(_blob, under(folder))
    return f"(whole.path > {low} AND whole.path < {high})"


def _blob(data: bytes) -> str:
    return f"x'{data.hex()}'"
