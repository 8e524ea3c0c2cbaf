"""A version: one state of one path, and the versions that it followed."""

import hashlib
import os
import secrets
from enum import StrEnum
from typing import NamedTuple

CAPTURE = "capture"
"""The program of the changes that make cards, which a bare undo passes over."""
FOLD = "dream (fold)"
"""The program of the small dreams that follow a change by themselves, which a bare undo passes over too."""
_NAME, _KEY = 16, 24
_NO_CONTENT = "0" * 16


class Kind(StrEnum):
    FOUND = "found"
    """The file was there before the journal was."""
    EDIT = "edit"
    MERGE = "merge"
    """It adds nothing of its own to its parents."""
    CARRIED = "carried"
    """A merge put it here: a conflict copy, or an edit that followed a rename."""
    ERASED = "erased"
    """An erase took its content whole."""


class Stamp(NamedTuple):
    """Who made a change, and when. The versions of one change share it."""

    change: str
    time: float
    machine: str
    user: str
    program: str


class Version(NamedTuple):
    id: str
    path: str
    parents: tuple[str, ...]
    digest: str | None
    """None for a deletion."""
    size: int
    modified: float
    mode: int
    link: str | None
    """In a rename, the deletion names the version that arrived, which names the version that left."""
    kind: str
    stamp: Stamp


class Content(NamedTuple):
    digest: str | None
    size: int = 0
    modified: float = 0.0
    mode: int = 0o644


DELETED = Content(None)


def content_of(version: Version) -> Content:
    return Content(version.digest, version.size, version.modified, version.mode)


def new_change() -> str:
    return secrets.token_hex(5)


def make_version(
    path: str,
    parents: tuple[str, ...],
    content: Content,
    stamp: Stamp,
    kind: Kind = Kind.EDIT,
    link: str | None = None,
    *,
    shared: bool = False,
) -> Version:
    """A `shared` version gets the same id on every replica that makes it, so it is kept once."""
    parents = tuple(sorted(parents))
    salt = "" if shared else secrets.token_hex(8)
    seed = "\0".join((path, *parents, content.digest or "", kind, link or "", salt))
    return Version(hashlib.sha256(os.fsencode(seed)).hexdigest()[:20], path, parents, *content, link, kind.value, stamp)


def name_of(version: str) -> str:
    """The part of an id that no erase changes."""
    if len(version) == _NAME + _KEY:
        return version[:_NAME]
    return hashlib.sha256(f"name {version}".encode()).hexdigest()[:_NAME]


def renewed(version: str, times: int = 1) -> str:
    """An id after that many erases. The old one cannot be worked out from it, and may have been a hash of the words."""
    for _ in range(times):
        version = name_of(version) + hashlib.sha256(f"key {version}".encode()).hexdigest()[:_KEY]
    return version


def spent(version: str) -> str:
    """An id with the same name, from which no other can be worked out."""
    return name_of(version) + "0" * _KEY


def unknown_digest(version: str) -> str:
    """Stands for a content that an erase could not read here. Another replica may yet send what is left of it."""
    return _NO_CONTENT + name_of(version)


def is_unknown(digest: str | None) -> bool:
    return bool(digest and digest.startswith(_NO_CONTENT))
