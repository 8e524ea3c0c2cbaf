"""How answers and errors look in HTTP."""

import json
import logging
from typing import Any

from starlette.responses import Response

from remefs.errors import RemefsError, Unreachable, kind_of

_log = logging.getLogger(__name__)
_STATUS = {"NotAllowed": 403, "NotFound": 404, "Conflict": 409}


class Refused(RemefsError):
    """An error that only HTTP knows."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def answer(data: Any, status: int = 200) -> Response:
    # A file's name may hold a lone surrogate, and Python's escape for one is JSON's too.
    body = json.dumps(data, ensure_ascii=False).encode(errors="backslashreplace")
    return Response(body, status, media_type="application/json")


def refusal(error: RemefsError) -> Response:
    if isinstance(error, Unreachable):  # The cause names the bucket, and this caller may have no token.
        _log.warning("%s", error)
        error = Refused(503, "the server cannot reach its bucket; try again")
    kind = kind_of(error)
    status = error.status if isinstance(error, Refused) else _STATUS.get(kind, 400)
    response = answer({"error": str(error), "kind": "NotAllowed" if status == 401 else kind}, status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
