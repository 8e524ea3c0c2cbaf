"""`view/history/PATH` and `view/at/TIME/PATH`"""

import errno
import time

from remefs.errors import RemefsError
from remefs.journal.versions import Version
from remefs.notes.encoding import one_line
from remefs.notes.moments import parse_moment
from remefs.service.past import Past
from remefs.tree.nodes import Directory, Node, Page

_VERSIONS_SHOWN = 100
_LARGEST_PAGE = 256 << 20


def find_history(past: Past, path: str) -> Node | None:
    past.catch_up()
    heads = past.history.journal.heads(path)
    if not any(head.digest for head in heads) and past.history.is_folder(path):
        return Directory()

    def render() -> str:
        return f"# History of {one_line(path)}\n\n{past.log(path, None, _VERSIONS_SHOWN, diffs=True)}"

    return Page(render) if heads else None


def find_at(past: Past, parts: list[str]) -> Node | None:
    if not parts:
        return Directory()
    past.catch_up()
    try:
        moment = parse_moment(parts[0], time.time(), end_of_day=True)
    except RemefsError:
        return None
    path, history = "/".join(parts[1:]), past.history
    if version := history.file_at(path, moment):
        return Page(lambda: _read(past, version))

    def names() -> list[str]:
        inside = (name for name, version in history.at(path, moment).items() if version.digest)
        return sorted({name[len(path) :].lstrip("/").partition("/")[0] for name in inside} - {".remefs"})

    return Directory(names) if history.was_folder(path, moment) else None


def _read(past: Past, version: Version) -> bytes:
    if version.size > _LARGEST_PAGE:
        raise OSError(errno.EFBIG, "too large to show; restore it with remefs undo")
    try:
        return past.read(version)
    except RemefsError as error:
        raise OSError(errno.ENODATA, str(error)) from None
