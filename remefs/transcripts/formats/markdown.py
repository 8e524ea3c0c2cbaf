"""Chats that are written in Markdown or plain text."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime, time

from remefs.notes.dates import find_date
from remefs.notes.passages import Passage, prose_lines
from remefs.transcripts.formats.base import Format
from remefs.transcripts.messages import MACHINES, Message

_SPEAKER = re.compile(
    r"[->\s*]{0,6}(?:\[[^\]]{1,30}\] ?)?([^\s:：*\[(][^\n:：*\[(]{0,30}?)(?: ?\([^)]{1,30}\))?\**[:：]\**\s*"
)
_ROLE_NAMES = MACHINES | {"user", "human", "you", "me", "system", "用户", "我"}


class MarkdownChat(Format):
    """Turns start with `Name:`, or stand under a heading such as `User`."""

    def parse_text(self, passages: list[Passage], day: datetime | None) -> list[Message]:
        lines = [(p, n, line) for p in passages for n, line in enumerate(p.text.split("\n"), p.start_line)]
        marked = prose_lines([line for *_, line in lines])
        labels = [_SPEAKER.match(line[:100]) if prose else None for _, line, prose in marked]
        counts = Counter(match[1] for match in labels if match)
        roles = {name.lower() for name in (*counts, *map(_title, passages))} & _ROLE_NAMES
        # Where both sides go by their roles, `Note:` and `Example:` are part of what they say.
        by_roles = roles & MACHINES and roles - MACHINES - {"system"}
        names = {
            name
            for name, count in counts.items()
            if name.lower() in _ROLE_NAMES
            or (not by_roles and (count > 1 or len(lines) <= 4) and len(name.split()) < 4)
        }
        messages: list[Message] = []
        more: dict[int, list[tuple[str, int]]] = defaultdict(list)
        speaker, heading = "", ""
        for (passage, number, line), label in zip(lines, labels, strict=True):
            title, said_on = _title(passage), passage.day
            starts = title != heading and title.lower() in _ROLE_NAMES
            heading, speaker = title, title if starts else speaker
            if label and label[1] in names:
                speaker, line, starts = label[1], line[label.end() :], True
                said_on = find_date(label[0]) or said_on
            if starts:
                when = datetime.combine(said_on, time.min) if said_on else day
                name = "user" if speaker.lower() in ("human", "you", "me") else speaker
                messages.append(Message(name, line, when, "", number, number))
            elif messages:
                more[len(messages) - 1].append((line, number))
        for n, added in more.items():
            text = "\n".join([messages[n].text, *(line for line, _ in added)]).strip()
            messages[n] = replace(messages[n], text=text, end_line=added[-1][1])
        return [message for message in messages if message.text and message.speaker.lower() != "system"]


def _title(passage: Passage) -> str:
    return passage.headings[-1].strip(" :：*") if passage.headings else ""
