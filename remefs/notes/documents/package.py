"""The zipped XML that Office and OpenDocument files are made of."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import cache, cached_property
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from remefs.errors import Unreadable

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


class Package:
    """Finds parts whatever the case, the slashes and the escapes of their names."""

    def __init__(self, data: bytes) -> None:
        if data.startswith(COMPOUND_FILE):
            raise Unreadable("locked with a password, or in an old Office format")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._names = {_key(name): name for name in self._zip.namelist()}

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._names

    def read(self, name: str) -> bytes:
        return self._zip.read(self._names.get(_key(name), name))

    def xml(self, name: str) -> Element:
        """Names lose their namespaces, which differ between Strict and ordinary files. `r:id` stays `r:id`."""
        root = fromstring(self.read(name))
        for element in root.iter():
            element.tag = _local(element.tag)
            element.attrib = {_local(key): value for key, value in element.attrib.items()}
        return root

    def main(self, tag: str) -> "Part":
        for part in Part(self, "").related("officeDocument"):
            if part.root.tag == tag:
                return part
        raise ValueError(f"it holds no {tag}")


class Part:
    """A file in an Office package. Links that lead outside it, or nowhere, are left out."""

    def __init__(self, package: Package, name: str) -> None:
        self.package, self.name = package, name

    @cached_property
    def root(self) -> Element:
        return self.package.xml(self.name)

    def related(self, *kinds: str) -> Iterator["Part"]:
        return (Part(self.package, name) for kind, name in self._links.values() if kind in kinds)

    def linked(self, link: str | None) -> "Part | None":
        return Part(self.package, self._links[link][1]) if link in self._links else None

    @cached_property
    def _links(self) -> dict[str, tuple[str, str]]:
        folder, name = posixpath.split(self.name)
        listing, links = f"{folder}/_rels/{name}.rels", {}
        for link in self.package.xml(listing) if listing in self.package else ():
            target = posixpath.join(folder, link.get("Target", "").replace("\\", "/"))
            if link.get("TargetMode") != "External" and target in self.package:
                links[link.get("Id", "")] = (link.get("Type", "").rpartition("/")[2], target)
        return links


def outermost(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements of these names, whatever they are wrapped in, without second copies."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in ("Fallback", "moveFrom", "del"):
            yield from outermost(child, *tags)


def setting(parent: Element | None, path: str, default: str = "", name: str = "val") -> str:
    found = None if parent is None else parent.find(path)
    return default if found is None else found.get(name, default)


def _key(name: str) -> str:
    return posixpath.normpath(unquote(name).replace("\\", "/")).lstrip("/").lower()


@cache
def _local(name: str) -> str:
    space, _, local = name.rpartition("}")
    return (
        f"r:{local}"
        if space.endswith(("/2006/relationships", "officeDocument/relationships")) and "package" not in space
        else local
    )
