"""Tell the kernel to drop what it holds of files that were changed in the source folder."""

import contextlib
import os
import queue
import stat
import threading
from collections import deque
from collections.abc import Callable

import pyfuse3

from remefs.layout import join, parent
from remefs.mount.inodes import Inode, Inodes, stamp
from remefs.mount.loop import Loop
from remefs.vault.changes import Change
from remefs.vault.vault import Vault


class Invalidator:
    def __init__(self, vault: Vault, inodes: Inodes, may_be_virtual: Callable[[str], bool], loop: Loop) -> None:
        """Only the loop's thread may read `inodes`."""
        self._folder = vault.folder
        self._inodes = inodes
        self._may_be_virtual = may_be_virtual
        self._loop = loop
        self._changes: deque[Change] = deque()
        # Telling the kernel may block until it has had an answer from us, so another thread does it.
        self._orders: queue.SimpleQueue[tuple[int, str | None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._tell_kernel, name="invalidator", daemon=True)
        self._thread.start()
        vault.changes.follow(self._note)

    def close(self) -> None:
        self._orders.put(None)
        self._thread.join(1)

    def _note(self, change: Change) -> None:
        if change.outside:
            self._changes.append(change)
            # Most of what the watcher finds is the mount's own writing, which is not worth holding a request up for.
            self._loop.call_soon(self._review, hurry=bool(change.installed or change.removed or change.by))

    def _review(self) -> None:
        folders = set()
        while self._changes:
            change = self._changes.popleft()
            folder = self._inodes.find(parent(change.path))
            if inode := self._inodes.find(change.path):
                if not self._check(folder, inode, change.path, deep=change.folder):
                    continue
            elif folder and self._may_be_virtual(change.path):  # A virtual path may have stood here.
                self._orders.put((folder.number, change.path.rpartition("/")[2]))
            folders.add(folder)
        for folder in filter(None, folders):
            self._orders.put((folder.number, None))

    def _check(self, folder: Inode | None, inode: Inode, path: str, *, deep: bool) -> bool:
        """Whether it changed. The mount's own writes come back from the watcher too, and are passed over."""
        try:
            status = self._folder.find(path)
        except OSError:
            status = None
        if status is None or self._inodes.number(status) != inode.number:
            if folder:
                self._orders.put((folder.number, path.rpartition("/")[2]))
            self._orders.put((inode.number, None))
        elif inode.kind == stat.S_IFDIR or inode.cached != stamp(status):
            self._orders.put((inode.number, None))
            for name, child in inode.children.items() if deep and inode.children else ():
                self._check(inode, child, join(path, name), deep=True)
        else:
            return False
        return True

    def _tell_kernel(self) -> None:
        while order := self._orders.get():
            number, name = order
            with contextlib.suppress(OSError):  # The kernel has dropped it already.
                if name is None:
                    pyfuse3.invalidate_inode(pyfuse3.InodeT(number))
                else:
                    pyfuse3.invalidate_entry(pyfuse3.InodeT(number), pyfuse3.FileNameT(os.fsencode(name)))
