"""Operations on the vault's real files, by inode."""

import contextlib
import errno
import os
import stat
from collections.abc import Callable
from typing import Any

import pyfuse3

from remefs.layout import ABOVE, join, parent
from remefs.mount.attributes import Attributes
from remefs.mount.inodes import Inode, Inodes, stamp
from remefs.mount.loop import Loop
from remefs.mount.writers import writer
from remefs.spaces import is_below
from remefs.vault.folder import ABSENT
from remefs.vault.help_copy import is_help_path
from remefs.vault.vault import Vault

_PASSED_FLAGS = os.O_ACCMODE | os.O_APPEND | os.O_TRUNC | os.O_EXCL | os.O_SYNC | os.O_DSYNC
_NO_REPLACE = 1


def writes(flags: int) -> bool:
    return bool(flags & (os.O_ACCMODE | os.O_TRUNC))


class RealFiles:
    """A file's handle is its descriptor in the source folder."""

    def __init__(self, vault: Vault, attributes: Attributes, loop: Loop, top: str = "") -> None:
        """`top` is the folder of the space that is mounted alone."""
        self.inodes = Inodes(attributes.root, top)
        self._top = top
        self._vault = vault
        self._folder = vault.folder
        self._attributes = attributes
        self._loop = loop
        self._umask = os.umask(0o022)
        os.umask(self._umask)
        self._open: dict[int, Inode] = {}

    def lookup(self, folder: Inode, above: str, name: str, fd: int | None = None) -> pyfuse3.EntryAttributes:
        """`above` is the folder's path, and `fd` its descriptor if the caller has one."""
        path = join(above, name)
        if not self._vault.access.lets_through(path) or (self._top and self._is_anothers(above, name)):
            raise FileNotFoundError(errno.ENOENT, "hidden")
        status = self._folder.stat(path) if fd is None else os.stat(name, dir_fd=fd, follow_symlinks=False)
        inode = self.inodes.attach(folder, name, status)
        inode.lookups += 1
        return self._entry(inode, path, status)

    def getattr(self, inode: Inode) -> pyfuse3.EntryAttributes:
        paths = inode.paths()
        status = os.fstat(inode.handles[0]) if inode.handles else self._stat(inode)
        return self._entry(inode, paths[-1] if paths else "", status)

    def setattr(
        self,
        inode: Inode,
        to: pyfuse3.EntryAttributes,
        fields: pyfuse3.SetattrFields,
        fh: int | None,
        ctx: pyfuse3.RequestContext,
    ) -> None:
        if fields.update_size:
            fd = self.open(inode, os.O_WRONLY, ctx)[0] if fh is None else fh
            try:
                self._vault.truncate(fd, inode.paths(), to.st_size)
            finally:
                inode.cached = None
                if fh is None:
                    self.release(fd)
        if fh is None and inode.names and inode.handles and not self._at_its_name(inode):
            # It was replaced in the source. The kernel tries a call by name again, on the new file.
            self.inodes.unname(inode)
            raise _stale()
        with contextlib.ExitStack() as stack:
            where: dict[str, Any] = {"path": inode.handles[0] if inode.handles else None}
            if not inode.handles:
                self._stat(inode)
                fd, name = stack.enter_context(self._folder.place(inode.path()))
                where = {"path": name, "dir_fd": fd, "follow_symlinks": False}
            if fields.update_uid or fields.update_gid:
                os.chown(
                    uid=to.st_uid if fields.update_uid else -1, gid=to.st_gid if fields.update_gid else -1, **where
                )
            if fields.update_mode:
                os.chmod(mode=stat.S_IMODE(to.st_mode), **where)
            if fields.update_atime or fields.update_mtime:
                now = os.stat(**where)
                accessed = to.st_atime_ns if fields.update_atime else now.st_atime_ns
                os.utime(ns=(accessed, to.st_mtime_ns if fields.update_mtime else now.st_mtime_ns), **where)
        self._vault.touched([] if inode.kind == stat.S_IFDIR else inode.paths(), None)

    def open(self, inode: Inode, flags: int, ctx: pyfuse3.RequestContext) -> tuple[int, bool]:
        """A handle, and whether the kernel's copy of the data is still right."""
        flags = flags & _PASSED_FLAGS & ~os.O_EXCL | os.O_NONBLOCK
        try:
            if not inode.names and inode.handles:
                fd = os.open(f"/proc/self/fd/{inode.handles[0]}", flags)
                status = self._vault.adopt(fd, flags, writer(ctx))
            elif writes(flags):
                fd, status = self._vault.open(inode.path(), flags, writer(ctx))
            else:
                fd = self._folder.open(inode.path(), flags)
                status = os.fstat(fd)
        except ABSENT:
            raise _stale() from None
        if self.inodes.number(status) != inode.number:
            self._vault.close_file(fd)
            raise _stale()
        was, inode.cached = inode.cached, stamp(status)
        if inode.cached not in (was, inode.shown):  # The size that the kernel holds may be stale too.
            pyfuse3.invalidate_inode(pyfuse3.InodeT(inode.number), attr_only=True)
        self._hold(inode, fd)
        return fd, was == inode.cached

    def opendir(self, inode: Inode) -> int:
        try:
            fd = self._folder.open(inode.path(), os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            self._stat(inode)
            raise
        if self.inodes.number(os.fstat(fd)) != inode.number:
            os.close(fd)
            raise _stale()
        return fd

    def create(
        self, folder: Inode, name: str, mode: int, flags: int, ctx: pyfuse3.RequestContext
    ) -> tuple[int, pyfuse3.EntryAttributes]:
        path = self._new_path(folder, name)
        fd, status = self._vault.open(path, flags & _PASSED_FLAGS | os.O_CREAT | os.O_NONBLOCK, writer(ctx), mode)
        try:
            if ctx.uid or ctx.gid or mode & self._umask:
                self._finish(path, mode, ctx)
                status = os.fstat(fd)
            inode = self.inodes.attach(folder, name, status)
        except OSError:
            self._vault.close_file(fd)
            raise
        inode.lookups += 1
        inode.cached = stamp(status)
        self._hold(inode, fd)
        return fd, self._entry(inode, path, status)

    def write(self, fd: int, offset: int, data: bytes) -> int:
        inode = self._open[fd]
        written, before, after = self._vault.write(fd, inode.paths(), offset, data)
        inode.cached = stamp(after) if inode.cached == stamp(before) else None
        return written

    def release(self, fd: int) -> None:
        inode = self._open.pop(fd)
        inode.handles = () if len(inode.handles) == 1 else tuple(other for other in inode.handles if other != fd)
        self._vault.close_file(fd)

    def make(
        self, folder: Inode, name: str, mode: int, ctx: pyfuse3.RequestContext, how: Callable[[int, str], None]
    ) -> pyfuse3.EntryAttributes:
        above = folder.path()
        self._vault.make(self._new_path(folder, name), how, writer(ctx) if stat.S_ISREG(mode) else None)
        self._finish(join(above, name), mode, ctx)
        return self.lookup(folder, above, name)

    def link(self, inode: Inode, folder: Inode, name: str, ctx: pyfuse3.RequestContext) -> pyfuse3.EntryAttributes:
        with self._folder.place(inode.path()) as (old_fd, old_name):

            def how(fd: int, new_name: str) -> None:
                os.link(old_name, new_name, src_dir_fd=old_fd, dst_dir_fd=fd, follow_symlinks=False)

            self._vault.make(self._new_path(folder, name), how, writer(ctx))
        return self.lookup(folder, folder.path(), name)

    def readlink(self, inode: Inode) -> str:
        with self._folder.place(inode.path()) as (fd, name):
            return os.readlink(name, dir_fd=fd)

    async def keep_aside(self, *paths: str) -> None:
        """Keeping a version of a large file or a folder takes a while, so it is done off the mount's thread first."""
        for path in paths:
            if self._vault.version_hook.is_slow_to_keep(path):
                await self._loop.in_thread(self._vault.version_hook.keep_all, path)

    async def unlink(self, folder: Inode, name: str, ctx: pyfuse3.RequestContext) -> None:
        await self.keep_aside(join(folder.path(), name))
        self._vault.unlink(join(folder.path(), name), writer(ctx))
        self.inodes.detach(folder, name)

    def rmdir(self, folder: Inode, name: str) -> None:
        self._vault.rmdir(join(folder.path(), name))
        self.inodes.detach(folder, name)

    async def rename(
        self, old: tuple[Inode, str], new: tuple[Inode, str], flags: int, ctx: pyfuse3.RequestContext
    ) -> None:
        if flags & ~_NO_REPLACE:
            raise OSError(errno.EINVAL, "files cannot be exchanged")
        await self.keep_aside(*(join(folder.path(), name) for folder, name in (old, new)))
        source, target = join(old[0].path(), old[1]), self._new_path(*new)
        if flags and self._folder.find(target):
            raise FileExistsError(errno.EEXIST, "it exists")
        self._vault.rename(source, target, writer(ctx))
        self.inodes.detach(*new)
        if inode := self.inodes.detach(*old):
            self.inodes.name(inode, *new)

    def _is_anothers(self, above: str, name: str) -> bool:
        return bool(self._top) and above == self._top and (is_below(name) or name == ABOVE)

    def _new_path(self, folder: Inode, name: str) -> str:
        if self._is_anothers(above := folder.path(), name):
            raise PermissionError(errno.EPERM, "this name leads to other spaces")
        return join(above, name)

    def _finish(self, path: str, mode: int, ctx: pyfuse3.RequestContext) -> None:
        """Make a new file the caller's, with the mode that their umask left and ours may have cut."""
        self._vault.give(path, ctx.uid, ctx.gid)
        if mode & self._umask:
            with self._folder.place(path) as (fd, name):
                given = stat.S_IMODE(os.stat(name, dir_fd=fd, follow_symlinks=False).st_mode)
                os.chmod(name, given | mode & self._umask, dir_fd=fd, follow_symlinks=False)

    def _at_its_name(self, inode: Inode) -> os.stat_result | None:
        status = self._folder.find(inode.path())
        return status if status and self.inodes.number(status) == inode.number else None

    def _stat(self, inode: Inode) -> os.stat_result:
        if not (status := self._at_its_name(inode)):
            raise _stale()
        return status

    def _hold(self, inode: Inode, fd: int) -> None:
        self._open[fd] = inode
        inode.handles += (fd,)

    def _entry(self, inode: Inode, path: str, status: os.stat_result) -> pyfuse3.EntryAttributes:
        inode.shown = stamp(status)
        watched = self._vault.watcher.covers(path if inode.kind == stat.S_IFDIR else parent(path))
        entry = self._attributes.real(inode.number, inode.generation, status, watched)
        if is_help_path(path):  # Git and other programs may be shown different files by this name.
            entry.entry_timeout = 0
        return entry


def _stale() -> OSError:
    """The name has gone or is another file's now. The kernel answers by looking it up again."""
    return OSError(errno.ESTALE, "changed in the source folder")
