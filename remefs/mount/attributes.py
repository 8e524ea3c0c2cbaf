"""File attributes as the kernel wants them."""

import os
import stat
import time
from dataclasses import dataclass

import pyfuse3

from remefs.mount.options import MountOptions

WATCHED_SECONDS = 300
UNWATCHED_SECONDS = 1


@dataclass(frozen=True, slots=True)
class Audience:
    """Who may read the virtual paths that quote notes. They show every note, whatever its own mode."""

    uid: int
    gid: int
    bits: int
    """The permission bits that may be set. The kernel does the refusing."""

    @classmethod
    def of(cls, root: os.stat_result, options: MountOptions) -> "Audience":
        uid = root.st_uid if options.uid is None else options.uid
        gid = root.st_gid if options.gid is None else options.gid
        if "allow_other" not in options.kernel or (options.share_search and options.search_group is None):
            return cls(uid, gid, 0o777)
        if options.uid is None:  # Root mounts for the source's owner, and anyone else for themselves.
            uid = os.geteuid() or uid
        if options.search_group is None:
            return cls(uid, gid, 0o700)
        return cls(uid, options.search_group, 0o770 if options.search_group == gid else 0o750)

    def admits(self, ctx: pyfuse3.RequestContext) -> bool:
        if self.bits & 0o004 or ctx.uid in (0, self.uid):
            return True
        return bool(self.bits & 0o040) and (ctx.gid == self.gid or self.gid in pyfuse3.get_sup_groups(ctx.pid))


@dataclass(frozen=True)
class Attributes:
    root: os.stat_result
    uid: int | None
    gid: int | None
    """If set, every file is shown as theirs."""
    audience: Audience

    def real(self, number: int, generation: int, status: os.stat_result, watched: bool) -> pyfuse3.EntryAttributes:
        entry = pyfuse3.EntryAttributes()
        entry.st_ino = number
        entry.generation = generation
        entry.entry_timeout = entry.attr_timeout = WATCHED_SECONDS if watched else UNWATCHED_SECONDS
        entry.st_mode = status.st_mode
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
        self, number: int, size: int | None, made_ns: int, *, writable: bool, public: bool
    ) -> pyfuse3.EntryAttributes:
        """A folder if `size` is None. Only a folder's entry may be kept by the kernel."""
        entry = pyfuse3.EntryAttributes()
        entry.st_ino = number
        entry.entry_timeout = entry.attr_timeout = UNWATCHED_SECONDS if size is None else 0
        writers = self.root.st_mode & 0o222 if writable else 0  # Those who may write in the vault.
        kind, mode = (stat.S_IFDIR, 0o555) if size is None else (stat.S_IFREG, 0o444 | writers)
        entry.st_mode = kind | (mode if public else mode & self.audience.bits)
        entry.st_nlink = 2 if size is None else 1
        entry.st_uid, entry.st_gid = self.audience.uid, self.audience.gid
        entry.st_size = size or 0
        entry.st_blksize = 4096
        entry.st_blocks = (entry.st_size + 511) // 512
        entry.st_atime_ns = entry.st_mtime_ns = entry.st_ctime_ns = made_ns or time.time_ns()
        return entry
