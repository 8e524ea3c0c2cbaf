"""Find out whether any program has a file open for writing."""

import contextlib
import fcntl
import functools
import glob
import os
import signal
import stat
import sys
import time

from remefs.vault.mounts import is_on_a_network

_SCANS_A_SECOND = 4


def has_writer(fd: int) -> bool | None:
    """`fd` is open for reading only. None if there is no lease to be had, and no writer is to be seen."""
    # NFS and SMB also refuse a lease whenever the server has not handed the file to this machine.
    if sys.platform == "linux" and not is_on_a_network(os.fstat(fd).st_dev):
        try:
            # An open during the lease sends a signal. The usual one, SIGIO, would end this process.
            fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except BlockingIOError:
            return True
        except OSError:  # It is another user's file, or the filesystem has no leases.
            pass
        else:
            fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            return False
    with contextlib.suppress(OSError):
        # By name, since a `stat` of every open file would reach into remefs's own mount, which may wait for the caller.
        if os.readlink(f"/proc/self/fd/{fd}") in _open_for_writing(int(time.monotonic() * _SCANS_A_SECOND)):
            return True
    return None


@functools.lru_cache(1)
def _open_for_writing(_period: int) -> set[str]:
    """The names of the files that the visible processes have open for writing."""
    found = set()
    for link in glob.iglob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if os.lstat(link).st_mode & stat.S_IWUSR:  # The link's own mode tells how the file was opened.
                found.add(os.readlink(link))
    return found
