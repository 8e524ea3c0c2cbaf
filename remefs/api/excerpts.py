"""A hit as a person reads it: its words, without Markdown's signs, ids or links to evidence."""

import contextlib
import posixpath
import re
from typing import Any

from remefs.api.rendering import Block
from remefs.api.request import Request
from remefs.layout import SESSION
from remefs.notes.claims import claims_in, holds_claims, without_comment
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import decode
from remefs.notes.note import is_markdown
from remefs.notes.statements import KINDS
from remefs.patterns import regex
from remefs.vault.folder import ABSENT

_LONGEST = 20_000
_READ_FOR_FENCES = 1 << 20
_BOOKKEEPING = regex(rf" #(?:{'|'.join(KINDS)})(?= .*\^[xm][0-9a-f]{{6}}$)")
_FENCE = regex(r"^[^\S\n]{0,200}+(`{3,}+(?!.*`)|~{3,}+)(.*)", re.MULTILINE)
_FOOTNOTE = regex(r"\[\^[^\]\s]{1,40}\]")
_RULE = regex(r"[|: ]*-[-|: ]*")
_MARKERS = {None: "• ", False: "☐ ", True: "☑ "}


def readable(request: Request, hit: dict[str, Any], query: str) -> dict[str, str]:
    """Masked again, since an escape or emphasis hides a value from the mask."""
    path, text, title = hit["path"], hit["text"], (hit["headings"] or [""])[-1]
    is_chat = bool(hit["time"]) or SESSION in path.split("/")[:-1]
    if is_markdown(path) or document_kind(path) or is_chat:
        words = _Words(path, query)
        text, title = words.of(_fence_above(request, path, hit["start_line"]) + text), words.of(f"# {title}")
    return {"title": request.app.mask(title), "words": request.app.mask(text)}


def _fence_above(request: Request, path: str, line: int) -> str:
    """A hit may start in the middle of code."""
    with contextlib.suppress(*ABSENT, PermissionError):
        if is_markdown(path):
            with request.app.vault.folder.reader(path) as file:
                above = decode(file.read(_READ_FOR_FENCES)).split("\n", line - 1)[: line - 1]
            fence = ""
            for mark, rest in _FENCE.findall("\n".join(above)):
                if not fence or (mark.startswith(fence) and not rest.strip()):
                    fence = "" if fence else mark
            return fence and f"{fence}\n"
    return ""


class _Words:
    def __init__(self, path: str, query: str) -> None:
        self._path, self._asked = path, set(re.findall(r"\w{3,}", query.casefold()))

    def of(self, text: str) -> str:
        from remefs.api.rendering.markdown import markdown  # Slow to import.

        lines = [_BOOKKEEPING.sub("", without_comment(line)) for line in text[:_LONGEST].split("\n")]
        for n, claim in claims_in(lines, 0) if holds_claims(self._path) else ():
            lines[n - 1] = claim.marker + (f"[{claim.box}] " if claim.box else "") + claim.text
        indent = len(lines[0]) - len(lines[0].lstrip()) if re.match(r"\s+(?:[-*+]|\d+[.)]) ", lines[0]) else 0
        lines = [line[:indent].lstrip() + line[indent:] for line in lines]
        if lines[0].startswith("|") and not any(map(_RULE.fullmatch, lines[1:2])):  # Rows from below a table's head.
            columns = min(200, max(line.count("|") for line in lines))
            lines = ["| " * columns + "|", "|-" * columns + "|", *lines]
        footnotes = [f"{mark}:" for mark in set(_FOOTNOTE.findall(text[:_LONGEST]))]  # Defined outside the hit.
        blocks = markdown([*footnotes, "", "***", *lines], 1, document=bool(document_kind(self._path)))
        words = text if blocks is None else "".join(map(self._block, blocks))
        return "\n".join(line.rstrip() for line in words.split("\n") if line.strip()).strip()

    def _block(self, block: Block) -> str:
        children, text = block.get("children", []), str(block.get("text") or "")
        parts = list(map(self._block, children))
        match block["type"]:
            case "comment":
                return f"({text.strip()})" if any(word in text.casefold() for word in self._asked) else ""
            case "link" | "embed":
                return self._link(block, "".join(parts) or text)
            case "bullet_list" | "ordered_list":
                markers = [
                    f"{block['start'] + n}. " if "start" in block else _MARKERS[item.get("done")]
                    for n, item in enumerate(children)
                ]
                return "".join(f"\n{marker}{part.strip()}" for marker, part in zip(markers, parts, strict=True)) + "\n"
            case "tr":
                return " · ".join(filter(None, map(str.strip, parts))) + "\n"
            case "footnote_ref":
                return ""
            case "footnote":
                return f"\n{''.join(parts)}\n"
        ends_line = block["type"] in ("break", "line", "paragraph", "heading", "title") or block.get("tag") == "br"
        return (text + "".join(parts)) + ("\n" if ends_line else "")

    def _link(self, block: Block, label: str) -> str:
        written, anchor = block.get("written", ""), block.get("anchor", "")
        if re.match(r"L\d", anchor) and label in ("", "source"):
            return ""
        name = posixpath.basename(written).removesuffix(".md")
        return label or block.get("url") or " › ".join(filter(None, (name, "" if anchor[:1] == "^" else anchor)))
