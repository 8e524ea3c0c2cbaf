"""File contents, as chains of pieces: each piece is its base's content plus some more bytes.

An append therefore costs only what was appended, and a large file is never held in memory. A digest depends on the
bytes alone: it is the hash of the digest at the last multiple of `CHUNK` (the anchor) and the bytes since.
"""

import hashlib
import io
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from remefs.errors import RemefsError

CHUNK = 256 * 1024
_REMEMBERED = 4096

_CHAIN = """
WITH RECURSIVE chain (digest, base, size) AS (
    SELECT digest, base, size FROM pieces WHERE digest = ?
    UNION ALL
    SELECT p.digest, p.base, p.size FROM chain JOIN pieces AS p ON p.digest = chain.base AND p.size < chain.size
) SELECT digest, base FROM chain
"""


class ContentMissing(RemefsError):
    """It was collected, has not arrived yet, or is damaged."""


class Piece(NamedTuple):
    digest: str
    base: str | None
    anchor: str
    size: int
    """Of the whole content, up to this piece's end."""
    data: bytes
    """Compressed."""


def _digest(anchor: str, data: bytes) -> str:
    return hashlib.sha256(anchor.encode() + b":" + data).hexdigest()[:32]


class Contents:
    def __init__(self, db: sqlite3.Connection, lock: threading.RLock) -> None:
        self._db = db
        self._lock = lock
        self._whole: set[str] = set()
        """Contents that were stored lately, and whose chains had no gap then."""

    def store(self, file: IO[bytes], previous: str | None = None, *, only_grew: bool = False) -> tuple[str, int]:
        """Keep a file's content; returns its digest and size. With `only_grew`, its start is not read again."""
        last = self._row("anchor, size", previous) if previous else None
        if not last or not last[1]:
            result = self._store(file, "", 0, None, 0)
        else:
            anchor, start = (last[0], (last[1] - 1) // CHUNK * CHUNK) if only_grew else ("", 0)
            result = self._store(file, anchor, start, previous, last[1])
        # A piece that came from another replica may stand on one that has not arrived.
        return result if only_grew or self._is_whole(result[0]) else self._store(file, "", 0, None, 0, replace=True)

    def store_bytes(self, data: bytes, previous: str | None = None) -> tuple[str, int]:
        return self.store(io.BytesIO(data), previous)

    def has(self, digest: str) -> bool:
        return bool(self._chain(digest))

    def note_loss(self) -> None:
        """Whoever deletes pieces or rolls them back calls this, under the same hold of the lock."""
        self._whole.clear()

    def stream(self, digest: str) -> Iterator[bytes]:
        """Raises `ContentMissing`, at the latest after the last bytes."""
        anchor, since = "", bytearray()
        last = self.piece(digest)
        for link in [digest] if last and not last.base else self._chain(digest):
            piece = last if link == digest else self.piece(link)
            try:
                data = zlib.decompressobj().decompress(piece.data if piece else b"", CHUNK)
            except zlib.error:
                break
            if len(since) >= CHUNK:
                anchor, since = _digest(anchor, bytes(since)), bytearray()
            since += data
            yield data
        if _digest(anchor, bytes(since)) != digest:
            raise ContentMissing("that version's content is no longer kept")

    def read(self, digest: str) -> bytes:
        return b"".join(self.stream(digest))

    def added(self, digest: str, to: str) -> bytes | None:
        """What was appended to one content to make another. None unless their chains meet and show that, whole."""
        ends, parts = [self.piece(to), self.piece(digest)], (list[bytes](), list[bytes]())
        while (old := ends[0]) and (new := ends[1]) and old.digest != new.digest:
            side, piece = (0, old) if old.size > new.size else (1, new)
            base, inflater = self.piece(piece.base or ""), zlib.decompressobj()
            try:
                data = inflater.decompress(piece.data, CHUNK + 1)
            except zlib.error:
                return None
            if not (base and inflater.eof and data and base.size + len(data) == piece.size):
                return None
            ends[side] = base
            parts[side].append(data)
        was, now = (b"".join(reversed(side)) for side in parts)
        return now[len(was) :] if all(ends) and now.startswith(was) else None

    def piece(self, digest: str) -> Piece | None:
        row = self._row("digest, base, anchor, size, data", digest)
        return Piece(*row) if row else None

    def add(self, piece: Piece, segment: str | None = None, *, replace: bool = False) -> bool:
        with self._lock:
            sql = f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO pieces VALUES (?, ?, ?, ?, ?, ?)"
            return self._db.execute(sql, (*piece[:4], segment, piece.data)).rowcount > 0

    def _is_whole(self, digest: str) -> bool:
        """Like `has`, but a file's chain is not walked again at each append."""
        with self._lock:
            row = self._row("base", digest)
            if not (row and (digest in self._whole or row[0] in self._whole or self.has(digest))):
                return False
            if len(self._whole) >= _REMEMBERED:
                self._whole.clear()
            self._whole.add(digest)
            return True

    def _chain(self, digest: str) -> list[str]:
        """From the first piece to the last; empty if one is missing."""
        with self._lock:
            rows = self._db.execute(_CHAIN, (digest,)).fetchall()
        return [link for link, _ in reversed(rows)] if rows and rows[-1][1] is None else []

    def _store(
        self,
        file: IO[bytes],
        anchor: str,
        size: int,
        previous: str | None,
        previous_size: int,
        *,
        replace: bool = False,
    ) -> tuple[str, int]:
        file.seek(size)
        digest = anchor
        while (chunk := file.read(CHUNK)) or not digest:
            anchor, digest = digest, _digest(digest, chunk)
            kept = previous_size - size
            extends = 0 < kept < len(chunk) and _digest(anchor, chunk[:kept]) == previous
            size += len(chunk)
            if replace or not self._row("1", digest):
                base, data = (previous, chunk[kept:]) if extends else (anchor or None, chunk)
                self.add(Piece(digest, base, anchor, size, zlib.compress(data, 1)), replace=replace)
            if len(chunk) < CHUNK:
                break
        return digest, size

    def _row(self, columns: str, digest: str) -> Any:
        with self._lock:
            return self._db.execute(f"SELECT {columns} FROM pieces WHERE digest = ?", (digest,)).fetchone()
