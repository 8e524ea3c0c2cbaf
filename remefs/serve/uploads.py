"""Take a file as a request's body. It is never held in memory, and no vault stays open while it arrives."""

import contextlib
import shutil
import tempfile
from collections.abc import AsyncIterator
from typing import IO, Any

from anyio.to_thread import run_sync
from starlette.requests import ClientDisconnect, Request

from remefs.client.transports import LocalTransport
from remefs.errors import RemefsError, cause
from remefs.serve.limits import UPLOAD
from remefs.vault.access import Caller


def upload_options(request: Request) -> dict[str, Any]:
    query = request.query_params
    if len(query.getlist("path")) != 1 or query.getlist("replace") not in ([], ["true"], ["false"]):
        raise RemefsError("give path once, as in ?path=resource/plan.pdf; replace is true or false")
    return {"path": query["path"], "replace": query.get("replace") == "true"}


@contextlib.asynccontextmanager
async def received(request: Request) -> AsyncIterator[IO[bytes]]:
    try:
        with tempfile.TemporaryFile() as file:
            async for piece in request.stream():
                UPLOAD.check_size(file.tell() + len(piece))
                await run_sync(file.write, piece)
            file.seek(0)
            yield file
    except ClientDisconnect:
        raise RemefsError("the upload was broken off, so nothing was written") from None
    except OSError as error:
        raise RemefsError(f"the server cannot keep the file: {cause(error)}") from None


def hand_over(transport: LocalTransport, body: IO[bytes] | None, options: dict[str, Any]) -> Any:
    """With no `body`, it only asks whether the vault would take one."""
    connection, caller = transport.connection, Caller(transport.by, transport.access)
    if body is None:
        return connection.change("upload", caller, **options)
    # The vault's owner may be another process, with a temporary folder of its own.
    with tempfile.NamedTemporaryFile(dir=connection.home.local, prefix="upload-") as file:
        shutil.copyfileobj(body, file)
        file.flush()
        return connection.change("upload", caller, file=file.name, **options)
