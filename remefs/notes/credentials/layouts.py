"""Secrets that stand apart from their name: in a table's column, in a list or in a pair."""

import re
from collections.abc import Iterator

from remefs.notes.credentials.labels import Label, is_given_secret, is_listed_secret, kind_of, label_of
from remefs.notes.credentials.values import Secret, is_stand_in
from remefs.patterns import regex

_STEM = regex(r"pass|pw|secret|token|key")
_CHINESE = frozenset(("密码", "密碼", "口令", "密钥", "令牌"))
_WIDEST = 2000
_CELLS = {mark: regex(rf'(?:^|(?<=[{mark}]))(?: *+"(?:[^"]|"")*+")?(?:\\\||[^{mark}])*+') for mark in "|\t,;"}
_HEADING = regex(r"(?:[^\W\d]|#)[\w ./()#-]{0,40}|")
_RULE = regex(r"[ |:+=-]*--[ |:+=-]*")
_AROUND = " \t\r\ufeff\"'`*"
_STRINGS = r"(?:\s{0,80}+\\?[\"'][^\"'\n]{1,400}+[\"'],?){1,200}+"
_LIST = regex(
    rf"(?:pass(?:word|phrase|code)|secret|token|key)s?\\?[\"']? ?[:=] ?(?:[\[(](?P<strings>{_STRINGS})"
    r"|(?P<items>(?:\r?\n[ \t]{0,40}+- \S{1,400}+(?=\r?\n|\Z)){1,200}+))"
)
_NAME = regex(r"[\w-]{0,60}+", re.ASCII)
_ITEM = regex(r"[\"'](?P<quoted>[^\"'\n]+?)\\?[\"']|- (?P<bare>[^\s\"']+)")
_HEADER = regex(
    r"(?:authorization|cookie)\\?[\"'],\s{0,40}+(?:\\?[\"']value\\?[\"']: ?)?\\?[\"']"
    r"(?:(?:basic|bearer|token|digest|negotiate|ntlm) |(?=[\w.-]{1,80}=))(?P<value>[^\"'\\\n]{4,4096}+)"
)


def by_layout(text: str, lowered: str) -> Iterator[Secret]:
    for header in _HEADER.finditer(lowered):
        if not is_stand_in(text[slice(*header.span("value"))]) and header["value"] != "token":
            yield Secret(*header.span("value"), "token")
    for found in _LIST.finditer(lowered):
        start = found.start("strings" if found["strings"] else "items")
        before = _NAME.match(text[max(found.start() - 60, 0) : found.start()][::-1])
        own = _NAME.match(text, found.start())
        name = (before[0][::-1] if before else "") + (own[0] if own else "")
        for item in _ITEM.finditer(text, start, found.end()):
            if is_listed_secret(name, item[part := item.lastgroup or 0]):
                yield Secret(*item.span(part), kind_of(name))
    if "\n" in text and (_STEM.search(lowered) or not text.isascii()):
        yield from _in_tables(text)


def _in_tables(text: str) -> Iterator[Secret]:
    columns: dict[int, str] = {}
    mark, width, start, previous = "", 0, 0, ""
    for line in text.split("\n"):
        if columns and not _RULE.fullmatch(line.strip()[:_WIDEST]):
            cells = list(_CELLS[mark].finditer(line))
            if len(cells) != width:
                columns = {}
            for n, name in columns.items():
                value = cells[n][0].strip(_AROUND)
                # With a space after each comma it may be a list of arguments, whose words are variables.
                if is_given_secret(name, value, may_be_word=mark != "," or ", " not in line):
                    at = start + cells[n].start() + cells[n][0].index(value)
                    yield Secret(at, at + len(value), kind_of(name))
        if not columns:
            mark, width, columns = _header(line, previous)
        start, previous = start + len(line) + 1, line


def _header(line: str, previous: str) -> tuple[str, int, dict[int, str]]:
    """The delimiter, the number of cells and the columns of secrets, if `line` starts a table."""
    if len(line) < _WIDEST and (_STEM.search(line.lower()) or (not line.isascii() and any(map(line.count, _CHINESE)))):
        for mark, cell in _CELLS.items():
            if line.count(mark) in (0, previous.count(mark)) and not (mark in line and previous.rstrip().endswith(":")):
                continue
            names = [name.strip(_AROUND) for name in cell.findall(line)]
            if all(map(_HEADING.fullmatch, names)) and (mark == "|" or names[-1]):
                names = ["password" if name in _CHINESE else name for name in names]
                return mark, len(names), {n: name for n, name in enumerate(names) if _names_secrets(name)}
    return "", 0, {}


def _names_secrets(heading: str) -> bool:
    return len(heading.split()) <= 3 and label_of(heading) in (Label.PASSWORD, Label.TOKEN)
