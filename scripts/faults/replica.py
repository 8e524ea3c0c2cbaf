"""A vault and its mount, driven by commands and files alone."""

import errno
import json
import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_PROGRAM = Path(sys.executable).with_name("remefs")
# Left in, these would send every note to whatever service the shell happens to name.
_WITHHELD = ("LLM_", "EMBEDDING_", "RERANK_", "OPENAI_", "AWS_", "REMEFS_", "PYTHONPATH")


class Fault(Exception):
    """remefs broke a promise."""


def require(truth: object, otherwise: str) -> None:
    if not truth:
        raise Fault(otherwise)


def say(message: str) -> None:
    print(f"trials: {message}", file=sys.stderr, flush=True)


def remefs(*words: str | Path, check: bool = True, given: str = "") -> subprocess.CompletedProcess[str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
    done = subprocess.run([_PROGRAM, *words], env=env, input=given, capture_output=True, encoding="utf-8", timeout=600)
    failed = f"`remefs {' '.join(map(str, words))}` gave status {done.returncode}: {done.stderr[-2000:]}"
    require(not (check and done.returncode) and "Traceback" not in done.stderr, failed)
    return done


@dataclass
class Replica:
    source: Path
    point: Path
    options: str = ""
    pid: int = 0

    @classmethod
    def inside(cls, folder: Path, name: str, options: str = "") -> "Replica":
        return cls(folder / name, folder / f"{name}-mnt", options)

    @property
    def local(self) -> Path:
        return self.source / ".remefs/local"

    def mount(self) -> None:
        self.source.mkdir(exist_ok=True)
        remefs("mount", self.source, self.point, "-o", f"embeddings=off,{self.options}".rstrip(","))
        self.pid = self.status()["pid"]

    def umount(self) -> None:
        remefs("umount", self.point)
        self.pid = 0

    def kill(self) -> None:
        """`kill -9`, returning once the daemon has gone."""
        handle, self.pid = os.pidfd_open(self.pid), 0
        try:
            signal.pidfd_send_signal(handle, signal.SIGKILL)
            require(select.select([handle], [], [], 60)[0], f"the daemon outlived kill -9; `umount -f {self.point}`")
        finally:
            os.close(handle)

    @contextmanager
    def mounted(self) -> Iterator["Replica"]:
        try:
            self.mount()
            yield self
            self.umount()
            self.check_log()
        finally:
            if self.pid:
                with suppress(ProcessLookupError):
                    self.kill()
            subprocess.run(["fusermount3", "-uzq", self.point], timeout=30)

    def run(self, *words: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        return remefs(*words, "--vault", self.point, check=check)

    def status(self) -> dict[str, Any]:
        return dict(json.loads((self.point / "view/status.json").read_text()))

    def search(self, query: str, *options: str) -> list[dict[str, Any]]:
        reply = json.loads(self.point.joinpath("search", *options, f"{query}.json").read_text())
        require(not reply["error"], f"the search for {query!r} failed: {reply['error']}")
        return list(reply["hits"])

    def finds(self, word: str, path: str) -> bool:
        return any(hit["path"] == path and word in hit["text"] for hit in self.search(word, "k=5", "hops=0"))

    def says_it_is_behind(self) -> bool:
        return "may be incomplete" in (self.point / "search/anything.md").read_text()

    def dream(self) -> bool:
        """False if a file changed under it, for which the manual says to try again."""
        try:
            (self.point / "view/control").write_text("dream\n")
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            return False
        return True

    def files(self) -> dict[str, bytes]:
        """What is in the source, less remefs's own state."""
        files = {}
        for above, folders, names in os.walk(self.source):
            folders[:] = [name for name in folders if name not in (".remefs", "metadata")]
            for file in (Path(above, name) for name in names if not name.startswith(".")):
                with suppress(FileNotFoundError):
                    files[str(file.relative_to(self.source))] = file.read_bytes()
        return files

    def check_log(self) -> None:
        text = "".join(file.read_text(errors="replace") for file in sorted(self.local.glob("log*")))
        start = text.find("Traceback")
        require(start < 0, f"{self.local / 'log'} holds a traceback:\n{text[max(0, start - 200) : start + 4000]}")


def settle(*replicas: Replica) -> None:
    """Finish all work, and require that the replicas then hold the same files."""
    for _ in range(4):
        for replica in replicas:
            replica.run("wait")
            replica.run("sync")
        first, *others = (replica.files() for replica in replicas)
        differ = {name for other in others for name in {*first, *other} if first.get(name) != other.get(name)}
        if not differ:
            return
    raise Fault(f"the replicas still differ in {sorted(differ)[:10]}")
