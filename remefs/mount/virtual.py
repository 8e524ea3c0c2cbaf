"""Inodes for the virtual paths.

A lookup renders nothing. The first getattr or open does, so that the size is true, which tar and mmap need. An
inode holds one text for life, and is shared only once it has it: the kernel applies concurrent answers in any order,
so two sizes for one inode would cut a reader short.
"""

import contextlib
import errno
import itertools
import os
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

import pyfuse3
import trio

from remefs.mount.attributes import Attributes
from remefs.mount.inodes import FIRST_VIRTUAL
from remefs.mount.loop import Loop
from remefs.mount.real import writes
from remefs.mount.writers import writer
from remefs.vault.changes import Author
from remefs.vault.vault import Vault
from remefs.views.forest import Forest
from remefs.views.nodes import Directory, Node, Page

_KEPT, _EVICTED_AT_ONCE = 256, 64
_SENT_AHEAD = 1 << 16
_FRESH_NS = 1_000_000_000
_BUFFER, _LONGEST_LINE = 512, 4096


@dataclass(slots=True, eq=False)
class VirtualInode:
    number: int
    parent: int
    path: str
    node: Node
    lookups: int = 0
    content: bytes | None = None
    changes: int = -1
    made_ns: int = field(default_factory=time.time_ns)
    spent: bool = False
    """It has been read, and the next reader gets a new render."""
    turn: trio.Event | None = None

    @property
    def writable(self) -> bool:
        return isinstance(self.node, Page) and self.node.obey is not None


@dataclass
class CommandStream:
    """A handle that takes commands, a line each."""

    _obey: Callable[[bytes, Author], None]
    _by: Author
    _loop: Loop
    _limiter: trio.CapacityLimiter
    _rest: bytes = b""

    async def write(self, data: bytes) -> None:
        """A last line needs no line end, since `close` can neither wait for it nor report its failure.

        Only a write that fills a buffer is taken to stop in the middle of one.
        """
        lines, rest, self._rest = self._rest + data, b"", b""
        if len(data) % _BUFFER == 0 and b"\0" not in data:
            lines, _, rest = lines.rpartition(b"\n")
            if len(rest) > _LONGEST_LINE:
                raise OSError(errno.EINVAL, "no command is that long")
        await self._run(lines)
        self._rest = rest

    async def close(self) -> None:
        await self._run(self._rest)

    async def _run(self, lines: bytes) -> None:
        if lines:
            async with self._limiter:
                await self._loop.in_thread(self._obey, lines, self._by)


