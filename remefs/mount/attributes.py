"""File attributes as the kernel wants them."""

import os
import stat
import time
from dataclasses import dataclass

import pyfuse3

from remefs.mount.audience import Audience

WATCHED_SECONDS = 300
UNWATCHED_SECONDS = 1


@dataclass(frozen=True)
class Attributes:
    root: os.stat_result
    uid: int | None
    gid: int | None
    """If set, every file is shown as theirs."""
    audience: Audience

    def real(self, number: int, generation: int, status: os.stat_result, watched: bool) -> pyfuse3.EntryAttributes:
        entry = pyfuse3.EntryAttributes()
        entry.st_ino = pyfuse3.InodeT(number)
        entry.generation = generation
        entry.entry_timeout = entry.attr_timeout = WATCHED_SECONDS if watched else UNWATCHED_SECONDS
        entry.st_mode = pyfuse3.ModeT(status.st_mode)
        entry.st_nlink = status.st_nlink
        entry.st_uid = status.st_uid if self.uid is None else self.uid
        entry.st_gid = status.st_gid if self.gid is None else self.gid
        entry.st_rdev = status.st_rdev
        entry.st_size = status.st_size
        entry.st_blksize = status.st_blksize
        entry.st_blocks = status.st_blocks
        entry.st_atime_ns = status.st_atime_ns
        entry.st_mtime_ns = status.st_mtime_ns
        entry.st_ctime_ns = status.st_ctime_ns
        return entry

    def virtual(
        self, number: int, size: int | None, made_ns: int, *, lasting: bool, writable: bool, public: bool
    ) -> pyfuse3.EntryAttributes:
        """A folder if `size` is None. Only a `lasting` entry may be kept by the kernel."""
        entry = pyfuse3.EntryAttributes()
        entry.st_ino = pyfuse3.InodeT(number)
        entry.entry_timeout = entry.attr_timeout = UNWATCHED_SECONDS if lasting else 0
        writers = self.root.st_mode & 0o222 if writable else 0  # Those who may write in the vault.
        kind, mode = (stat.S_IFDIR, 0o555) if size is None else (stat.S_IFREG, 0o444 | writers)
        entry.st_mode = pyfuse3.ModeT(kind | (mode if public else mode & self.audience.bits))
        entry.st_nlink = 2 if size is None else 1
        entry.st_uid, entry.st_gid = self.audience.uid, self.audience.gid
        entry.st_size = size or 0
        entry.st_blksize = 4096
        entry.st_blocks = (entry.st_size + 511) // 512
        entry.st_atime_ns = entry.st_mtime_ns = entry.st_ctime_ns = made_ns or time.time_ns()
        return entry
