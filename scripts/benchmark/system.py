"""Commands, clocks and what /proc says about a process."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ParamSpec

P = ParamSpec("P")


class BenchError(Exception):
    """A measurement cannot be made, or would not mean what its row says."""


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def run(
    *words: str | Path,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    ok: Container[int] = (0,),
    given: str = "",
) -> str:
    """Run a command to its end and return what it printed."""
    done = subprocess.run(words, env=env, cwd=cwd, input=given, capture_output=True, encoding="utf-8")
    if done.returncode not in ok:
        raise BenchError(f"`{shlex.join(map(str, words))}` gave status {done.returncode}: {done.stderr[-600:].strip()}")
    return done.stdout


def timed(action: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> float:
    """The seconds that one call takes."""
    began = time.perf_counter()
    action(*args, **kwargs)
    return time.perf_counter() - began


def until(condition: Callable[[], object], what: str, patience: float = 900) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"gave up waiting for {what} after {patience:.0f} s")
        time.sleep(0.05)


def disk_mib(path: Path) -> float:
    """The size of a file, or of all the files in a folder."""
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / 2**20


def detach(point: Path) -> None:
    """Take a FUSE mount off `point` if one is there, be it busy or dead."""
    run("fusermount3", "-u", "-z", "-q", point, ok=(0, 1))


@dataclass(frozen=True)
class Process:
    """A process and its descendants, so that work moved into a child still counts."""

    pid: int

    def resident_mib(self) -> float:
        return self._mib("VmRSS")

    def peak_mib(self) -> float:
        return self._mib("VmHWM")

    def cpu_seconds(self) -> float:
        # utime, stime, and the same two for children that have ended.
        ticks = sum(int(field) for pid in self._family() for field in _stat(pid)[11:15])
        return ticks / os.sysconf("SC_CLK_TCK")

    def cpu_percent(self, seconds: float) -> float:
        """The share of one core that is used over the next `seconds`."""
        before = self.cpu_seconds()
        time.sleep(seconds)
        return 100 * (self.cpu_seconds() - before) / seconds

    def _mib(self, field: str) -> float:
        lines = [line for pid in self._family() for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
        return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024

    def _family(self) -> list[int]:
        parents = {}
        for name in filter(str.isdecimal, os.listdir("/proc")):
            with suppress(FileNotFoundError, ProcessLookupError):
                parents[int(name)] = int(_stat(int(name))[1])
        family = [self.pid]
        for member in family:
            family.extend(pid for pid, parent in parents.items() if parent == member)
        return family


def _stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat after the command's name, which may hold spaces."""
    return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
