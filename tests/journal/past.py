"""Read a mounted vault's history, and drive a journal in this process."""

import json
import os

from remefs.journal.archive import Archive
from remefs.vault.changes import Author
from remefs.vault.folder import Folder
from remefs.vault.vault import Vault

ANA = Author("ana", "agent", 1)


def changes(mount, *words):
    """Oldest first."""
    return json.loads(mount.run("log", "--json", "-n", "1000", *words).stdout)["changes"][::-1]


def actions(mount, *words):
    return [sorted((file["path"], file["action"]) for file in change["files"]) for change in changes(mount, *words)]


def versions(mount, path):
    """What the file held at each time that the log prints; None where it was not there."""
    pages = [mount / f"view/at/{change['time']}/{path}" for change in changes(mount, path)]
    return [page.read_text() if page.exists() else None for page in pages]


def notes(root):
    """Each visible file's text."""
    paths = {str(path.relative_to(root)): path for path in root.rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in paths.items() if not name.startswith((".", "metadata/"))}


class Harness:
    """A vault and its journal with no background thread, and a clock that the test moves."""

    def __init__(self, root, days=0):
        self.root, self.now = root, 2_000_000_000.0
        (root / ".remefs/local").mkdir(parents=True, exist_ok=True)
        self.vault = Vault(Folder(root))
        self.archive = Archive(self.vault, root / ".remefs/local/journal.db", days, lambda: self.now)
        self.archive.recorder.flush()

    def close(self):
        self.archive.close()
        self.vault.close()

    def write(self, path, data, flags=os.O_TRUNC):
        self.now += 1
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        fd, _ = self.vault.open(path, os.O_WRONLY | os.O_CREAT | flags, ANA)
        self.vault.write(fd, [path], 0, data)
        self.vault.close_file(fd)

    def kept(self, path):
        """Each version's content, oldest first; None for a deletion, and False if it has been collected."""
        self.archive.recorder.flush()
        journal = self.archive.journal
        digests = [version.digest for version in journal.versions_of(path)]
        return [digest and journal.contents.has(digest) and journal.contents.read(digest) for digest in digests]
