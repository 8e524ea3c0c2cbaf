"""A version: one state of one path, and the versions that it followed."""

import hashlib
import os
import secrets
from enum import StrEnum
from typing import NamedTuple

CAPTURE = "capture"
"""The program of the changes that make cards, which a bare undo passes over."""


class Kind(StrEnum):
    FOUND = "found"
    """The file was there before the journal was."""
    EDIT = "edit"
    MERGE = "merge"
    """It adds nothing of its own to its parents."""
    CARRIED = "carried"
    """A merge put it here: a conflict copy, or an edit that followed a rename."""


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
