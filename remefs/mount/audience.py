"""Who may read the virtual paths that quote notes. They show every note, whatever its own mode."""

import os
from dataclasses import dataclass

import pyfuse3

from remefs.mount.options import MountOptions


@dataclass(frozen=True, slots=True)
class Audience:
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


def quotes_notes(path: str) -> bool:
    return path.startswith(("search", "view"))
