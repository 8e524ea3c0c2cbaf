"""A replica with a real vault and journal, and no threads: nothing happens unless a test asks for it."""

import contextlib
import os
import time

from remefs.journal.archive import Archive
from remefs.journal.contents import ContentMissing
from remefs.layout import LOCAL, is_kept
from remefs.sync.replica import Replica, SyncOptions
from remefs.vault.changes import Author
from remefs.vault.folder import Folder
from remefs.vault.vault import Vault
from tests.sync.bucket import Line

DAY = 86400
AGENT = Author("ana", "agent")


class Crash(BaseException):
    """Stands for `kill -9`: nothing may catch it."""


class Machine:
    def __init__(self, root, bucket, *, skew=0.0, days=0, now=time.time):
        self.root = root
        self.line = Line(bucket)
        self.skew = skew
        self.days = days
        self.on_progress = lambda: None
        self._now = now
        (root / LOCAL).mkdir(parents=True, exist_ok=True)
        self.start()

    def clock(self):
        return self._now() + self.skew

    def start(self):
        self.vault = Vault(Folder(self.root))
        self.archive = Archive(self.vault, self.root / LOCAL / "journal.db", self.days, self.clock)
        self.journal = self.archive.journal
        self.journal.machine = self.root.name
        self.replica = Replica(self.archive, self.line, workers=1, progress=lambda *_: self.on_progress())

    def kill(self):
        """Let go of the files as a dead process would, with nothing recorded or sent."""
        self.journal.close()
        self.vault.close()

    def restart(self):
        self.kill()
        self.start()

    def lose_journal(self):
        self.kill()
        self.journal.file.unlink()
        self.start()

    def sync(self, **order):
        """What `remefs sync` does, unless told otherwise. Returns the requests that it took."""
        self.line.requests = []
        self.replica.round(SyncOptions(**{"full": True, "thorough": True} | order))
        return self.line.requests

    def poll(self):
        return self.sync(full=False)

    def write(self, path, data, flag=os.O_TRUNC):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        fd, _ = self.vault.open(path, os.O_WRONLY | os.O_CREAT | flag, AGENT)
        self.vault.write(fd, [path], 0, data.encode() if isinstance(data, str) else data)
        os.utime(fd, (now := self.clock(), now))
        self.vault.close_file(fd)

    def append(self, path, data):
        self.write(path, data, os.O_APPEND)

    def remove(self, *paths):
        for path in paths:
            self.vault.unlink(path, AGENT)

    def rename(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        self.vault.rename(old, new, AGENT)

    def erase(self, path=None, text=None):
        self.archive.eraser.finish()
        self.archive.eraser.erase(self.archive.eraser.aim(path, text))

    def read(self, path):
        return self.vault.folder.read(path).decode()

    def paths(self):
        return sorted(path for path, _ in self.vault.folder.walk("", lambda folder: folder != LOCAL) if is_kept(path))

    def files(self):
        return {path: self.vault.folder.read(path) for path in self.paths()}

    def history(self):
        """Every content that is still kept."""
        kept = set()
        for digest in {version.digest for version in self.journal.select("digest IS NOT NULL")}:
            with contextlib.suppress(ContentMissing):
                kept.add(self.journal.contents.read(digest))
        return kept


def settle(*machines, most_turns=8):
    """Sync until a whole turn writes nothing. Returns the files, which must by then be the same everywhere."""
    for _ in range(most_turns):
        if not (writes := [request[:2] for machine in machines for request in machine.sync() if request.writes]):
            break
    assert not writes, f"sync does not come to rest: {writes}"
    files = machines[0].files()
    for machine in machines:
        assert machine.files() == files, f"{machine.root.name} differs from {machines[0].root.name}"
        assert not machine.archive.checkout.blocked, f"{machine.root.name}: {machine.archive.checkout.blocked}"
    assert machines[0].line.bucket.plain_files() == files, "the plain files differ from the vault"
    return files
