"""Jupyter's notebooks: their prose, their code, and what the code printed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from remefs.notes.documents.html import read_html
from remefs.notes.encoding import as_typed, decode
from remefs.notes.passages import prose_lines
from remefs.patterns import regex

_INLINE_DATA = regex(r"data:[\w/+.-]+;base64,[\w+/=]+")
_ONLY_AN_OBJECT = regex(r"<[^<>]*>")


def read_notebook(data: bytes) -> Iterator[str]:
    notebook = json.loads(decode(data))
    for sheet in notebook.get("worksheets") or [notebook]:  # Before version 4, cells were in worksheets.
        for cell in sheet["cells"]:
            source = _joined(cell.get("source") or cell.get("input"))
            if cell["cell_type"] == "markdown":
                yield _closed(_INLINE_DATA.sub("", source))
            elif cell["cell_type"] == "heading":
                yield f"{'#' * cell.get('level', 1)} {source}"
            else:
                yield _fenced(source)
            for output in cell.get("outputs") or ():
                yield from _shown(output)


def _shown(output: dict[str, Any]) -> Iterator[str]:
    forms = output.get("data") or {}
    if "ename" in output:
        yield _fenced(f"{output['ename']}: {output.get('evalue', '')}")
    elif "text/markdown" in forms:
        yield _closed(_INLINE_DATA.sub("", _joined(forms["text/markdown"])))
    elif (text := _joined(output.get("text") or forms.get("text/plain"))) and not _ONLY_AN_OBJECT.fullmatch(text):
        # A progress bar draws its line again and again.
        yield _fenced("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in as_typed(text).split("\n")))
    elif page := _joined(forms.get("text/html")):
        yield from read_html(page.encode(errors="replace"))


def _joined(text: str | list[str] | None) -> str:
    return "".join(text or "").replace("\r\n", "\n").strip("\n")


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}" if text.strip() else ""


def _closed(markdown: str) -> str:
    """A fence that a cell leaves open must not take in the cells after it."""
    *_, (_, _, is_prose) = prose_lines([*markdown.split("\n"), ""])
    return markdown if is_prose else _fenced(markdown)
