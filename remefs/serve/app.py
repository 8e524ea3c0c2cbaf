"""The HTTP API and Studio's files. What a caller may see and do is `api`'s to decide."""

import collections
import contextlib
import functools
import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote_to_bytes

import anyio
from anyio.to_thread import run_sync
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from remefs.api.operations import PUBLIC, checked, require
from remefs.client.transports import LocalTransport
from remefs.errors import NotAllowed, NotFound, RemefsError, cause
from remefs.layout import is_safe
from remefs.serve.answers import Refused, answer, refusal
from remefs.serve.guard import Guard, is_token
from remefs.serve.limits import READING, RECORDING, UPLOAD, WRITING, Limit
from remefs.serve.metrics import Metrics
from remefs.serve.openapi import describe
from remefs.serve.tenants import Tenants, Vaults, no_vault
from remefs.serve.tokens import Principal, TokenStore
from remefs.serve.uploads import hand_over, received, upload_options
from remefs.spaces import Space, split_name
from remefs.vault.access import Access
from remefs.vault.changes import Author, this_process

_STUDIO = Path(__file__).with_name("studio")
# Not `mimetypes`, which follows the machine's tables; with nosniff, a browser runs no script of the wrong type.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".mjs": "text/javascript"}
_TYPES |= {".svg": "image/svg+xml", ".png": "image/png", ".ico": "image/x-icon", ".json": "application/json"}
_THREADS_A_TOKEN = 32


def make_app(
    vaults: Vaults, tokens: TokenStore, *, token: str, host: str, allowed_hosts: Iterable[str] = ()
) -> ASGIApp:
    """`token` is the server's own, which may do everything."""
    metrics = Metrics(lambda: vaults.open_count)
    api, operator = _Api(vaults, tokens, metrics), Principal(this_process("serve").user, may_create=True)

    async def identify(given: str) -> Principal | None:
        if is_token(given, token):
            return operator
        if not (principal := await run_sync(tokens.principal, given)):  # It may ask a bucket.
            metrics.unknown_tokens.inc()
        return principal

    routes = [
        Route("/", _studio),
        Route("/studio/{file:path}", _studio),
        Route("/health", _health),
        Route("/openapi.json", api.description),
        Route("/metrics", api.metrics),
        Route("/v1/vaults", api.vaults),
        Route("/v1/upload", api.upload, methods=["PUT"]),
        Route("/vaults/{vault}/v1/upload", api.upload, methods=["PUT"]),
        Route("/v1/{operation}", api.call, methods=["POST"]),
        Route("/vaults/{vault}", api.tenant, methods=["PUT", "DELETE"]),
        Route("/vaults/{vault}/v1/{operation}", api.call, methods=["POST"]),
    ]
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys((RemefsError, HTTPException, Exception), _failed))
    app.router.redirect_slashes = False
    return Guard(app, identify, host, allowed_hosts, _is_public, _limit_of)


