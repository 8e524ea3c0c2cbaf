"""A small process that lets a killed mount finish dying.

A daemon's thread that tells the kernel to drop a name waits, unkillably, for the folder's lock. If the daemon is killed
while a program holds that lock and waits for its answer, both hang for ever, and the vault stays locked. Only aborting
the FUSE connection from outside ends that. This file also runs as a script, with the standard library alone.
"""

import contextlib
import os
import signal
import sys
import time

_PR_SET_PDEATHSIG, _MNT_FORCE = 1, 1
_TO_DIE = 0.2


def start_watchdog(source: os.PathLike[str]) -> None:
    """Call it on the main thread of the process that mounts `source`. It ends with that process."""
    from urllib.parse import quote

    command = [sys.executable, "-I", "-S", __file__, str(os.getpid()), quote(os.fsencode(source))]
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
    with contextlib.suppress(OSError):  # A mount works without it.
        os.posix_spawn(sys.executable, command, {}, file_actions=quiet, setsid=True, setsigmask=[signal.SIGUSR1])


def _watch(daemon: int, source: str) -> None:
    import ctypes

    libc = ctypes.CDLL(None)
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGUSR1)  # It comes when the main thread ends, even if another is stuck.
    while os.getppid() == daemon and not _is_zombie(daemon):
        signal.sigwait([signal.SIGUSR1])
        time.sleep(_TO_DIE)
    mounts = _mounts_of(source)
    # While the daemon lasts it holds the vault's lock, so these are its own mounts and not its successor's.
    for connection, point in mounts if os.getppid() == daemon else ():
        try:
            with open(f"/sys/fs/fuse/connections/{connection}/abort", "w") as abort:
                abort.write("1")
        except OSError:  # As in a container. Root can abort by force; the descriptor keeps the dead mount in place.
            os.open(point, os.O_PATH)
            libc.umount2(point, _MNT_FORCE)


def _is_zombie(pid: int) -> bool:
    with open(f"/proc/{pid}/stat", "rb") as status:
        return status.read().rpartition(b")")[2].split()[0] == b"Z"


def _mounts_of(source: str) -> list[tuple[int, bytes]]:
    with open("/proc/self/mountinfo", "rb") as table:
        rows = [line.split() for line in table]
    return [
        (int(row[2].partition(b":")[2]), row[4].decode("unicode_escape").encode("latin-1"))
        for row in rows
        if row[-3:-1] == [b"fuse.remefs", source.encode()]
    ]


if __name__ == "__main__":
    _watch(int(sys.argv[1]), sys.argv[2])
