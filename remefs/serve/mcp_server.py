"""The SDK's MCP server, with limits on what it is given to parse."""

import json
import os
import re
from collections.abc import AsyncIterator
from typing import Any, BinaryIO, cast

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import INVALID_REQUEST, ErrorData, JSONRPCError

from remefs.serve.answers import Refused
from remefs.serve.limits import MCP, Meter

_PIECE, _EDGE = 1 << 18, 512
_ID = rb'"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[ !#-\[\]-~]*")\s*'
_ID_FIRST = re.compile(rb"\s*\{[^{\[]*?" + _ID + rb",")
_ID_LAST = re.compile(_ID + rb"(?:,[^}\]]*)?\}\s*\Z")
_NEVER_PARSED = {("add", "text"), ("update", "old"), ("update", "new")}


class _LineRefused(Exception):
    def __init__(self, refusal: Refused, start: bytes, end: bytes) -> None:
        """Clients put a request's id before its arguments or after them, so its two ends are enough to find that."""
        found = _ID_FIRST.match(start) or _ID_LAST.search(end)
        error = ErrorData(code=INVALID_REQUEST, message=str(refusal))
        self.reply = JSONRPCError(jsonrpc="2.0", id=json.loads(found[1]) if found else None, error=error)


class LimitedServer(MCPServer):
    async def call_tool(self, name: str, arguments: dict[str, Any], *more: Any, **named: Any) -> Any:
        # The SDK parses a string as JSON wherever a tool could take something else.
        for key, value in arguments.items():
            if isinstance(value, str) and (name, key) not in _NEVER_PARSED and re.match(r"\s*[\[{]", value):
                meter = Meter(MCP)
                try:
                    for start in range(0, len(value), _PIECE):
                        meter.take(value[start : start + _PIECE].encode(errors="replace"))
                except Refused as refusal:
                    raise ToolError(str(refusal)) from None
        return await super().call_tool(name, arguments, *more, **named)

    async def run_stdio_async(self) -> None:
        async def lines() -> AsyncIterator[str]:
            while True:
                try:
                    if not (line := await anyio.to_thread.run_sync(_read_line, wire)):
                        return
                    yield line
                except _LineRefused as refused:
                    await replies.send(SessionMessage(refused.reply))

        wire = _take_standard_input()
        async with stdio_server(cast("anyio.AsyncFile[str]", lines())) as (requests, replies):
            server = self._lowlevel_server
            await server.run(requests, replies, server.create_initialization_options())


def _take_standard_input() -> BinaryIO:
    """A child process, such as git, must not read the client's requests."""
    wire = os.fdopen(os.dup(0), "rb", _PIECE, closefd=False)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    return wire


def _read_line(wire: BinaryIO) -> str:
    """Empty at the end. A line that is over the limit is read to its end, and not kept."""
    meter, line, piece = Meter(MCP), bytearray(), b""
    try:
        while not piece.endswith(b"\n") and (piece := wire.readline(_PIECE)):
            line += piece
            meter.take(piece)
    except Refused as refusal:
        start, end = bytes(line[:_EDGE]), bytes(line[-_EDGE:])
        while not piece.endswith(b"\n") and (piece := wire.readline(_PIECE)):
            end = (end + piece)[-_EDGE:]
        raise _LineRefused(refusal, start, end) from None
    return line.decode(errors="replace")