class _Api:
    def __init__(self, vaults: Vaults, tokens: TokenStore, metrics: Metrics) -> None:
        self._vaults, self._tokens, self._metrics = vaults, tokens, metrics
        self._described = functools.cache(lambda: describe(many=isinstance(vaults, Tenants)))
        # Each token has threads of its own, so that nobody's slow calls can use up another's.
        self._threads = collections.defaultdict[Principal, anyio.CapacityLimiter](
            lambda: anyio.CapacityLimiter(_THREADS_A_TOKEN)
        )

    def description(self, request: Request) -> Response:
        return answer(self._described())

    def vaults(self, request: Request) -> Response:
        return answer({"vaults": list(filter(request.auth.may_open, self._vaults.names()))})

    def tenant(self, request: Request) -> Response:
        return (self._create if request.method == "PUT" else self._delete)(request, request.path_params["vault"])

    def _delete(self, request: Request, name: str) -> Response:
        if not (request.auth.may_create and request.auth.may_open(name)) or request.auth.access.limited:
            raise NotAllowed("only a token made with --may-create, and with no space or folders, may delete tenants")
        if request.query_params:  # Whoever adds ?space= does not mean the whole tenant.
            raise RemefsError("this deletes a whole tenant, and takes no query; nothing was deleted")
        self._vaults.delete(name, lambda: self._tokens.revoke_tenant(name))
        return answer({"vault": name, "deleted": True})

    def _create(self, request: Request, name: str) -> Response:
        if not (request.auth.may_create and request.auth.may_open(name)):
            raise NotAllowed("this token may not make tenants; make one with `remefs serve token add --may-create`")
        created = self._vaults.create(name)
        return answer({"vault": name, "created": created}, 201 if created else 200)

    def metrics(self, request: Request) -> Response:
        if request.auth.tenant is not None or request.auth.access.limited:
            raise NotAllowed("metrics count everyone's calls, and this token is limited to a vault, a space or folders")
        return self._metrics.page()

    async def call(self, request: Request) -> Response:
        started, status = time.monotonic(), 500
        try:
            with self._metrics.in_hand.track_inprogress():
                body = bytearray()
                async for piece in request.stream():
                    body += piece
                limiter = self._threads[request.auth]
                response = await run_sync(self._perform, request, body, abandon_on_cancel=True, limiter=limiter)
            status = response.status_code
            return response
        finally:
            self._metrics.count(request.path_params["operation"], status, time.monotonic() - started)

    def _perform(self, request: Request, body: bytearray) -> Response:
        try:
            access, arguments = self._access(request), _arguments(body)
            operation = request.path_params["operation"]
            if operation in PUBLIC:
                require(operation, access)
            checked(operation, arguments)  # Before they are copied on their way to the vault's owner.
            with self._transport(request, access, writes=PUBLIC[operation].writes) as transport:
                return answer(transport.call(operation, **arguments))
        except RemefsError as error:
            return refusal(error)

    async def upload(self, request: Request) -> Response:
        def give(body: IO[bytes] | None, current: bool = True) -> Any:
            require("upload", access := self._access(request, "path", "replace"))
            with self._transport(request, access, writes=body is not None, current=current) as transport:
                return hand_over(transport, body, upload_options(request))

        def ask_first() -> None:
            """The write checks again, so only a refusal needs what other servers have written."""
            try:
                give(None, current=False)
            except RemefsError:
                give(None)

        limiter = self._threads[request.auth]
        await run_sync(ask_first, limiter=limiter)
        async with received(request) as body:
            return answer(await run_sync(give, body, limiter=limiter))

    def _access(self, request: Request, *own_keys: str) -> Access:
        if not request.auth.may_open(name := request.path_params.get("vault", "")):
            raise no_vault(name)
        self._vaults.require(name)
        return _narrowed(request.auth, request, own_keys)

    @contextlib.contextmanager
    def _transport(
        self, request: Request, access: Access, *, writes: bool, current: bool = True
    ) -> Iterator[LocalTransport]:
        with self._vaults.transport(request.path_params.get("vault", ""), writes=writes, current=current) as transport:
            limited = transport.entered(access.space).limited(access.folders, write=access.write)
            yield replace(limited, by=Author(request.auth.label, "serve"))


def _narrowed(principal: Principal, request: Request, own_keys: Iterable[str]) -> Access:
    access, query = principal.access, request.query_params
    try:
        unquote_to_bytes(request.scope["query_string"]).decode()
    except UnicodeError:  # Each bad byte would become the same character, and two people's ids one.
        raise RemefsError("the query is not UTF-8; encode each id as UTF-8, and then with percent signs") from None
    # A limit that is misspelt must not pass for none.
    if other := set(query) - {"folder", "write", "space", "id", *own_keys}:
        takes = "the query takes space, id, folder and write"
        raise RemefsError(f"{takes}, not {min(other)[:40]!r}; arguments go in the JSON body")
    if len(names := query.getlist("space")) > 1:
        raise RemefsError("give space once, and each id below it as id")
    if ids := [*(split_name(names[0]) if names else ()), *query.getlist("id")]:
        access = principal.access_in(Space.named(ids))
    if set(write := query.getlist("write")) - {"true", "false"}:
        raise RemefsError("write is true or false")
    return access.narrowed(query.getlist("folder"), write="false" not in write)


def _arguments(body: bytearray) -> dict[str, Any]:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a number")

    try:
        text = body.decode("utf-8-sig") or "{}"
        body.clear()  # One copy less of what may be large.
        given = json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise RemefsError(f"the body is not JSON: {cause(error)}") from None
    if not isinstance(given, dict):
        raise RemefsError('the body must be a JSON object of arguments, such as {"query": "tea"}')
    return given


def _limit_of(request: Request) -> Limit:
    """Only a caller that may write, and does, has a reason to send much."""
    name = request.scope["path"].rpartition("/")[2]
    if request.method == "PUT" and request.scope["path"].endswith("/v1/upload"):
        return UPLOAD
    if not (name in PUBLIC and PUBLIC[name].writes and request.auth.access.write):
        return READING
    return RECORDING if name == "record" else WRITING


def _is_public(path: str) -> bool:
    return path in ("/", "/health", "/openapi.json") or path.startswith("/studio/")


async def _health(request: Request) -> Response:
    return answer({"status": "ok"})


def _studio(request: Request) -> Response:
    name = request.path_params.get("file", "index.html")
    file = _STUDIO / name
    if not (is_safe(name) and file.suffix in _TYPES and file.is_file()):
        raise NotFound(f"Studio has no file {name[:80]!r}")
    return Response(file.read_bytes(), media_type=_TYPES[file.suffix])


async def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, RemefsError):
        return refusal(error)
    if not isinstance(error, HTTPException):
        return refusal(Refused(500, "the server failed; its standard error says why"))
    if error.status_code != 405:
        return refusal(NotFound("there is nothing at this address; /openapi.json lists what there is"))
    response = refusal(Refused(405, f"this address takes {(allowed := (error.headers or {})['Allow'])}"))
    response.headers["Allow"] = allowed
    return response
