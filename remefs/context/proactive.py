"""The latest topics that are worth raising, as a page."""

import contextlib
from collections.abc import Iterator
from datetime import date

from remefs.errors import Unreadable, cause
from remefs.layout import LAYOUTS, is_private
from remefs.notes.encoding import decode, one_line
from remefs.notes.masks import without_keys
from remefs.notes.statements import link_to
from remefs.notes.topics import Topic, read_topics
from remefs.vault.access import Access
from remefs.vault.folder import ABSENT, Folder

_TITLE, _NOTHING = "# To raise", "Nothing."


def render_proactive(folder: Folder, access: Access, today: date) -> str:
    for day, path in sorted(_files(folder), key=lambda file: (file[0], is_private(file[1])), reverse=True):
        # No caller is shown remefs's own state, so there each topic must name notes that the caller may see.
        private = is_private(path)
        if (day - today).days > 1 or not (private or access.shows(path)):
            continue
        try:
            topics = read_topics(decode(folder.read(path)))
        except ABSENT:
            continue
        except (OSError, Unreadable) as error:
            return f"{_TITLE}\n\n{path} cannot be read: {cause(error)}.\n"
        if access.folders:
            topics = [t for t in topics if (t.paths or not private) and all(map(access.shows, t.paths))]
        return f"{_TITLE}\n\nAs of {day}.\n\n" + ("\n".join(map(_line, topics)) or _NOTHING) + "\n"
    return f"{_TITLE}\n\n{_NOTHING}\n"


def _files(root: Folder) -> Iterator[tuple[date, str]]:
    """Of every layout, since a vault may have changed its own."""
    for layout in LAYOUTS.values():
        for entry in root.entries(layout.interests_folder):
            with contextlib.suppress(ValueError):
                day = date.fromisoformat(entry.name.removesuffix(".yaml"))
                yield day, layout.interests(day)


def _line(topic: Topic) -> str:
    reason = [f"({topic.reason.rstrip('.。')})"] if topic.reason else []
    return one_line(without_keys(" ".join(["-", topic.title, *reason, *map(link_to, topic.paths)])))
