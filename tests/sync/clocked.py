"""The sync loop with default settings, run by hand on a simulated clock."""

import contextlib
from unittest.mock import patch

from remefs.config.settings import Settings
from remefs.sync.loop import SyncLoop
from remefs.vault.throttle import Throttle
from tests.sync.machine import Machine

HOUR = 3600


class Clocked:
    """Stands for both the loop's clock and its thread."""

    stopping = False

    def __init__(self, machine):
        self.machine = machine
        self.now = self._due = 1e9
        self.throttle = Throttle()

    def time(self):
        return self.now

    monotonic = time

    def start(self):
        pass

    def wake(self):
        self._due = self.now

    def run(self, seconds):
        """Returns the requests that were made."""
        end, self.machine.line.requests = self.now + seconds, []
        while self._due <= end:
            self.now = self._due
            delay = self.loop._step()
            self._due = float("inf") if delay is None else self.now + delay
        self.now = end
        return self.machine.line.requests


@contextlib.contextmanager
def clocked(root, bucket, poll=Settings.poll, remote=None):
    """With a `remote`, the loop syncs with that in place of the `bucket`."""
    mount = Clocked(machine := Machine(root, bucket))
    fakes = {"time": mount, "Worker": lambda *_: mount} | ({} if remote else {"open_store": lambda _: machine.line})
    try:
        with patch.multiple("remefs.sync.loop", **fakes):
            mount.loop = SyncLoop(machine.archive, remote or machine.line.name, mount.throttle)
            mount.loop.start(poll, Settings.scan)
            yield mount
    finally:
        machine.kill()
