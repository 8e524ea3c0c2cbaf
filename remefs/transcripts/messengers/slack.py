"""One day of one channel, from the export of a Slack workspace."""

import re
from collections.abc import Iterator
from typing import Any

from remefs.patterns import regex
from remefs.transcripts.json_chat import Places
from remefs.transcripts.messages import Record
from remefs.transcripts.messengers.posts import Post
from remefs.transcripts.turns import field, objects

_SAID = (None, "bot_message", "me_message", "thread_broadcast", "file_share", "file_comment")
_MARKUP = regex(r"<([@#!]?)([^<>|]{1,2000})(?:\|([^<>]{0,2000}))?>")
_MENTION = regex(r"<@(\w+)>")


def slack_posts(data: Any, places: Places) -> Iterator[Post]:
    messages = _messages(data)
    names = {str(m.get("user")): name for m in messages if (name := _name(m.get("user_profile")))}
    for message in messages:
        user, is_bot = str(message.get("user") or ""), bool(message.get("bot_id"))
        name = names.get(user) or message.get("username") or _name(message.get("bot_profile")) or user or "Slack"
        speaker = str(name) if message.get("subtype") in _SAID else ""
        text = _plain(message["text"], names)
        yield Post(speaker, str(message["ts"]), text, places.lines(message), "bot" if is_bot else "")


def add_names(data: Any, users: Any) -> bool:
    """Write into the messages the names that only the export's `users.json` has. Returns whether there are any."""
    names = {
        str(user.get("id")): name for user in objects(users) if (name := _name(user.get("profile")) or _name(user))
    }
    messages = _messages(data) if names else []
    for message in messages:
        if not _name(message.get("user_profile")) and (name := names.get(str(message.get("user")), "")):
            message["user_profile"] = {"real_name": name}
        message["text"] = _MENTION.sub(lambda m: f"<@{m[1]}|{names[m[1]]}>" if m[1] in names else m[0], message["text"])
    return bool(messages)


def _messages(data: Any) -> list[Record]:
    """Slack's API gives the same list under `messages`."""
    listed = objects(data) or objects(field(data, "messages"))
    return [m for m in listed if m.get("type") == "message" and "ts" in m and isinstance(m.get("text"), str)]


def _name(profile: Any) -> str:
    names = (field(profile, key) for key in ("real_name", "display_name", "name"))
    return next((name for name in names if isinstance(name, str) and name.strip()), "")


def _plain(text: str, names: dict[str, str]) -> str:
    def shown(match: re.Match[str]) -> str:
        kind, target, label = match.groups()
        if kind == "!":
            return label or f"@{target}"
        if kind:
            return kind + (names.get(target) or label or target)
        return f"{label} ({target})" if label and label not in target else target.removeprefix("mailto:")

    return _MARKUP.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
