"""Make the cuts of orders in versions, and in the journal."""

import io
import os
from collections.abc import Collection, Iterable

from remefs.journal.contents import ContentMissing, Contents
from remefs.journal.erase.issue import appended
from remefs.journal.erase.order import Copy, Orders
from remefs.journal.erase.spans import Spans, without
from remefs.journal.journal import Journal
from remefs.journal.versions import Kind, Version, renewed, unknown_digest

_REFRESH_HEADS = """
UPDATE versions SET superseded = CASE WHEN id IN (
    SELECT value FROM versions AS child, json_each('["' || replace(child.parents, ' ', '","') || '"]')
    WHERE child.path = ?1
) THEN coalesce(superseded, ?2) END WHERE path = ?1
"""


def after_cuts(
    contents: Contents, orders: Orders, copies: Iterable[Copy], unread: Collection[str]
) -> dict[str, Version]:
    """By name, each with all the orders applied. What is left of their contents is stored."""
    result, cutter = {}, _Cutter(contents)
    for copy in sorted(copies, key=lambda copy: copy.version.path):
        version, cut = copy.version, orders.due(copy)
        new = version._replace(path=cut.path(version.path))
        if cut.content is None:
            new = new._replace(digest=None, size=0, link=None, kind=Kind.ERASED.value)
        elif version.digest and (cut.content or (copy.name in unread and not contents.has(version.digest))):
            digest, size = cutter.store(version, cut.content)
            new = new._replace(digest=digest, size=size)
        result[copy.name] = with_new_ids(new, orders.missed_by(copy.applied))
    return result


def with_new_ids(version: Version, times: int) -> Version:
    parents = tuple(renewed(parent, times) for parent in version.parents)
    link = version.link and renewed(version.link, times)
    return version._replace(id=renewed(version.id, times), parents=parents, link=link)


def renew_ids(journal: Journal, times: int) -> None:
    """In a transaction."""
    journal.db.create_function("renewed", 1, lambda ids: ids and " ".join(renewed(one, times) for one in ids.split()))
    journal.rows("UPDATE versions SET id = renewed(id), parents = renewed(parents), link = renewed(link)")
    journal.rows("UPDATE files SET versions = renewed(versions)")
    journal.rows("UPDATE mirror SET version = renewed(version)")
    # A receipt's ETag may be a hash of erased words, so one that cannot be placed goes.
    journal.rows("DELETE FROM mirror WHERE version IS NULL OR version NOT IN (SELECT id FROM versions)")
    # Versions that wait for a parent are fetched again, and come the way of all that is from before an erase.
    journal.rows("DELETE FROM segments WHERE name IN (SELECT segment FROM waiting)")
    journal.rows("DELETE FROM waiting")
    journal.rows("UPDATE replicas SET etag = ''")


def replace_versions(journal: Journal, changes: Iterable[tuple[Version, Version]]) -> None:
    """In a transaction. Each pair is a version as the journal has it, and as it is to be."""
    paths: set[bytes] = set()
    for old, new in changes:
        sql = "UPDATE versions SET path = ?, digest = ?, size = ?, link = ?, kind = ? WHERE id = ?"
        journal.rows(sql, os.fsencode(new.path), new.digest, new.size, new.link, new.kind, new.id)
        journal.rows(
            "UPDATE mirror SET etag = '', gone = 0 WHERE path = ? AND version = ?", os.fsencode(old.path), new.id
        )
        paths.update(map(os.fsencode, (old.path, new.path)))
    for path in sorted(paths):
        journal.rows(_REFRESH_HEADS, path, journal.clock())
        if journal.value("SELECT 1 FROM versions WHERE path = ?", path):
            journal.rows("INSERT OR IGNORE INTO owed VALUES (?)", path)
            journal.rows("INSERT OR REPLACE INTO unsettled VALUES (?, 0)", path)
        else:
            for table in ("mirror", "owed", "unsettled"):
                journal.rows(f"DELETE FROM {table} WHERE path = ?", path)


class _Cutter:
    """Of a version that was appended to the one before, it reads and stores only the new bytes."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._last: tuple[Version, Spans] | None = None
        self._left, self._stored = io.BytesIO(), ""

    def store(self, version: Version, spans: Spans) -> tuple[str, int]:
        contents, last, self._last = self._contents, self._last, None
        same_file = last is not None and last[0].path == version.path
        if added := last and same_file and appended(contents, version, spans, *last):
            self._left.seek(0, os.SEEK_END)
            self._left.write(without(*added))
        else:
            try:
                self._left = io.BytesIO(without(contents.read(version.digest or ""), spans))
            except ContentMissing:
                return unknown_digest(version.id), 0
        self._stored, size = contents.store(self._left, self._stored if same_file else None, only_grew=bool(added))
        self._last = version, spans
        return self._stored, size
