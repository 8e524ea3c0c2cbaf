"""The FUSE handlers. Each one translates a request and hands it to the real or the virtual files."""

import errno
import functools
import logging
import os
import stat
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, TypeVar

import pyfuse3
from pyfuse3 import EntryAttributes, FileHandleT, FileInfo, FileNameT, FlagT, InodeT, ModeT, RequestContext

from remefs.experience.experience import Experience
from remefs.layout import DERIVED, join, parent
from remefs.mount.inodes import FIRST_VIRTUAL, Inode
from remefs.mount.loop import Loop
from remefs.mount.real import RealFiles, writes
from remefs.mount.virtual import VirtualFiles
from remefs.mount.writers import is_git
from remefs.vault.folder import ABSENT
from remefs.vault.help_copy import HELP, is_help_copy
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault

log = logging.getLogger(__name__)
P = ParamSpec("P")
R = TypeVar("R")
Handler = Callable[Concatenate["Operations", P], Coroutine[Any, Any, R]]
_STATFS = ("f_bsize", "f_frsize", "f_blocks", "f_bfree", "f_bavail", "f_files", "f_ffree", "f_favail", "f_namemax")


def handler(method: Handler[P, R]) -> Handler[P, R]:
    """Turn every exception into an errno, since one that left a handler would end the mount."""
    is_use = method.__name__ != "statfs"  # A monitor's `df` must not keep an idle mount polling its remote.

    @functools.wraps(method)
    async def guarded(self: "Operations", /, *args: P.args, **kwargs: P.kwargs) -> R:
        if is_use:
            self.throttle.touch()
        try:
            return await method(self, *args, **kwargs)
        except OSError as error:
            raise pyfuse3.FUSEError(error.errno or errno.EIO) from None
        except Exception:
            log.exception("%s failed", method.__name__)
            raise pyfuse3.FUSEError(errno.EIO) from None

    return guarded


@dataclass
class _Listing:
    inode: int
    fd: int | None
    for_git: bool
    names: list[str] = field(default_factory=list)


