"""What the servers of one bucket of tenants share, under `PREFIX/.serve/`."""

import contextlib
import io
import time
from collections.abc import Iterator

from remefs_backends.store import StoreError

from remefs.errors import RemefsError, Unreachable
from remefs.layout import STATE
from remefs.sync.format import INDEX
from remefs.sync.loop import open_store

_TOP = ".serve"
_FRESH, _LONGEST_STALE = 5.0, 300.0


class TenantDirectory:
    """Small texts under keys such as `tenants/NAME`. Every method may raise `Unreachable`."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._recent: dict[str, tuple[float, str]] = {}
        with _reaching():
            self._store = open_store(url)
            if next(self._store.list(f"{STATE}/"), None):
                raise RemefsError(f"{url} is a vault; serve it with --vault, or give --vaults a prefix of its own")

    def names(self, folder: str) -> list[str]:
        prefix = f"{_TOP}/{folder}/"
        with _reaching():
            return sorted(entry.key.removeprefix(prefix) for entry in self._store.list(prefix))

    def read(self, key: str) -> str | None:
        with _reaching():
            found = self._store.get(f"{_TOP}/{key}", data := io.BytesIO())
        return data.getvalue().decode(errors="replace") if found else None

    def recent(self, key: str) -> str | None:
        """As it was at most 5 seconds ago, or 5 minutes while the bucket fails. That it is absent is never kept."""
        now = time.monotonic()
        then, text = self._recent.get(key, (float("-inf"), None))
        if now - then < _FRESH:
            return text
        try:
            text = self.read(key)
        except Unreachable:
            if now - then < _LONGEST_STALE:
                return text
            raise
        if text is None:
            self._recent.pop(key, None)
        else:
            self._recent[key] = now, text
        return text

    def write(self, key: str, text: str) -> None:
        with _reaching():
            self._store.put(f"{_TOP}/{key}", io.BytesIO(text.encode()))

    def delete(self, key: str) -> None:
        with _reaching():
            self._store.delete(f"{_TOP}/{key}")
        self._recent.pop(key, None)

    def wait_for_every_server(self) -> None:
        """Until none takes from `recent` what has been deleted by now."""
        time.sleep(_FRESH)

    def empty(self, name: str) -> None:
        """Delete a tenant's vault, with the old versions of its objects."""
        with _reaching():
            store = open_store(f"{self.url}/{name}")
            for prefix in (INDEX, ""):  # Replicas stop when the index has gone, and so send nothing again.
                while keys := [entry.key for entry in store.list(prefix)]:
                    for key in keys:
                        store.delete(key)
                    if set(keys) == {entry.key for entry in store.list(prefix)}:
                        raise RemefsError(f"the bucket does not delete {name}/{keys[0]}; use the store's own tools")
            store.purge(lambda _: True)


@contextlib.contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        raise Unreachable(str(error)) from None
