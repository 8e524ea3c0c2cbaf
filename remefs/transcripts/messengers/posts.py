"""What the readers of all messengers share: a message as it is written, and who may be taken to have said it."""

from dataclasses import dataclass
from datetime import tzinfo

from remefs.notes.encoding import as_typed, clean
from remefs.patterns import regex
from remefs.transcripts.messages import ROLE_NAMES, Message
from remefs.transcripts.messengers.stamps import read_stamps

_DIRECTION_MARKS = regex("[\0\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True, slots=True)
class Post:
    """A message as an export has it."""

    name: str
    """Empty if nobody said it, as when the messenger tells who has joined."""
    stamp: str
    text: str
    lines: tuple[int, int]
    role: str = ""
    """`bot`, or `user` for the exporting account where it has no name."""


def visible(text: str) -> str:
    return _DIRECTION_MARKS.sub("", as_typed(text))


def as_messages(posts: list[Post], zone: tzinfo | None) -> list[Message]:
    times = read_stamps([post.stamp for post in posts], zone)
    return [
        Message(_speaker(post), text, when, "", *post.lines, role=post.role, odd_time="" if when else post.stamp[:40])
        for post, when in zip(posts, times, strict=True)
        if (text := "\n".join(map(str.rstrip, visible(clean(post.text)).split("\n"))).strip())
    ]


def _speaker(post: Post) -> str:
    """Anyone can call themselves `Me` or `Claude`, which would make them, or whoever they talk to, the user."""
    if post.role == "user":
        return "user"
    name = " ".join(visible(clean(post.name)).lstrip("~ ").split())[:60]
    return f"{name} (contact)" if name.lower() in (*ROLE_NAMES, "the user") else name
