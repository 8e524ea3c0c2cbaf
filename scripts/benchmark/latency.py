"""A proxy on loopback that makes a server seem far away."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

HOST = "127.0.0.1"


@contextmanager
def far_away(port: int, seconds: float) -> Iterator[str]:
    """Gives the proxy's URL. Whatever a client sends arrives that much later, so each round trip is as much longer."""

    async def connect(near: asyncio.StreamReader, to_near: asyncio.StreamWriter) -> None:
        far, to_far = await asyncio.open_connection(HOST, port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(_carry(near, to_far, seconds), _carry(far, to_near, 0))

    with asyncio.Runner() as runner:
        server, ended = runner.run(asyncio.start_server(connect, HOST, 0)), asyncio.Event()
        thread = threading.Thread(target=runner.get_loop().run_until_complete, args=(ended.wait(),))
        thread.start()
        try:
            yield f"http://{HOST}:{server.sockets[0].getsockname()[1]}"
        finally:
            runner.get_loop().call_soon_threadsafe(ended.set)
            thread.join()
            server.close()


async def _carry(source: asyncio.StreamReader, target: asyncio.StreamWriter, seconds: float) -> None:
    later = asyncio.get_running_loop().call_later
    with suppress(ConnectionError):
        while data := await source.read(1 << 18):
            later(seconds, lambda data: target.is_closing() or target.write(data), data)
    later(seconds, target.close)
