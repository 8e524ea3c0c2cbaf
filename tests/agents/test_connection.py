import contextlib
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from remefs.errors import RemefsError
from remefs.rpc.connection import Connection
from remefs.vault.home import Home
from tests.support import eventually


def test_threads_lose_and_repeat_no_write_while_a_mount_comes_and_goes(vault, mounts):
    done = threading.Event()

    def write(name):
        count = 0
        while not done.wait(0.02):
            given = {"path": f"daily/{name}.md", "text": f"line {count}"}
            connection.change("add", **given)
            count += 1
        return count

    with contextlib.closing(Connection(Home(vault), {}, brief=False)) as connection, ThreadPoolExecutor() as pool:
        writers = {name: pool.submit(write, name) for name in "abc"}
        try:
            mount = mounts().mount()
            assert eventually(lambda: connection.call("mountpoint")) == str(mount.point) and not connection.owns
            mount.umount()
            eventually(lambda: connection.call("mountpoint") is None and connection.owns)
        finally:
            done.set()
        for name, writer in writers.items():
            lines = [f"line {n}" for n in range(writer.result())]
            assert lines and re.findall(r"line \d+", (vault / f"daily/{name}.md").read_text()) == lines


def test_a_client_takes_the_place_of_an_owner_that_closed(vault):
    first, second = Connection(Home(vault), {}, brief=False), Connection(Home(vault), {}, brief=False)
    with contextlib.closing(second):
        assert first.owns and not second.owns
        first.close()
        assert second.change("mountpoint") is None and second.owns
    with pytest.raises(RemefsError, match="has been closed"):
        first.call("mountpoint")
