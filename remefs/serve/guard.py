"""What every request must pass: Host, Origin, token and size."""

import hmac
import ipaddress
import os
import re
import secrets
from collections import deque
from collections.abc import Awaitable, Callable, Iterable

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from remefs.errors import NotAllowed, RemefsError
from remefs.serve.answers import Refused, refusal
from remefs.serve.limits import MCP, Limit, Meter

_LINGER = 5.0
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", re.ASCII)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def given_token() -> str:
    return os.environ.get("REMEFS_TOKEN", "").strip()


def token_of_this_run() -> str:
    """REMEFS_TOKEN, or else a random one."""
    token = given_token() or secrets.token_urlsafe(32)
    if not token.isascii() or not token.isprintable():
        raise RemefsError("REMEFS_TOKEN must be printable ASCII, since it travels in a header")
    return token


def is_token(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(), token.encode())


class Guard:
    """`identify` gives a token's holder, or something false. The application finds that in `request.auth`.

    `host` is where it listens, and `allowed_hosts` are its other names.
    """

    def __init__(
        self,
        app: ASGIApp,
        identify: Callable[[str], Awaitable[object]],
        host: str,
        allowed_hosts: Iterable[str] = (),
        is_public: Callable[[str], bool] = lambda path: False,
        limit_of: Callable[[Request], Limit] = lambda request: MCP,
    ) -> None:
        self._app, self._identify, self._is_public, self._limit_of = app, identify, is_public, limit_of
        self._proxies = set(map(_allowed_name, allowed_hosts))
        self._names = {*_LOOPBACK, host.strip("[]").lower(), *self._proxies}
        self._everywhere = host in ("0.0.0.0", "::", "[::]")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        has_more = True

        async def watched() -> Message:
            nonlocal has_more
            message = await receive()
            has_more = message.get("more_body", False)
            return message

        async def send_patiently(message: Message) -> None:
            """The answer goes at once. To close while the client still sends would reset the connection and lose it."""
            if message["type"] == "http.response.body" and has_more and not message.get("more_body"):
                await send({**message, "more_body": True})
                with anyio.move_on_after(_LINGER):
                    while has_more:
                        await watched()
                message = {"type": "http.response.body"}
            await send_with_headers(message)

        request, body, limit = Request(scope, watched), deque[bytes](), None
        try:
            self._check_names(request.headers)
            if request.method not in ("GET", "HEAD") or not self._is_public(scope["path"]):
                scope["auth"] = await self._principal(request.headers)
                limit = self._limit_of(request)
                limit.check_size(int(request.headers.get("content-length", 0)))
                if not limit.streamed:
                    body = await _body(request, limit)
        except RemefsError as error:
            return await refusal(error)(scope, receive, send_patiently if "auth" in scope else send_with_headers)
        except ClientDisconnect:
            return None
        if limit and limit.streamed:
            return await self._app(scope, watched, send_patiently)
        return await self._app(scope, _replay(body, receive), send_with_headers)

    def _check_names(self, headers: Headers) -> None:
        """A web page may point a name of its own at this machine, or post to it from afar."""
        host = headers.get("host", "").lower()
        name = _name_in(host)
        if name not in self._names and not (self._everywhere and _is_address(name)):
            raise NotAllowed(f"this server does not answer to the name {host[:100]!r}; add it with --allow-host")
        for origin in headers.getlist("origin"):
            scheme, _, authority = origin.lower().partition("://")
            if scheme not in ("http", "https") or (authority != host and _name_in(authority) not in self._proxies):
                raise NotAllowed(f"pages of {origin[:100]!r} may not call this server; see --allow-host")

    async def _principal(self, headers: Headers) -> object:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Refused(401, "a token is needed; send the header `Authorization: Bearer TOKEN`")
        if not (principal := await self._identify(token.strip())):
            raise Refused(401, "this token is unknown, or has been revoked")
        return principal


async def _body(request: Request, limit: Limit) -> deque[bytes]:
    meter, pieces = Meter(limit), deque[bytes]()
    async for piece in request.stream():
        meter.take(piece)
        pieces.append(piece)
    return pieces


def _replay(pieces: deque[bytes], receive: Receive) -> Receive:
    """Each piece is let go of as it is handed on."""

    async def again() -> Message:
        if not pieces:
            return await receive()
        return {"type": "http.request", "body": pieces.popleft(), "more_body": bool(pieces)}

    return again


def _name_in(authority: str) -> str:
    match = _AUTHORITY.fullmatch(authority)
    return (match[1] or match[2]) if match else ""


def _allowed_name(given: str) -> str:
    if not (name := _name_in(given.lower())):
        raise RemefsError(f"{given!r} is not a host's name; write --allow-host memory.example.com")
    return name


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
