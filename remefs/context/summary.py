"""A summary in a chat's own words, and its open to-dos, kept up message by message. No model is asked."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from remefs.context.prompts import FENCED_CODE
from remefs.context.sizes import Measure, brief, plain_size
from remefs.nlp.text import content_terms, sentences
from remefs.patterns import regex
from remefs.transcripts.chats import Chat, calls_of, text_of
from remefs.transcripts.injected import without_injected

_DONE, _IN_HAND, _FILES, _NEXT, _CONSTRAINTS, _DECISIONS = _SECTIONS = (
    "Done",
    "In hand",
    "Files",
    "Next",
    "Constraints",
    "Decisions",
)
_DEEDS = (
    "added|fixed|wrote|written|created|updated|removed|deleted|renamed|moved|merged|ran|built|sent|booked|changed"
    "|implemented|refactored|installed|deployed|finished|completed|replaced|migrated|committed|pushed|made"
)
_CUES = {
    section: regex(pattern, re.IGNORECASE)
    for section, pattern in {
        _DECISIONS: r"\b(?:decided?|decision|agreed|chose|settled on|(?:we'll|we will|let's) (?:use|go with|keep))\b"
        r"|\bgoing with\b|决定|商定|就用|选定|采用|选择了",
        _CONSTRAINTS: r"\b(?:must|mustn't|never|always|at most|no more than|only use|from now on|make sure|allergic"
        r"|deadline)\b|(?:^|[,;:] |please |but |and )(?:do not|don't|avoid)\b(?! (?:worry|know))"
        r"|必须|不要|不能|不得|禁止|务必|一定要|只能|最多|不许|过敏|截止",
        _NEXT: r"^(?:next|then|after that|afterwards|later)\b|\b(?:next step|still (?:need|have) to|remains? to|to-?do"
        r"|remind me|(?:I|we)(?:'ll| will| need to| plan to))\b|下一步|接下来|待办|还[要得需]|稍后|打算",
        _DONE: rf"^(?:{_DEEDS})\b|\b(?:I|we)(?:'ve| have)? (?:\w+ )?(?:{_DEEDS})\b"
        r"|\b(?:now pass(?:es)?|(?:is|are) done)\b|已经?[^，。]{2}|完成了|[修改写做]好了|修复了",
    }.items()
}
_FILE = regex(
    r"(?<![\w/.:@-])(?:[\w.~-]{0,60}/){0,12}[\w-]{1,60}\.(?:py|[jt]sx?|md|txt|jsonl?|toml|ya?ml|rs|go|java|[ch]|cpp|rb"
    r"|sh|sql|html|css|csv|pdf|docx|xlsx|ini|cfg)\b",
    re.ASCII,
)
_PATH_KEYS = ("path", "file", "file_path", "filePath", "filename", "notebook_path")
_KEPT = {_DONE: 40, _IN_HAND: 2, _FILES: 40, _NEXT: 5, _CONSTRAINTS: 60, _DECISIONS: 60}
_READ, _LONGEST = 8000, 220
_BOX = regex(r"^[ \t]{0,16}(?:[-*+]|\d{1,3}[.)]) \[([ xX-])\] +(\S.*)", re.MULTILINE)
_PLANS = {"todowrite": "todos", "todo_write": "todos", "write_todos": "todos", "update_plan": "plan"}
_MOST_TO_DOS, _LONGEST_TO_DO = 100, 200


class Summary:
    """What is kept of the turns that no longer fit in a window."""

    def __init__(self, path: str = "") -> None:
        """Entries cite their lines if there is a `path`."""
        self._path = path
        self._entries: dict[str, dict[str, int]] = {section: {} for section in _SECTIONS}
        self._first = self.last_line = 0

    def take(self, line: int, chat: Chat) -> None:
        self._first, self.last_line = min(self._first or line, line), max(self.last_line, line)
        if chat["role"] == "tool":
            return
        text, by_machine = without_injected(text_of(chat)), chat["role"] == "assistant"
        text = text if len(text) <= _READ else f"{text[: _READ // 2]}\n{text[-_READ // 2 :]}"
        files = _FILE.findall(text)
        for call in calls_of(chat):
            given = call.arguments if isinstance(call.arguments, dict) else {}
            named = [value for key in _PATH_KEYS if isinstance(value := given.get(key), str)]
            files += named or _FILE.findall(str(call.arguments)[:500].replace("\\n", " "))
        for file in files:
            self._note(_FILES, file, line)
        plain = []
        for sentence in sentences(text):
            if sentence.startswith(("[ ] ", "[… clipped")):
                continue
            if sentence.startswith(("[x] ", "[X] ")):
                self._note(_DONE, sentence[4:], line)
            elif section := _section(sentence, by_machine):
                self._note(section, sentence, line)
            else:
                plain.append(sentence)
        if chat["role"] == "user" and len(content_terms(asked := brief(" ".join(plain), _LONGEST))) > 1:
            self._note(_IN_HAND, asked, line)

    def text(self, room: int, size: Measure, to_do: tuple[str, ...] = ()) -> str:
        """The sections take turns at the room, so that a long one starves no other."""
        head = f"All of it is in {self._path}#L{self._first}-L{self.last_line}.\n" if self._path and self._first else ""
        head = head if size(head) <= room else ""
        room -= size(head)
        ranked = {section: self._ranked(section) for section in _SECTIONS}
        ranked[_NEXT] = [(item, 0) for item in to_do] + ranked[_NEXT]
        chosen: dict[str, list[tuple[int, str]]] = {section: [] for section in _SECTIONS}
        order = (_CONSTRAINTS, _IN_HAND, _DECISIONS, _NEXT, _DONE, _FILES)
        for row in zip_longest(*(ranked[section] for section in order)):
            for section, (words, line) in ((s, entry) for s, entry in zip(order, row, strict=True) if entry):
                entry = f"- {words}{f' (L{line})' if head and line and section != _FILES else ''}\n"
                if (needed := size(entry) + (0 if chosen[section] else size(f"# {section}\n"))) <= room:
                    chosen[section].append((line, entry))
                    room -= needed
        return head + "".join(
            f"# {section}\n" + "".join(entry for _, entry in sorted(entries, key=lambda entry: entry[0]))
            for section, entries in chosen.items()
            if entries
        )

    def _note(self, section: str, words: str, line: int) -> None:
        entries = self._entries[section]
        entries.pop(words := brief(words, _LONGEST), None)
        entries[words] = line
        if len(entries) > _KEPT[section]:
            del entries[self._ranked(section)[-1][0]]

    def _ranked(self, section: str) -> list[tuple[str, int]]:
        """The latest first. The rules that were laid down at the start count as much, so those alternate."""
        latest = list(self._entries[section].items())[::-1]
        if section not in (_CONSTRAINTS, _DECISIONS):
            return latest
        return [entry for pair in zip(latest, latest[::-1], strict=True) for entry in pair][: len(latest)]


class ToDos:
    """The open items of a conversation's checklists and plans."""

    def __init__(self) -> None:
        self._boxes: dict[str, str] = {}
        self._plan: list[str] = []

    def take(self, chat: Chat) -> None:
        if chat["role"] not in ("user", "assistant"):
            return
        for mark, words in _BOX.findall(FENCED_CODE.sub("", without_injected(text_of(chat)))):
            item = brief(words, _LONGEST_TO_DO)
            self._boxes.pop(key := item.casefold().strip(".。~ "), None)
            if mark == " ":
                self._boxes[key] = item
        self._boxes = dict(list(self._boxes.items())[-_MOST_TO_DOS:])
        for call in calls_of(chat):
            key = _PLANS.get(call.name.lower(), "")
            if key and isinstance(call.arguments, dict) and isinstance(plan := call.arguments.get(key), list):
                self._plan = [
                    brief(str(item.get("content", item.get("step", ""))), _LONGEST_TO_DO)
                    + (" (in hand)" if item.get("status") == "in_progress" else "")
                    for item in plan[:_MOST_TO_DOS]
                    if isinstance(item, dict) and item.get("status") not in ("completed", "cancelled")
                ]

    def open(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self._plan, *self._boxes.values()])))


def summarize(chats: Iterable[tuple[int, Chat]], path: str, room: int) -> str:
    """Of a whole chat, given with its line numbers. The open to-dos are what comes next."""
    summary, to_dos = Summary(path), ToDos()
    for line, chat in chats:
        summary.take(line, chat)
        to_dos.take(chat)
    return summary.text(room, plain_size, tuple(to_dos.open()))


def _section(sentence: str, by_machine: bool) -> str | None:
    if sentence.endswith(("?", "？")):
        return None
    found = (name for name, cue in _CUES.items() if not (by_machine and name == _CONSTRAINTS) and cue.search(sentence))
    section = next(found, None)
    return section if section and len(content_terms(sentence)) > 1 else None
