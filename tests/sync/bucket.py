"""A store in memory, and one machine's line to it."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from remefs_backends.store import ABSENT, Changed, Entry, Refused

HONOURS, IGNORES, REFUSES, HONOURS_ON_PUT = CONDITIONS = ("honours", "ignores", "refuses", "honours on put")


class Stored(NamedTuple):
    data: bytes
    etag: str
    tag: str | None


class Bucket:
    """Its methods are also what another tool would do to it."""

    def __init__(self, conditions=HONOURS, *, hashed_etags=True, keeps_tags=True):
        self.conditions = conditions
        self.keeps_tags = keeps_tags
        self.objects: dict[str, Stored] = {}
        self._hashed_etags = hashed_etags
        self._puts = 0

    def put(self, key, data, tag=None):
        self._puts += 1
        etag = hashlib.md5(data).hexdigest() if self._hashed_etags else str(self._puts)
        self.objects[key] = Stored(data, etag, tag if self.keeps_tags else None)
        return etag

    def delete(self, key):
        self.objects.pop(key, None)

    def etag(self, key):
        return self.objects[key].etag if key in self.objects else ABSENT

    def read(self, key):
        return self.objects[key].data if key in self.objects else b""

    def keys(self, prefix=""):
        return sorted(key for key in self.objects if key.startswith(prefix))

    def plain_files(self):
        return {key: stored.data for key, stored in self.objects.items() if not key.startswith(".remefs/")}

    def size(self):
        return sum(len(stored.data) for stored in self.objects.values())

    def check(self, verb, key, expect):
        if expect is None or self.conditions == IGNORES or (self.conditions, verb) == (HONOURS_ON_PUT, "delete"):
            return
        if self.conditions == REFUSES:
            raise Refused("conditions are not implemented")
        if self.etag(key) != expect and (verb == "put" or key in self.objects):
            raise Changed(key)


class Request(NamedTuple):
    verb: str
    key: str
    land: Callable[[], object]
    """Carries it out in the bucket, and returns the reply."""
    expect: str | None = None
    size: int = 0
    """Of what it uploads."""

    @property
    def writes(self):
        return self.verb in ("put", "delete")


class Line:
    """A `Store`. Replace `carry` to lose, delay or repeat requests."""

    name = "s3://test/vault"

    def __init__(self, bucket):
        self.bucket = bucket
        self.requests: list[Request] = []
        self.carry: Callable[[Request], object] = lambda request: request.land()

    @property
    def keeps_tags(self):
        return self.bucket.keeps_tags

    def before(self, verb, happening, key=""):
        """Let something happen once, just before the next such request whose key starts with `key`."""

        def carry(request):
            if request.verb == verb and request.key.startswith(key):
                self.carry = lambda later: later.land()
                happening()
            return request.land()

        self.carry = carry

    def list(self, prefix):
        return iter(self._send("list", prefix, lambda: [self._entry(key) for key in self.bucket.keys(prefix)]))

    def head(self, key):
        return self._send("head", key, lambda: self._entry(key))

    def get(self, key, into):
        if not (stored := self._send("get", key, lambda: self.bucket.objects.get(key))):
            return None
        into.write(stored.data)
        return Entry(key, stored.etag, len(stored.data), stored.tag)

    def put(self, key, data, *, tag=None, mode=0o666, expect=None):
        body = data.read()

        def land():
            self.bucket.check("put", key, expect)
            return self.bucket.put(key, body, tag)

        return self._send("put", key, land, expect, len(body))

    def delete(self, key, *, expect=None):
        def land():
            self.bucket.check("delete", key, expect)
            self.bucket.delete(key)

        self._send("delete", key, land, expect)

    def purge(self, wanted):
        self._send("purge", "", lambda: None)

    def _entry(self, key):
        return Entry(key, stored.etag, len(stored.data)) if (stored := self.bucket.objects.get(key)) else None

    def _send(self, *about):
        self.requests.append(request := Request(*about))
        return self.carry(request)
