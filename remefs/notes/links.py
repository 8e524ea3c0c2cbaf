"""Wikilinks, Markdown links and #tags in a line of text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from remefs.patterns import regex

_CODE = regex(r"``[^`]{1,1000}``|`[^`]{1,1000}`")
_WIKI = regex(r"\[\[([^\[\]|#]{0,1000})(?:#([^\[\]|]{0,1000}))?(?:\|[^\[\]]{0,1000})?\]\]")
_MARKDOWN = regex(r"""\]\((?:<([^<>]{1,1000})>|((?:[^\s()]|\([^\s()]{0,200}\)){1,1000}))(?: +"[^"]{0,200}")?\)""")
_DEFINITION = regex(
    r"""\ {0,3}\[(?!\^)[^\[\]]{1,1000}\]:[ \t]*+(?:<([^<>]{1,1000})>|([^\s<]\S{0,1000}+))"""
    r"""(?:[ \t]++(?:"[^"]{0,200}"|'[^']{0,200}'|\([^()]{0,200}\)))?\s*+$"""
)
_FILE = regex(r"\.{0,2}/|[^#]*\.[A-Za-z][A-Za-z0-9]{0,7}(?:#|$)")
_SHOWN = regex(
    # Straight after a name or a bracket it is code, as in rows[[1]] and handlers[name](event).
    r"(?<![A-Za-z0-9_)])!?\[\[(?! )(?=[^\[\]]{0,500}+\]\])(?:[^\[\]|]*[|/])?([^\[\]#|]*?)(?:\.md)?(?:#[^\[\]|]*)?\]\]"
    r"|(?<![A-Za-z0-9_)\]])!?\[([^\[\]]*)\]\((?!\w+:)[^()]*\)"
)
_SCHEME = regex(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_TAG = regex(r"(?<!\S)#([\w/-]{1,100})")


@dataclass(frozen=True, slots=True)
class Link:
    """A link as it stands in a note."""

    target: str
    """The name or path as written; empty for a link inside the same note."""
    anchor: str
    """A heading, `^block` or `L9-L10`; may be empty."""
    line: int
    span: tuple[int, int]
    """Where the target stands in its line."""
    markdown: bool
    """Written as `[text](target)` or `[label]: target`, which is read beside the note first."""


def find_links(line: str, number: int) -> Iterator[Link]:
    line = without_code(line)
    for match in _WIKI.finditer(line):
        # In a table the bar is written `\|`.
        target, anchor = match[1].rstrip("\\"), (match[2] or "").rstrip("\\")
        if target.strip() or anchor:
            span = match.start(1), match.start(1) + len(target)
            yield Link(target.strip(), _place(target, anchor).strip(), number, span, False)
    for match in (*_MARKDOWN.finditer(line), *_definition(line)):
        group = 1 if match[1] else 2
        if not _SCHEME.match(match[group]):
            target, _, anchor = match[group].partition("#")
            start = match.start(group)
            yield Link(unquote(target), unquote(_place(target, anchor)), number, (start, start + len(target)), True)


def as_words(text: str) -> str:
    """With each link to a note replaced by the name that a reader sees."""
    if "[" not in text:
        return text
    prose = without_code(text)
    return _SHOWN.sub(lambda link: link[0] if prose[link.start()] == " " else link[1] or link[2] or "", text)


def find_tags(line: str) -> Iterator[str]:
    return (tag for tag in _TAG.findall(without_code(line)) if not tag.isdigit())


def _place(target: str, anchor: str) -> str:
    """After these, `#` names a style or a view, as in Obsidian's `![[cog.svg#icon]]`, and no place in the text."""
    return "" if anchor and target.rstrip().lower().endswith((".svg", ".base", ".canvas")) else anchor


def _definition(line: str) -> list[re.Match[str]]:
    """The `[label]: target` of reference-style links. It must look like a file, since chats have `[Ana]: thanks`."""
    match = _DEFINITION.match(line)
    return [match] if match and _FILE.match(match[1] or match[2]) else []


def without_code(line: str) -> str:
    return _CODE.sub(lambda match: " " * len(match[0]), line) if "`" in line else line
