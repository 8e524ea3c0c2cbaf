"""The real files that the kernel knows of, and the names that it knows them by."""

import errno
import os
import stat
from dataclasses import dataclass, field

from remefs.layout import is_under

ROOT = 1
FIRST_VIRTUAL = 1 << 62
Stamp = tuple[int, int, int]


def stamp(status: os.stat_result) -> Stamp:
    """Changes whenever the file does."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@dataclass(slots=True, eq=False, repr=False)
class Inode:
    number: int
    kind: int
    generation: int = 0
    lookups: int = 0
    names: list[tuple["Inode", str]] = field(default_factory=list)
    children: dict[str, "Inode"] | None = None
    handles: tuple[int, ...] = ()
    cached: Stamp | None = None
    """The file's stamp when the kernel's copy of its data was last known to be right."""
    shown: Stamp | None = None
    """And when the kernel was last told its attributes."""

    top: str = ""
    """The root's path in the vault."""

    def paths(self) -> list[str]:
        """Several if it is hard-linked, none if it was unlinked."""
        inode, below = self, ""
        while len(inode.names) == 1:  # Nearly always, and several times quicker than recursion.
            inode, name = inode.names[0]
            below = f"/{name}{below}"
        if inode.number == ROOT:
            return [inode.top + below if inode.top else below[1:]]
        return [f"{above}/{name}{below}".lstrip("/") for folder, name in inode.names for above in folder.paths()]

    def path(self) -> str:
        if paths := self.paths():
            return paths[-1]
        raise FileNotFoundError(errno.ENOENT, "it was removed")


class Inodes:
    """Numbers follow the source's, so they last across renames and mounts."""

    def __init__(self, root: os.stat_result, top: str = "") -> None:
        """`top` is the folder that is mounted. All paths are the vault's."""
        self._root = root
        self._devices = {root.st_dev: 0}
        self._known = {ROOT: Inode(ROOT, stat.S_IFDIR, top=top)}

    def __getitem__(self, number: int) -> Inode:
        try:
            return self._known[number]
        except KeyError:
            raise OSError(errno.ESTALE, "unknown inode") from None

    def number(self, status: os.stat_result) -> int:
        device = self._devices.setdefault(status.st_dev, len(self._devices))
        if not device and status.st_ino == self._root.st_ino:
            return ROOT
        return max(2, (status.st_ino ^ device << 54) % FIRST_VIRTUAL)

    def find(self, path: str) -> Inode | None:
        top = self._known[ROOT].top
        inode = self._known[ROOT] if is_under(path, top) else None
        for name in filter(None, path[len(top) :].split("/")):
            inode = inode.children.get(name) if inode and inode.children else None
        return inode

    def attach(self, folder: Inode, name: str, status: os.stat_result) -> Inode:
        """Record that `name` in `folder` is this file. The caller counts the lookup."""
        number, kind = self.number(status), stat.S_IFMT(status.st_mode)
        inode = self._known.get(number)
        if inode is None:
            inode = self._known[number] = Inode(number, kind)
        elif (folder, name) in inode.names and inode.kind == kind:
            return inode
        elif number == ROOT or inode in self._ancestors(folder):
            raise OSError(errno.ESTALE, "a folder was moved into one of its own")
        elif kind == stat.S_IFDIR or status.st_nlink == 1 or inode.kind != kind:
            # The source may have given the number to a new file, which the kernel must not take for the old.
            moved_folder = kind == inode.kind == stat.S_IFDIR and inode.names
            if not inode.handles and not moved_folder:
                inode.generation += 1
                inode.kind, inode.cached = kind, None
            self.unname(inode)
        self.name(inode, folder, name)
        return inode

    def name(self, inode: Inode, folder: Inode, name: str) -> None:
        self.detach(folder, name)
        if folder.children is None:
            folder.children = {}
        folder.children[name] = inode
        inode.names.append((folder, name))

    def detach(self, folder: Inode, name: str) -> Inode | None:
        inode = folder.children.pop(name, None) if folder.children else None
        if inode:
            inode.names.remove((folder, name))
        return inode

    def unname(self, inode: Inode) -> None:
        for folder, name in list(inode.names):
            self.detach(folder, name)

    def forget(self, number: int, lookups: int) -> None:
        if number != ROOT and (inode := self._known.get(number)):
            inode.lookups -= lookups
            if inode.lookups <= 0:
                self.unname(inode)
                del self._known[number]

    def _ancestors(self, inode: Inode) -> list[Inode]:
        return [inode, *(above for folder, _ in inode.names for above in self._ancestors(folder))]
