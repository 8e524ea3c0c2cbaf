"""Chats that are written in Markdown or plain text."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime, time

from remefs.notes.dates import find_date
from remefs.notes.passages import Passage, prose_lines
from remefs.patterns import regex
from remefs.transcripts.formats.base import Format
from remefs.transcripts.messages import MACHINES, ROLE_NAMES, Message

_SPEAKER = regex(
    r"[->\s*]{0,6}(?:\[[^\]]{1,30}\] ?)?([^\s:：*\[(][^\n:：*\[(]{0,30}?)(?: ?\([^)]{1,30}\))?\**[:：]\**\s*"
)
_PERSONAL = regex(
    r"[?!](?![\w\[])|[？！¿؟我私僕]|\bI\b|(?i:\b(?:i'm|my|me|we|our|us|hi|hello|hey|thanks|yes|ok|okay|ich|wir|mein\w*|je|j'\w+|nous"
    r"|mon|yo|mi|eu|meu|minha|io|ik|я|мы|мне|меня)\b)"
)
_CAPTIONS = frozenset(
    "note notes tip hint warning caution important example q a question answer problem solution cause symptom"
    " 注意 提示 说明 示例 问 答 问题".split()
)
_CLOCK = regex(r"\d:\d\d")
_FEW_LINES = 4


class MarkdownChat(Format):
    """Turns start with `Name:`, or stand under a heading such as `User`."""

    def parse_text(self, passages: list[Passage], day: datetime | None) -> list[Message]:
        lines = [(p, n, line) for p in passages for n, line in enumerate(p.text.split("\n"), p.start_line)]
        marked = prose_lines([line for *_, line in lines])
        labels = [_SPEAKER.match(line[:100]) if prose else None for _, line, prose in marked]
        counts = Counter(match[1] for match in labels if match)
        roles = {name.lower() for name in (*counts, *map(_title, passages))} & ROLE_NAMES
        # Where both sides go by their roles, `Note:` and `Example:` are part of what they say.
        by_roles = roles & MACHINES and roles - MACHINES - {"system"}
        names = {
            name
            for name, count in counts.items()
            if name.lower() in ROLE_NAMES
            or (not by_roles and (count > 1 or len(lines) <= _FEW_LINES) and len(name.split()) < 4)
        }
        if any(name.lower() in _CAPTIONS - {"a"} for name in names):  # `A` and `B` may be people, but not `Q` and `A`.
            names = {name for name in names if name.lower() not in _CAPTIONS}
        messages: list[Message] = []
        more: dict[int, list[tuple[str, int]]] = defaultdict(list)
        speaker, heading, narrated, in_a_turn = "", "", 0, False
        for (passage, number, line), label in zip(lines, labels, strict=True):
            title, said_on = _title(passage), passage.day
            starts = title != heading and title.lower() in ROLE_NAMES
            in_a_turn &= title == heading
            heading, speaker = title, title if starts else speaker
            if label and label[1] in names:
                speaker, line, starts = label[1], line[label.end() :], True
                said_on = find_date(label[0]) or said_on
            in_a_turn |= starts
            narrated += 0 if in_a_turn else 1
            if starts:
                when = datetime.combine(said_on, time.min) if said_on else day
                name = "user" if speaker.lower() in ("human", "you", "me") else speaker
                messages.append(Message(name, line, when, "", number, number))
            elif messages:
                more[len(messages) - 1].append((line, number))
        for n, added in more.items():
            text = "\n".join([messages[n].text, *(line for line, _ in added)]).strip()
            messages[n] = replace(messages[n], text=text, end_line=added[-1][1])
        messages = [message for message in messages if message.text and message.speaker.lower() != "system"]
        timed = {label[1] for label in labels if label and label[1] in names and _CLOCK.search(label[0])}
        # A log has times too, but its labels are in capitals.
        by_times = sum(not name.isupper() for name in timed) > 1
        return messages if by_roles or _is_talk(messages, narrated, len(lines), by_times=by_times) else []


def _is_talk(messages: list[Message], narrated: int, lines: int, *, by_times: bool) -> bool:
    """A manual, a form and a list of settings repeat their labels too.

    But in a chat most lines are somebody's, and the turns have times, or people speak of themselves or ask each other.
    """
    if narrated > max(1, lines / 3):
        return False
    if by_times or all(message.speaker.lower() in ROLE_NAMES for message in messages):
        return True
    return 5 * sum(bool(_PERSONAL.search(message.text.partition("\n")[0])) for message in messages) >= len(messages)


def _title(passage: Passage) -> str:
    return passage.headings[-1].strip(" :：*") if passage.headings else ""
