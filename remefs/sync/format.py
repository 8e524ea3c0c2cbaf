"""The bucket's format. Whatever is read here is untrusted."""

import hashlib
import json
import os
import re
import secrets
import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from remefs.config.formats import refuse_newer
from remefs.errors import RemefsError
from remefs.journal.contents import Piece
from remefs.journal.erase.applier import epoch_of
from remefs.journal.versions import Stamp, Version
from remefs.notes.encoding import clean

FORMAT = 2
INDEX = ".remefs/index/"
LOG = ".remefs/log/"
LARGEST_OBJECT = 64 << 20
_MAGIC = b"remefs segment 2\n"
_ANY_MAGIC = re.compile(rb"remefs segment (\d{1,6})\n")
_MARKER = re.compile(re.escape(INDEX) + r"vault-(\d{1,6})-([0-9a-f]{16})")
_HEAD = re.compile(re.escape(INDEX) + r"replica-([0-9a-f]{16})\.json")
_ERASURE = re.compile(re.escape(INDEX) + r"erase-([0-9a-f]{16})\.json")
_HASHED = 24
_HEX = re.compile("[0-9a-f]{1,40}")
_LATEST_TIME = 1e11


class Damaged(RemefsError):
    """An object in the bucket is not what remefs wrote."""


class Listed(NamedTuple):
    """A segment, as its replica's head lists it."""

    name: str
    size: int
    replaces: tuple[str, ...] = ()
    """Whoever has read these has all that this one holds."""


class MirrorReceipt(NamedTuple):
    """A replica saw or put this version of a path as a plain file. An empty ETag means that there is none."""

    path: str
    version: str | None
    etag: str


@dataclass
class Segment:
    versions: list[Version] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)
    receipts: list[MirrorReceipt] = field(default_factory=list)
    erasures: list[str] = field(default_factory=list)
    """Those that its writer had applied."""


def marker_key(vault: str) -> str:
    return f"{INDEX}vault-{FORMAT}-{vault}"


def head_key(replica: str) -> str:
    return f"{INDEX}replica-{replica}.json"


def erasure_key(erasure: str) -> str:
    return f"{INDEX}erase-{erasure}.json"


def read_erasure_key(key: str) -> str | None:
    return match[1] if (match := _ERASURE.fullmatch(key)) else None


def segment_key(replica: str, name: str) -> str:
    return f"{LOG}{replica}/{name}"


def tag_of(digest: str, vault: str, path: str, epoch: str) -> str:
    """What a replica attaches to a plain file. A copy of it under another name or in another vault does not fit."""
    return f"{digest}.{hashlib.sha256(os.fsencode(vault + path)).hexdigest()[:8]}.{epoch}"


def is_segment_name(name: str) -> bool:
    return _HEX.fullmatch(name) is not None


def read_marker(key: str) -> str | None:
    """The vault's id, if `key` is a marker."""
    match = _MARKER.fullmatch(key)
    if match and int(match[1]) > FORMAT:
        raise RemefsError(f"the bucket has format {match[1]}, and this remefs reads {FORMAT}; upgrade remefs")
    return match[2] if match else None


def read_head_key(key: str) -> str | None:
    return match[1] if (match := _HEAD.fullmatch(key)) else None


def encode_head(segments: list[Listed]) -> bytes:
    return json.dumps({"format": FORMAT, "segments": segments}).encode()


def decode_head(data: bytes) -> list[Listed]:
    try:
        head = json.loads(data)
        refuse_newer("a replica's head in the bucket", head["format"], FORMAT)
        rows = head["segments"]
        return [Listed(_hex(name), _count(size), tuple(map(_hex, replaces))) for name, size, replaces in rows]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Damaged("it is not a replica's list of segments") from None


def encode_segment(segment: Segment) -> tuple[str, bytes]:
    """Its name and its bytes. The name is a hash, whose end shows which erasures it was written under."""
    table = {
        "nonce": secrets.token_hex(8),
        "versions": segment.versions,
        "pieces": [(*piece[:4], len(piece.data)) for piece in segment.pieces],
        "receipts": segment.receipts,
        "erasures": segment.erasures,
    }
    packed = zlib.compress(json.dumps(table).encode())
    data = b"".join([_MAGIC, len(packed).to_bytes(4), packed, *(piece.data for piece in segment.pieces)])
    epoch = epoch_of(segment.erasures)
    return (_name(data)[:_HASHED] + epoch if epoch else _name(data)), data


def decode_segment(name: str, data: bytes) -> Segment:
    if magic := _ANY_MAGIC.match(data):
        refuse_newer(f"the segment {name} in the bucket", int(magic[1]), FORMAT)
    if _name(data)[:_HASHED] != name[:_HASHED] or not magic:
        raise Damaged("its bytes do not match its name")
    start = magic.end() + 4
    offset = start + int.from_bytes(data[start - 4 : start])
    try:
        table = json.loads(zlib.decompressobj().decompress(data[start:offset], LARGEST_OBJECT))
        segment = Segment(list(map(decode_version, table["versions"])))
        for digest, base, anchor, size, length in table["pieces"]:
            end = offset + _count(length)
            piece = Piece(_hex(digest), _optional(base), _hex(anchor) if anchor else "", _count(size), data[offset:end])
            segment.pieces.append(piece)
            offset = end
        segment.receipts = [
            MirrorReceipt(_path(path), _optional(v), _text(etag)) for path, v, etag in table["receipts"]
        ]
        segment.erasures = list(map(_hex, table.get("erasures", ())))
    except (ValueError, TypeError, KeyError, RecursionError, zlib.error):
        raise Damaged("it is not a segment") from None
    return segment


def decode_version(row: Any) -> Version:
    name, path, parents, digest, size, modified, mode, link, kind, (change, time, *who) = row
    stamp = Stamp(_hex(change), _time(time), *map(_text, who))
    about = (_optional(digest), _count(size), _time(modified), _count(mode) & 0o777, _optional(link), _text(kind))
    return Version(_hex(name), _path(path), tuple(map(_hex, parents)), *about, stamp)


def _name(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _hex(value: Any) -> str:
    if not _HEX.fullmatch(value):
        raise ValueError(value)
    return str(value)


def _optional(value: Any) -> str | None:
    return None if value is None else _hex(value)


def _count(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 1 << 62:
        raise ValueError(value)
    return value


def _time(value: Any) -> float:
    return float(min(value, _LATEST_TIME)) if value > 0 else 0.0


def _text(value: Any) -> str:
    return clean(str(value)[:200])


def _path(value: Any) -> str:
    str.encode(value, errors="surrogateescape")
    return str(value)
