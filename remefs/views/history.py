"""`view/history/PATH` and `view/at/TIME/PATH`"""

import contextlib
import errno
import time
from collections.abc import Iterator

from remefs.api.history_view import HistoryView
from remefs.errors import RemefsError
from remefs.journal.contents import ContentMissing
from remefs.journal.versions import Version
from remefs.notes.encoding import one_line
from remefs.notes.moments import parse_moment
from remefs.views.nodes import Directory, Node, Page

_VERSIONS_SHOWN = 100
_LARGEST_PAGE = 256 << 20


def find_history(past: HistoryView, path: str) -> Node | None:
    def render() -> str:
        with _as_os_errors(past):
            return f"# History of {one_line(path)}\n\n{past.log(path, None, _VERSIONS_SHOWN, diffs=True)}"

    if not past.access.lets_through(path):
        return None
    past.catch_up(path)
    with _as_os_errors(past):
        if past.history.is_file(path):
            return Page(render, diff=True)
        return Directory() if past.history.is_folder(path) else None


def find_at(past: HistoryView, parts: list[str]) -> Node | None:
    if not parts:
        return Directory()
    path, history = "/".join(parts[1:]), past.history
    if not past.access.lets_through(path):
        return None
    past.catch_up(path)
    try:
        moment = parse_moment(parts[0], time.time(), end_of_day=True)
    except RemefsError:
        return None

    def names() -> list[str]:
        with _as_os_errors(past):
            inside = [
                name for name, version in history.at(path, moment).items() if version.digest and past.access.shows(name)
            ]
        return sorted({name[len(path) :].lstrip("/").partition("/")[0] for name in inside})

    with _as_os_errors(past):
        if version := history.file_at(path, moment):
            return Page(lambda: _read(past, version))
        return Directory(names) if history.was_folder(path, moment) else None


def _read(past: HistoryView, version: Version) -> bytes:
    if version.size > _LARGEST_PAGE:
        raise OSError(errno.EFBIG, "too large to show; restore it with remefs undo")
    with _as_os_errors(past):
        return past.read(version)


@contextlib.contextmanager
def _as_os_errors(past: HistoryView) -> Iterator[None]:
    try:
        with past.explaining():
            yield
    except RemefsError as error:
        raise OSError(errno.ENODATA if isinstance(error, ContentMissing) else errno.EIO, str(error)) from None
