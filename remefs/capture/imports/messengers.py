"""The chats that WhatsApp, Telegram, Slack and WeChat export."""

import io
import json
from pathlib import Path
from typing import Any

from remefs.capture.imports.copies import ImportedFile, Report, masked_chat
from remefs.errors import Unreadable
from remefs.index.reader import MAX_TEXT
from remefs.layout import IMPORTED_CHATS
from remefs.notes.documents.convert import document_kind
from remefs.notes.documents.telegram import is_telegram_page
from remefs.notes.encoding import decode
from remefs.notes.note import MARKDOWN
from remefs.transcripts.chats import parsed
from remefs.transcripts.messengers.reading import read_messenger
from remefs.transcripts.messengers.slack import add_names
from remefs.transcripts.records import unread_time

_ENDINGS = (*MARKDOWN, ".txt", ".text", ".csv", ".tsv", ".json", ".html", ".htm", "")


def in_messenger(file: Path, name: str, report: Report) -> ImportedFile | None:
    """None if it is no such chat."""
    if file.suffix.lower() not in _ENDINGS or file.stat().st_size > MAX_TEXT:
        return None
    try:
        text = decode(data := file.read_bytes())
    except Unreadable:
        return None
    messages = [] if document_kind(name) else read_messenger(text, None)
    if not (is_telegram_page(text) if document_kind(name) else messages):
        return None
    if problem := unread_time(messages):
        report(f"only its dates: {problem}")
    if isinstance(day := parsed(text), list) and add_names(day, _slacks_users(file)):
        data = json.dumps(day, ensure_ascii=False, indent=4).encode(errors="backslashreplace")
    return ImportedFile(f"{IMPORTED_CHATS}/{name}", masked_chat(name, io.BytesIO(data), report))


def _slacks_users(day: Path) -> Any:
    """They are listed beside the channels' folders."""
    try:
        return parsed(decode((day.parent.parent / "users.json").read_bytes()))
    except (OSError, Unreadable):
        return None
