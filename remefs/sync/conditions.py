"""Write an object only if it is still the one that was last seen, as well as the store allows."""

import contextlib
import io
import secrets
from collections.abc import Callable
from typing import IO, NamedTuple

from remefs_backends.store import ABSENT, Changed, Refused, Store


class Conditions(NamedTuple):
    """Which conditions a store honours. Some refuse them, and some ignore them in silence."""

    on_put: bool
    on_delete: bool


def probe(store: Store) -> Conditions:
    key = f".remefs/probe/{secrets.token_hex(8)}"
    stale = store.put(key, io.BytesIO(b"1"))
    try:
        on_put = _is_stopped(lambda: store.put(key, io.BytesIO(b"22"), expect=ABSENT))
        try:
            store.put(key, io.BytesIO(b"333"), expect=stale if on_put else None)
        except (Changed, Refused):
            return Conditions(False, False)
        on_put = on_put and _is_stopped(lambda: store.put(key, io.BytesIO(b"4444"), expect=stale))
        return Conditions(on_put, _is_stopped(lambda: store.delete(key, expect=stale)))
    finally:
        store.delete(key)


def put_if(store: Store, conditions: Conditions, key: str, data: IO[bytes], tag: str, mode: int, expect: str) -> str:
    if not conditions.on_put:
        _look_first(store, key, expect)
    return store.put(key, data, tag=tag, mode=mode, expect=expect if conditions.on_put else None)


def delete_if(store: Store, conditions: Conditions, key: str, expect: str) -> None:
    if not conditions.on_delete:
        _look_first(store, key, expect)
    store.delete(key, expect=expect if conditions.on_delete else None)


def _look_first(store: Store, key: str, expect: str) -> None:
    if (found.etag if (found := store.head(key)) else ABSENT) != expect:
        raise Changed(key)


def _is_stopped(write: Callable[[], object]) -> bool:
    try:
        with contextlib.suppress(Refused):
            write()
    except Changed:
        return True
    return False
