"""A statement as it stands in a card: one list item with its kind, its evidence, and a seal.

The seal is a block id made from the rest of the line, so it shows whether a person has edited it since.
"""

import hashlib
import re

from remefs.notes.links import without_code
from remefs.patterns import regex

KINDS = ("fact", "event", "preference", "implied-preference", "lesson", "open-item")
EXTRACTIVE = "extractive"
INDEX_START, INDEX_END = "<!-- notes:auto -->", "<!-- /notes:auto -->"
_WIKILINK = regex(r"(?<!\\)!?\[\[(?:[^\[\]|]*\||[^\[\]|#]*/)?([^\[\]|]+)\]\]")
_LINK = regex(r"(?<!\\)!?\[([^\[\]]+)\]\((?:<([^<>]+)>|([^()\s]+))\)")
_EMPHASIS = regex(r"(?<![A-Za-z0-9\\*=])(\*{1,3}|==)(?![\s*=])([^*=]+)(?<![\s\\])\1(?![A-Za-z0-9*=])")
_ESCAPE = regex(r"\\([#<~`\[(:!%*_\]])")
_CONTROLS = regex(r"[\x00-\x1f\x7f-\x9f]")
_CODE = regex(r"((?<![\\`])`[^`]{1,1000}`(?!`))")
_ACTS_IN_CODE = regex(r"^`\$?=|%%owner=|<!--|\[\[[^\[\]]*$|\]\(<|::\s*(?:superseded|expired)")
"""A Dataview query, remefs's own marks, or a link that would end outside the code."""
_SEALED = regex(r"(- .*) \^([xm][0-9a-f]{6})\s*")
_EVIDENCE = regex(r" (?:\[\[[^\[\]#|]+#[^\[\]|]+\]\]|\[source\]\(<[^<>]+>\))")
_CITED = regex(r"\[\[([^\[\]#|]+)|\]\(<([^<>#]+)")


def statement_line(text: str, kind: str, links: list[str], *, extractive: bool) -> str:
    line = f"- {'[ ] ' if kind == 'open-item' else ''}{as_plain_text(text)} #{kind} {' '.join(links)}"
    return f"{line} ^{'x' if extractive else 'm'}{_seal(line)}"


def link_to(path: str, anchor: str = "") -> str:
    if set(path + anchor) & set("[]|#\n"):
        target = re.sub(r"[%#<>\[\]\n]", lambda match: f"%{ord(match[0]):02X}", path)
        return f"[source](<{target}{'#' + re.sub(r'[#<>]', ' ', anchor) if anchor else ''}>)"
    return f"[[{path}#{anchor}]]" if anchor else f"[[{path}]]"


def as_plain_text(text: str) -> str:
    """What someone said, or a model wrote, must not become a link, a tag, a field or HTML. Code stays code."""
    text = " ".join(_CONTROLS.sub(" ", text).split())
    parts = _CODE.split(text)
    # A stray backtick would pair with another, and then what was code would be read as markup.
    if any("`" in prose for prose in parts[::2]) or any(map(_ACTS_IN_CODE.search, parts[1::2])):
        return _escaped(text)
    return "".join(part if n % 2 else _escaped(part) for n, part in enumerate(parts))


def without_markup(text: str) -> str:
    """A claim's words as they read. Code keeps its backticks, and a name such as `__init__` its underscores."""

    def plain(prose: str) -> str:
        prose = _LINK.sub(lambda link: f"{link[1]} ({link[2] or link[3]})", _WIKILINK.sub(r"\1", prose))
        return _ESCAPE.sub(r"\1", _EMPHASIS.sub(r"\2", prose))

    parts = [text] if "\\`" in text else _CODE.split(text)
    return "".join(part if n % 2 else plain(part) for n, part in enumerate(parts))


def _escaped(text: str) -> str:
    """With backslashes, so that Markdown shows every character as it was."""
    text = re.sub(r"(?<!\S)#(?=[\w/-])|<(?=[A-Za-z/])|~(?=~)|`", lambda match: "\\" + match[0], text)
    return re.sub(
        r"\[(?=\[)|\](?=\()|:(?=:(?![\w\]])|:superseded|:expired)|<(?=!)|%(?=%)", lambda match: match[0] + "\\", text
    )


def intact_seal(line: str) -> str | None:
    """The block id of a statement that is as capture wrote it."""
    match = _SEALED.fullmatch(line) if " ^" in line else None
    return match[2] if match and match[2][1:] == _seal(match[1]) else None


def is_echo(text: str) -> bool:
    """Whether it only repeats, unedited, words that its evidence has."""
    return (intact_seal(text) or "").startswith("x")


def cited_paths(text: str) -> set[str]:
    return {wiki or markdown for wiki, markdown in _CITED.findall(_prose(text))}


def evidence_links(text: str) -> list[str]:
    return [link.lstrip() for link in _EVIDENCE.findall(_prose(text))]


def _prose(text: str) -> str:
    return "\n".join(map(without_code, text.split("\n"))) if "`" in text else text


def _seal(line: str) -> str:
    # Links to evidence are left out, since `remefs mv` rewrites them.
    return hashlib.sha256(_EVIDENCE.sub("", line).encode(errors="replace")).hexdigest()[:6]