class Operations(pyfuse3.Operations):
    # flush and the xattr calls are left to answer ENOSYS, after which the kernel stops sending them.
    supports_dot_lookup = False
    enable_writeback_cache = False

    def __init__(
        self,
        vault: Vault,
        real: RealFiles,
        virtual: VirtualFiles,
        loop: Loop,
        throttle: Throttle,
        experience: Experience,
    ) -> None:
        super().__init__()
        self._experience = experience
        self.throttle = throttle
        self._vault = vault
        self._real = real
        self._virtual = virtual
        self._loop = loop
        self._may_be_virtual = virtual.tree.may_be_virtual
        self._listings: dict[int, _Listing] = {}
        self._next_listing = 0

    @handler
    async def lookup(self, parent_inode: InodeT, name: FileNameT, ctx: RequestContext) -> EntryAttributes:
        above, text = self._path(parent_inode), os.fsdecode(name)
        for_git = parent_inode < FIRST_VIRTUAL and self._may_be_virtual(join(above, text)) and is_git(ctx)
        return self._lookup(parent_inode, above, text, for_git)

    async def forget(self, inode_list: Sequence[tuple[InodeT, int]]) -> None:
        for inode, lookups in inode_list:
            self._forget(inode, lookups)

    @handler
    async def getattr(self, inode: InodeT, ctx: RequestContext) -> EntryAttributes:
        if inode >= FIRST_VIRTUAL:
            return await self._virtual.getattr(inode, ctx)
        return self._real.getattr(self._real.inodes[inode])

    @handler
    async def setattr(
        self,
        inode: InodeT,
        attr: EntryAttributes,
        fields: pyfuse3.SetattrFields,
        fh: FileHandleT | None,
        ctx: RequestContext,
    ) -> EntryAttributes:
        if inode >= FIRST_VIRTUAL:
            return await self._virtual.setattr(inode, fields, ctx)
        self._real.setattr(self._inode(inode), attr, fields, fh, ctx)
        return self._real.getattr(self._inode(inode))

    @handler
    async def open(self, inode: InodeT, flags: FlagT, ctx: RequestContext) -> FileInfo:
        if inode >= FIRST_VIRTUAL:
            return await self._virtual.open(inode, flags, ctx)
        file, writing = self._real.inodes[inode], writes(flags)
        if writing and not flags & os.O_APPEND:
            await self._real.keep_aside(*file.paths())
        fd, unchanged = self._real.open(file, flags, ctx)
        if not writing and self._experience.watching and (paths := file.paths()):
            self._experience.opened(paths[-1], ctx.pid)
        return FileInfo(fd, keep_cache=unchanged)

    @handler
    async def create(
        self, parent_inode: InodeT, name: FileNameT, mode: ModeT, flags: FlagT, ctx: RequestContext
    ) -> tuple[FileInfo, EntryAttributes]:
        fd, entry = self._real.create(self._inode(parent_inode), os.fsdecode(name), mode, flags, ctx)
        return FileInfo(FileHandleT(fd), keep_cache=False), entry

    @handler
    async def read(self, fh: FileHandleT, off: int, size: int) -> bytes:
        return self._virtual.read(fh, off, size) if fh >= FIRST_VIRTUAL else os.pread(fh, size, off)

    @handler
    async def write(self, fh: FileHandleT, off: int, buf: bytes) -> int:
        return await self._virtual.write(fh, buf) if fh >= FIRST_VIRTUAL else self._real.write(fh, off, buf)

    @handler
    async def release(self, fh: FileHandleT) -> None:
        if fh >= FIRST_VIRTUAL:
            await self._virtual.release(fh)
        else:
            self._real.release(fh)

    @handler
    async def fsync(self, fh: FileHandleT, datasync: bool) -> None:
        if fh < FIRST_VIRTUAL:
            await self._loop.in_thread(os.fdatasync if datasync else os.fsync, fh)

    @handler
    async def mkdir(self, parent_inode: InodeT, name: FileNameT, mode: ModeT, ctx: RequestContext) -> EntryAttributes:
        return self._make(parent_inode, name, mode, ctx, lambda fd, new: os.mkdir(new, mode, dir_fd=fd))

    @handler
    async def mknod(
        self, parent_inode: InodeT, name: FileNameT, mode: ModeT, rdev: int, ctx: RequestContext
    ) -> EntryAttributes:
        return self._make(parent_inode, name, mode, ctx, lambda fd, new: os.mknod(new, mode, rdev, dir_fd=fd))

    @handler
    async def symlink(
        self, parent_inode: InodeT, name: FileNameT, target: FileNameT, ctx: RequestContext
    ) -> EntryAttributes:
        return self._make(parent_inode, name, 0, ctx, lambda fd, new: os.symlink(target, new, dir_fd=fd))

    @handler
    async def link(
        self, inode: InodeT, new_parent_inode: InodeT, new_name: FileNameT, ctx: RequestContext
    ) -> EntryAttributes:
        return self._real.link(self._inode(inode), self._inode(new_parent_inode), os.fsdecode(new_name), ctx)

    @handler
    async def readlink(self, inode: InodeT, ctx: RequestContext) -> FileNameT:
        return FileNameT(os.fsencode(self._real.readlink(self._inode(inode))))

    @handler
    async def unlink(self, parent_inode: InodeT, name: FileNameT, ctx: RequestContext) -> None:
        await self._real.unlink(*self._existing(parent_inode, name), ctx)

    @handler
    async def rmdir(self, parent_inode: InodeT, name: FileNameT, ctx: RequestContext) -> None:
        folder, text = self._existing(parent_inode, name)
        if not (self._holds_only_the_index(join(folder.path(), text)) and is_git(ctx)):
            self._real.rmdir(folder, text)

    @handler
    async def rename(
        self,
        parent_inode_old: InodeT,
        name_old: FileNameT,
        parent_inode_new: InodeT,
        name_new: FileNameT,
        flags: FlagT,
        ctx: RequestContext,
    ) -> None:
        old = self._existing(parent_inode_old, name_old)
        await self._real.rename(old, (self._inode(parent_inode_new), os.fsdecode(name_new)), flags, ctx)

    @handler
    async def opendir(self, inode: InodeT, ctx: RequestContext) -> FileHandleT:
        if self._experience.watching:
            self._experience.opened("", ctx.pid)
        fd = None if inode >= FIRST_VIRTUAL else self._real.opendir(self._real.inodes[inode])
        self._next_listing += 1
        self._listings[self._next_listing] = _Listing(
            inode, fd, self._may_be_virtual(self._path(inode)) and is_git(ctx)
        )
        return FileHandleT(self._next_listing)

    @handler
    async def readdir(self, fh: FileHandleT, start_id: int, token: pyfuse3.ReaddirToken) -> None:
        listing = self._listings[fh]
        above = self._path(listing.inode)
        if start_id == 0:  # A snapshot, so that each name comes once however the folder changes.
            listing.names = [".", "..", *self._names(listing, above)]
        for position in range(start_id, len(listing.names)):
            name = listing.names[position]
            try:
                if position < 2:
                    entry = _dot(listing.inode)
                else:
                    entry = self._lookup(listing.inode, above, name, listing.for_git, listing.fd)
            except ABSENT:
                continue
            if not pyfuse3.readdir_reply(token, os.fsencode(name), entry, position + 1):
                if position >= 2 and entry.st_ino < FIRST_VIRTUAL:
                    self._real.inodes[entry.st_ino].shown = None  # The kernel was not told after all.
                self._forget(entry.st_ino, int(position >= 2))
                return

    @handler
    async def releasedir(self, fh: FileHandleT) -> None:
        if (fd := self._listings.pop(fh).fd) is not None:
            os.close(fd)

    @handler
    async def fsyncdir(self, fh: FileHandleT, datasync: bool) -> None:
        if (fd := self._listings[fh].fd) is not None:
            await self._loop.in_thread(os.fsync, fd)

    @handler
    async def statfs(self, ctx: RequestContext) -> pyfuse3.StatvfsData:
        source, result = os.statvfs(self._vault.folder.root), pyfuse3.StatvfsData()
        for name in _STATFS:
            setattr(result, name, getattr(source, name))
        return result

    def _path(self, inode: int) -> str:
        return self._virtual[inode].path if inode >= FIRST_VIRTUAL else self._real.inodes[inode].path()

    def _names(self, listing: _Listing, above: str) -> list[str]:
        real = [] if listing.fd is None else os.listdir(listing.fd)
        if listing.for_git:
            return [name for name in real if not self._holds_only_the_index(join(above, name))]
        virtual = self._virtual.tree.listed(above) if self._may_be_virtual(above) else ()
        return [*real, *(name for name in virtual if name not in real)]

    def _holds_only_the_index(self, path: str) -> bool:
        """Git would take it for empty and fail to remove it, so for Git it is gone already."""
        if path != parent(DERIVED):
            return False
        return [join(path, entry.name) for entry in self._vault.folder.entries(path)] == [DERIVED]

    def _lookup(self, folder: int, above: str, name: str, for_git: bool, fd: int | None = None) -> EntryAttributes:
        """Git is shown only real files, since it would commit, stash and try to remove the others."""
        path = join(above, name)
        if folder < FIRST_VIRTUAL and (for_git or name != HELP or not is_help_copy(self._vault.folder, path)):
            try:
                return self._real.lookup(self._real.inodes[folder], above, name, fd)
            except OSError as error:
                if error.errno not in (errno.ENOENT, errno.ENAMETOOLONG) or not self._may_be_virtual(path):
                    raise
        if for_git:
            raise FileNotFoundError(errno.ENOENT, "only a virtual path")
        return self._virtual.lookup(folder, path)

    def _forget(self, inode: int, lookups: int) -> None:
        if lookups:
            (self._virtual if inode >= FIRST_VIRTUAL else self._real.inodes).forget(inode, lookups)

    def _inode(self, inode: int) -> Inode:
        if inode >= FIRST_VIRTUAL:
            raise PermissionError(errno.EACCES, "a virtual path cannot be changed")
        return self._real.inodes[inode]

    def _existing(self, folder: int, name: FileNameT) -> tuple[Inode, str]:
        inode, text = self._inode(folder), os.fsdecode(name)
        path = join(inode.path(), text)
        if self._may_be_virtual(path) and not self._vault.folder.find(path) and self._virtual.tree.find(path):
            raise PermissionError(errno.EACCES, "a virtual path cannot be changed")
        return inode, text

    def _make(
        self, folder: int, name: FileNameT, mode: int, ctx: RequestContext, how: Callable[[int, str], None]
    ) -> EntryAttributes:
        return self._real.make(self._inode(folder), os.fsdecode(name), mode, ctx, how)


def _dot(inode: int) -> EntryAttributes:
    """The kernel takes only the number and the type from `.` and `..`, and counts no lookup."""
    entry = EntryAttributes()
    entry.st_ino, entry.st_mode = InodeT(inode), ModeT(stat.S_IFDIR)
    return entry
