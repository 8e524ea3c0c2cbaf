"""The `result.json` of Telegram Desktop, for one chat or for a whole account."""

from collections.abc import Iterator
from typing import Any

from remefs.transcripts.json_chat import Places
from remefs.transcripts.messages import Record
from remefs.transcripts.messengers.posts import Post
from remefs.transcripts.turns import field, objects


def telegram_posts(data: Any, places: Places) -> Iterator[Post]:
    chats = [data, *objects(field(data, "chats", "list")), *objects(field(data, "left_chats", "list"))]
    for message in (message for chat in chats for message in objects(field(chat, "messages"))):
        if message.keys() >= {"type", "date", "text"} and ("from" in message or "from_id" in message):
            stamp = message.get("date_unixtime") or message["date"]  # `date` is in the exporting machine's zone.
            yield Post(_author(message), str(stamp), _text(message.get("text")), places.lines(message))


def _author(message: Record) -> str:
    """A forwarded message is its first writer's. A deleted account has no name."""
    if "forwarded_from" in message:
        return str(message["forwarded_from"] or "Deleted Account")
    return str(message.get("from") or message.get("from_id") or "Deleted Account")


def _text(text: Any) -> str:
    """Text with links or styles is a list of pieces."""
    return "".join(map(_piece, text if isinstance(text, list) else [text]))


def _piece(piece: Any) -> str:
    if not isinstance(piece, dict):
        return piece if isinstance(piece, str) else ""
    words = str(piece.get("text") or "")
    if piece.get("type") == "blockquote":
        return "\n> " + words.replace("\n", "\n> ") + "\n"
    return f"{words} ({piece['href']})" if piece.get("href") else words
