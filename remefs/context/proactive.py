"""The latest topics that are worth raising, as a page."""

import contextlib
from collections.abc import Iterator
from datetime import date

from remefs.dream.interests import LIGHT_INTERESTS, interests_path
from remefs.errors import Unreadable, cause
from remefs.layout import DAILY
from remefs.notes.encoding import decode, one_line
from remefs.notes.masks import without_keys
from remefs.notes.statements import link_to
from remefs.notes.topics import Topic, read_topics
from remefs.vault.access import Access
from remefs.vault.folder import ABSENT, Folder

_TITLE, _NOTHING = "# To raise", "Nothing."


def render_proactive(folder: Folder, access: Access, today: date) -> str:
    for day, light in sorted(_days(folder), reverse=True):
        path = interests_path(day, light=light)
        if (day - today).days > 1 or not (light or access.shows(path)):
            continue
        try:
            topics = read_topics(decode(folder.read(path)))
        except ABSENT:
            continue
        except (OSError, Unreadable) as error:
            return f"{_TITLE}\n\n{path} cannot be read: {cause(error)}.\n"
        if access.folders:
            topics = [topic for topic in topics if (topic.paths or not light) and all(map(access.shows, topic.paths))]
        return f"{_TITLE}\n\nAs of {day}.\n\n" + ("\n".join(map(_line, topics)) or _NOTHING) + "\n"
    return f"{_TITLE}\n\n{_NOTHING}\n"


def _days(root: Folder) -> Iterator[tuple[date, bool]]:
    for folder in (DAILY, LIGHT_INTERESTS):
        for entry in root.entries(folder):
            with contextlib.suppress(ValueError):
                yield date.fromisoformat(entry.name.removesuffix(".yaml")), folder == LIGHT_INTERESTS


def _line(topic: Topic) -> str:
    reason = [f"({topic.reason.rstrip('.。')})"] if topic.reason else []
    return one_line(without_keys(" ".join(["-", topic.title, *reason, *map(link_to, topic.paths)])))
