"""How much JSON a request may hold. It is measured as it arrives, since parsing it can take fifty times its size."""

from dataclasses import dataclass

from remefs.serve.answers import Refused

_LONGEST_STRING = 16 << 20
"""That of the largest message which can be recorded."""


@dataclass(frozen=True, slots=True)
class Limit:
    size: int
    """In bytes."""
    values: int = 100_000
    streamed: bool = False
    """The body is a file, which the application reads and measures by itself."""

    def check_size(self, size: int) -> None:
        if size > self.size:
            if self.streamed:
                raise Refused(413, f"the file is over {self.size >> 20} MiB; copy it into the vault's folder")
            raise Refused(413, f"the request is over {self.size >> 20} MiB; send it in parts")


READING, WRITING, RECORDING, MCP = Limit(8 << 20), Limit(32 << 20), Limit(32 << 20, 500_000), Limit(16 << 20)
UPLOAD = Limit(64 << 20, streamed=True)


class Meter:
    """Takes UTF-8 JSON in pieces, cut anywhere. Outside strings, a `[`, a `{` or a comma announces each value."""

    def __init__(self, limit: Limit) -> None:
        self._limit = limit
        self._size = self._values = self._quotes = self._run = 0
        self._backslash = b""

    def take(self, piece: bytes) -> None:
        """Raises `Refused` as soon as the limit is passed."""
        self._size += len(piece)
        self._limit.check_size(self._size)
        plain = (self._backslash + piece).replace(b"\\\\", b"")
        self._backslash = b"\\" if plain.endswith(b"\\") else b""
        parts = plain.replace(b'\\"', b"").split(b'"')
        outside = b"".join(parts[self._quotes % 2 :: 2])
        self._quotes += len(parts) - 1
        self._values += sum(map(outside.count, (b"[", b"{", b",")))
        self._run = self._run if len(parts) == 1 else 0
        if self._quotes % 2:  # No escape is longer than six bytes, so the open string has at least so many more.
            self._run += len(parts[-1]) - 5 * parts[-1].count(b"\\")
        if self._run > _LONGEST_STRING:
            raise Refused(413, f"a string in the request is over {_LONGEST_STRING >> 20} MiB; send it in parts")
        if max(self._values, self._quotes // 4) > self._limit.values:
            raise Refused(413, f"the request holds over {self._limit.values:,} JSON values; send it in parts")