class VirtualFiles:
    def __init__(self, tree: Forest, vault: Vault, attributes: Attributes, loop: Loop) -> None:
        self.tree = tree
        self._vault = vault
        self._attributes = attributes
        self._loop = loop
        self._numbers = itertools.count(FIRST_VIRTUAL)
        self._known: dict[int, VirtualInode] = {}
        self._current: OrderedDict[str, VirtualInode] = OrderedDict()
        self._open: dict[int, bytes] = {}
        self._streams: dict[int, tuple[CommandStream, Page]] = {}
        # Commands wait for each other, so more threads for them would be wasted.
        self._commanding = trio.CapacityLimiter(8)

    def __getitem__(self, number: int) -> VirtualInode:
        try:
            return self._known[number]
        except KeyError:
            raise OSError(errno.ESTALE, "unknown inode") from None

    def lookup(self, parent: int, path: str) -> pyfuse3.EntryAttributes:
        node = self.tree.find(path)
        if node is None:
            raise FileNotFoundError(errno.ENOENT, "no such virtual path")
        inode = self._current.get(path)
        if inode is None or type(inode.node) is not type(node) or not self._is_fresh(inode):
            inode = self._current[path] = VirtualInode(next(self._numbers), parent, path, node)
            self._known[inode.number] = inode
        inode.node, inode.parent = node, parent
        inode.lookups += 1
        self._current.move_to_end(path)
        if len(self._current) > _KEPT:
            self._evict()
        entry = self._entry(inode)
        if parent < FIRST_VIRTUAL:  # Git must not find it in the kernel's cache.
            entry.entry_timeout = 0
        return entry

    def forget(self, number: int, lookups: int) -> None:
        if inode := self._known.get(number):
            inode.lookups -= lookups
            if inode.lookups <= 0:
                del self._known[number]
                if self._current.get(inode.path) is inode:
                    del self._current[inode.path]

    async def getattr(self, number: int, ctx: pyfuse3.RequestContext) -> pyfuse3.EntryAttributes:
        inode = self[number]
        if isinstance(inode.node, Page) and inode.content is None:
            # In a real search/ folder anyone may stat a question, and the size of its reply would tell of the notes.
            if not self._attributes.audience.admits(ctx) and self.tree.quotes_notes(inode.path):
                raise PermissionError(errno.EACCES, "search is not shared")
            await self._render(inode, inode.node)
        entry = self._entry(inode)
        if isinstance(inode.node, Page):
            # cp refuses a file whose number changes between stat and open, so stat shows one that follows the path.
            entry.st_ino = pyfuse3.InodeT(FIRST_VIRTUAL + hash(inode.path) % FIRST_VIRTUAL)
        entry.attr_timeout = 1  # The next lookup replaces it.
        return entry

    async def setattr(
        self, number: int, fields: pyfuse3.SetattrFields, ctx: pyfuse3.RequestContext
    ) -> pyfuse3.EntryAttributes:
        """The truncation that comes before a command is passed over."""
        if not self[number].writable or fields.update_mode or fields.update_uid or fields.update_gid:
            raise PermissionError(errno.EACCES, "a virtual path cannot be changed")
        return await self.getattr(number, ctx)

    async def open(self, number: int, flags: int, ctx: pyfuse3.RequestContext) -> pyfuse3.FileInfo:
        inode = self[number]
        page, by = inode.node, writer(ctx) if writes(flags) else None
        if not isinstance(page, Page) or (by and not page.obey):
            raise PermissionError(errno.EACCES, "a virtual file cannot be written")
        handle = next(self._numbers)
        self._open[handle] = await self._render(inode, page)
        if not (by or inode.spent):
            # This saves the request to read it. Once it has been opened, a read may hold the lock of a page.
            with contextlib.suppress(OSError):
                pyfuse3.notify_store(pyfuse3.InodeT(number), 0, self._open[handle][:_SENT_AHEAD])
        inode.spent = True
        if by and page.obey:
            self._streams[handle] = CommandStream(page.obey, by, self._loop, self._commanding), page
        return pyfuse3.FileInfo(pyfuse3.FileHandleT(handle), keep_cache=by is None, direct_io=by is not None)

    def read(self, handle: int, offset: int, size: int) -> bytes:
        return self._open[handle][offset : offset + size]

    async def write(self, handle: int, data: bytes) -> int:
        stream, page = self._streams[handle]
        try:
            await stream.write(data)
        finally:
            self._open[handle] = page.read()
        return len(data)

    async def release(self, handle: int) -> None:
        del self._open[handle]
        if handle in self._streams:
            await self._streams.pop(handle)[0].close()

    def _is_fresh(self, inode: VirtualInode) -> bool:
        if isinstance(inode.node, Directory):
            return True
        if inode.writable:  # The kernel locks an inode for a whole write, so each caller gets its own.
            return False
        if inode.content is None or inode.spent or time.time_ns() - inode.made_ns > _FRESH_NS:
            return False
        self._vault.watcher.drain()
        return inode.changes == self._vault.changes.count

    async def _render(self, inode: VirtualInode, page: Page) -> bytes:
        while inode.turn is not None:
            await inode.turn.wait()
        if inode.content is None:
            turn = inode.turn = trio.Event()
            inode.changes = self._vault.changes.count
            try:
                inode.content = await self._loop.in_thread(page.read)
                inode.made_ns = time.time_ns()
            finally:
                inode.turn = None
                turn.set()
        return inode.content

    def _entry(self, inode: VirtualInode) -> pyfuse3.EntryAttributes:
        size = None if isinstance(inode.node, Directory) else len(inode.content or b"")
        public = not self.tree.quotes_notes(inode.path)
        return self._attributes.virtual(inode.number, size, inode.made_ns, writable=inode.writable, public=public)

    def _evict(self) -> None:
        """The kernel would keep every question ever asked until memory ran short."""
        for _ in range(_EVICTED_AT_ONCE):
            path, inode = self._current.popitem(last=False)
            if isinstance(inode.node, Directory) and (path.count("/") < 1 or self._has_current_child(inode)):
                self._current[path] = inode
                continue
            name = pyfuse3.FileNameT(os.fsencode(path.rpartition("/")[2]))
            pyfuse3.invalidate_entry_async(pyfuse3.InodeT(inode.parent), name, ignore_enoent=True)

    def _has_current_child(self, folder: VirtualInode) -> bool:
        return any(inode.parent == folder.number for inode in self._current.values())
