"""Decisions of sync that need no disk and no network, so that every case can be enumerated."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from remefs.layout import is_kept, is_safe

_MANY_FILES, _LARGE_SHARE = 10, 5


@dataclass(frozen=True)
class BucketDiff:
    unknown: list[str]
    """Plain files that no replica has a receipt for."""
    missing: list[str]
    """Plain files that have a receipt and are not there."""
    unsafe: list[str]


def diff_bucket(listed: Mapping[str, str], receipts: Mapping[str, str]) -> BucketDiff:
    """Compare the ETags in the bucket with those that replicas have reported. An empty one stands for no file."""
    unsafe = [key for key in listed if not is_safe(key)]
    unknown = [key for key, etag in listed.items() if receipts.get(key) != etag and is_safe(key) and is_kept(key)]
    return BucketDiff(
        sorted(unknown), sorted(key for key, etag in receipts.items() if etag and key not in listed), unsafe
    )


def is_mass_delete(deleted: int, remaining: int) -> bool:
    return deleted > _MANY_FILES and deleted * _LARGE_SHARE > deleted + remaining


def collisions(paths: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs of names that macOS and Windows would take for one."""
    first: dict[str, str] = {}
    found: dict[tuple[str, str], None] = {}
    seen: set[str] = set()
    for path in paths:
        while path and path not in seen:
            seen.add(path)
            other = first.setdefault(unicodedata.normalize("NFC", path).casefold(), path)
            if other != path and other.rpartition("/")[0] == path.rpartition("/")[0]:
                found[other, path] = None
            path = path.rpartition("/")[0]
    return list(found)
