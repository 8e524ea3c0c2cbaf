"""What another process may ask of a vault's owner. Arguments and results are plain JSON values."""

import dataclasses
from typing import Any

from remefs.errors import RemefsError
from remefs.service.service import Service


class Requests:
    def __init__(self, service: Service) -> None:
        self._service = service

    def answer(self, method: str, arguments: dict[str, Any]) -> Any:
        handler = getattr(self, f"_on_{method}", None)
        if handler is None:
            raise RemefsError(f"the running remefs is older and cannot {method}; mount the vault again")
        return handler(**arguments)

    def _on_search(self, text: str, options: list[tuple[str, str]], as_json: bool) -> dict[str, Any]:
        reply = self._service.search(text, options)
        return {"text": reply.json() if as_json else reply.markdown(), "error": reply.error}

    def _on_status(self, as_json: bool) -> str:
        status = self._service.status()
        return status.json() if as_json else status.markdown()

    def _on_progress(self) -> dict[str, Any]:
        return dataclasses.asdict(self._service.progress())

    def _on_mountpoint(self) -> str | None:
        return self._service.mountpoint
