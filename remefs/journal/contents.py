"""File contents, as chains of pieces: each piece is its base's content plus some more bytes.

An append therefore costs only what was appended, and a large file is never held in memory. What is put in above a
file's last lines costs itself and those lines. A digest depends on the bytes alone: it is the hash of the digest at
the last multiple of `CHUNK` (the anchor) and the bytes since.
"""

import bisect
import hashlib
import io
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from remefs.errors import RemefsError
from remefs.journal.inserts import insert_all

CHUNK = 256 * 1024
_REMEMBERED = 4096
_RECENT_CHUNKS, _SMALL = 32, 1024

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


class _Chunk(NamedTuple):
    """The bytes of a content since its anchor."""

    anchor: str
    data: bytes
    hashed: "hashlib._Hash"

    @property
    def digest(self) -> str:
        return self.hashed.hexdigest()[:32]

    def grown_to(self, data: bytes) -> "_Chunk":
        hashed = self.hashed.copy()
        hashed.update(memoryview(data)[len(self.data) :])
        return _Chunk(self.anchor, data, hashed)


def _chunk(anchor: str, data: bytes) -> _Chunk:
    return _Chunk(anchor, b"", hashlib.sha256(anchor.encode() + b":")).grown_to(data)


def _shared_ends(old: bytes, new: bytes) -> tuple[int, int]:
    """How many bytes they have in common at the start, and how many of the others at the end."""
    view, most = memoryview(old), min(len(old), len(new))
    start = bisect.bisect(range(1, most + 1), False, key=lambda n: not new.startswith(view[:n]))
    return start, bisect.bisect(range(1, most - start + 1), False, key=lambda n: not new.endswith(view[-n:]))


class Contents:
    def __init__(self, db: sqlite3.Connection, lock: threading.RLock) -> None:
        self._db = db
        self._lock = lock
        self._whole: set[str] = set()
        """Contents that were stored lately, and whose chains had no gap then."""
        self._recent: dict[str, _Chunk] = {}
        """By digest. They spare a file that keeps growing the walk along its chain, and the hashing of its start."""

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

    def store_small(self, contents: list[bytes]) -> list[str]:
        """Like `store_bytes` for each, with two statements for all. None may be as long as a `CHUNK`."""
        digests = [_chunk("", data).digest for data in contents]
        new = dict(zip(digests, contents, strict=True))
        with self._lock:
            sql = f"SELECT digest FROM pieces WHERE digest IN ({', '.join('?' * len(new))})"
            for (digest,) in self._db.execute(sql, list(new)).fetchall():
                self.store_bytes(new.pop(digest))  # Its chain may have a gap.
            rows = [(digest, None, "", len(data), None, zlib.compress(data, 1)) for digest, data in new.items()]
            insert_all(self._db, "INSERT INTO pieces", rows)
        return digests

    def has(self, digest: str) -> bool:
        return bool(self._chain(digest))

    def note_loss(self) -> None:
        """Whoever deletes pieces or rolls them back calls this, under the same hold of the lock."""
        self._whole.clear()
        self._recent.clear()

    def stream(self, digest: str) -> Iterator[bytes]:
        """Raises `ContentMissing`, at the latest after the last bytes."""
        if chunks := self._from_memory(digest):
            yield from chunks
            return
        anchor, since = "", bytearray()
        last = self.piece(digest)
        for link in [digest] if last and not last.base else self._chain(digest):
            piece = last if link == digest else self.piece(link)
            try:
                data = zlib.decompressobj().decompress(piece.data if piece else b"", CHUNK)
            except zlib.error:
                break
            if len(since) >= CHUNK:
                anchor, since = self._remember(_chunk(anchor, bytes(since))), bytearray()
            since += data
            yield data
        if self._remember(_chunk(anchor, bytes(since))) != digest:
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
            links = [digest]  # A version adds one or two pieces to a chain.
            while links[-1] and links[-1] not in self._whole and len(links) <= 3:
                if not (row := self._row("base", links[-1])):
                    return False
                links.append(row[0])
            if links[-1] and links[-1] not in self._whole and not self.has(digest):
                return False
            if len(self._whole) >= _REMEMBERED:
                self._whole.clear()
            self._whole.update(filter(None, links))
            return True

    def _remember(self, chunk: _Chunk) -> str:
        """Returns its digest."""
        digest = chunk.digest
        if chunk.anchor or len(chunk.data) > _SMALL:
            with self._lock:
                self._recent.pop(digest, None)
                self._recent[digest] = chunk
                if len(self._recent) > _RECENT_CHUNKS:
                    del self._recent[next(iter(self._recent))]
        return digest

    def _from_memory(self, digest: str) -> list[bytes]:
        """Empty unless all its chunks are there, and the journal has it too."""
        chunks, link = [], digest
        while chunk := self._recent.get(link):
            chunks.append(chunk.data)
            link = chunk.anchor
        return chunks[::-1] if not link and self._is_whole(digest) else []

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
        digest, old = anchor, self._recent.pop(previous or "", None)
        while (data := file.read(CHUNK)) or not digest:
            anchor, kept = digest, previous_size - size
            if 0 < kept < len(data) and not (old and old.anchor == anchor):
                start = _chunk(anchor, data[:kept])
                old = start if start.digest == previous else old
            was = old if old and old.anchor == anchor else None
            chunk = was.grown_to(data) if was and data.startswith(was.data) else _chunk(anchor, data)
            digest = self._remember(chunk)
            if replace or not self._row("1", digest):
                for piece in self._pieces(chunk, size, was):
                    self.add(piece, replace=replace)
            size += len(data)
            if len(data) < CHUNK:
                break
        return digest, size

    def _pieces(self, chunk: _Chunk, offset: int, was: _Chunk | None) -> Iterator[Piece]:
        """Those that make up a chunk at `offset`, standing on as much as they can of the chunk that `was` there."""
        base, at, ends = chunk.anchor or None, 0, [chunk]
        if was and len(chunk.data) > len(was.data) and chunk.data.startswith(was.data):
            base, at = was.digest, len(was.data)
        elif was:
            same, footer = _shared_ends(was.data, chunk.data)
            if same > max(footer, _SMALL):
                base, at = self._last_within(was, offset, min(same, len(chunk.data) - footer - 1))
                # The last lines get a piece of their own, so that the next version can stand on what is above them.
                ends = [_chunk(chunk.anchor, chunk.data[:-footer]), chunk] if footer else ends
        for end in ends:
            yield Piece(end.digest, base, chunk.anchor, offset + len(end.data), zlib.compress(end.data[at:], 1))
            base, at = end.digest, len(end.data)

    def _last_within(self, chunk: _Chunk, offset: int, most: int) -> tuple[str | None, int]:
        """The last link of a chunk's chain that takes in `most` of its bytes or fewer, and how many that is."""
        link, above = chunk.digest, offset + CHUNK + 1
        while (row := self._row("base, size", link)) and offset < row[1] < above:
            if row[1] - offset <= most:
                return link, row[1] - offset
            link, above = row
        return chunk.anchor or None, 0

    def _row(self, columns: str, digest: str) -> Any:
        with self._lock:
            return self._db.execute(f"SELECT {columns} FROM pieces WHERE digest = ?", (digest,)).fetchone()
