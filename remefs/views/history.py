"""`view/history/PATH` and `view/at/TIME/PATH`"""

import errno
import time
from typing import Any

from remefs.errors import NotAllowed, RemefsError
from remefs.journal.contents import ContentMissing
from remefs.notes.moments import parse_moment
from remefs.views.nodes import Call, Directory, Node, Page


def find_history(call: Call, path: str) -> Node | None:
    if (kind := _ask(call, "past_kind", path=path)) == "file":
        return Page(lambda: _ask(call, "history_page", path=path))
    return Directory() if kind else None


def find_at(call: Call, parts: list[str]) -> Node | None:
    if not parts:
        return Directory()
    try:
        moment = parse_moment(parts[0], time.time(), end_of_day=True)
    except RemefsError:
        return None
    place = {"path": "/".join(parts[1:]), "moment": moment}
    if (kind := _ask(call, "past_kind", **place)) == "file":
        return Page(lambda: _ask(call, "past_content", **place))
    return Directory(lambda: _ask(call, "past_names", **place)) if kind else None


def _ask(call: Call, operation: str, **arguments: Any) -> Any:
    try:
        return call(operation, **arguments)
    except RemefsError as error:
        codes = {ContentMissing: errno.ENODATA, NotAllowed: errno.EACCES}
        raise OSError(codes.get(type(error), errno.EIO), str(error)) from None
