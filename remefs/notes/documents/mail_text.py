"""The body of a mail as paragraphs: what its sender wrote, apart from what they quoted."""

import re
from collections.abc import Iterator
from itertools import groupby

from remefs.notes.documents.html import read_html
from remefs.notes.documents.markdown import paragraph
from remefs.notes.documents.wrapping import unwrapped
from remefs.notes.encoding import as_typed
from remefs.patterns import regex

_QUOTE = regex(r"(?:> ?)*")
_ITEM = regex(r"\s*(?:[-*•]|\d{1,3}[.)])\s|[^\W\d][\w -]{0,24}(?:: |：)")
_WROTE = regex(
    r"(?=.*(?:\d{4}|\d:\d\d|@)).*(?:wrote|schrieb|a écrit|escribió|escreveu|ha scritto|писал|写道|寫道).{0,80}[:：]$"
)
_EARLIER = regex(
    r"^(?:-{2,} ?(?:Original Message|Forwarded message|原始邮件|转发的邮件) ?-{2,}|Begin forwarded message:"
    r"|(?:From|Von|De|发件人|寄件者) ?[:：].*\n+"
    r"(?:Sent|Date|To|Gesendet|Envoyé|Enviado|发送时间|寄件日期|日期) ?[:：])",
    re.MULTILINE | re.IGNORECASE,
)
_SHORT_LINE = 45
"""Bytes. A line that is shorter was ended by its writer, and not by their program."""


def html_as_text(markup: str) -> str:
    """With `>` before each quoted paragraph, as in plain mail."""
    marked = re.sub(r"(?i)<(/?)blockquote\b[^<>]*>", lambda tag: f"<p>{'⟧⟧' if tag[1] else '⟦⟦'}</p>", markup)
    depth, texts = 0, []
    for text in filter(None, read_html(marked.encode(errors="replace"))):
        if text in ("⟦⟦", "⟧⟧"):
            depth = max(0, depth + (1 if text == "⟦⟦" else -1))
        else:
            texts.append("> " * depth + re.sub(r"^#+ |^\\", "", text))
    return "\n\n".join(texts)


def body_paragraphs(body: str, sender: str, seen: set[str]) -> Iterator[str]:
    """`seen` has the paragraphs of the file so far. A quote of one is left out, and any other quote is kept."""
    body = as_typed(body).replace("\r\n", "\n").replace("\0", "")
    earlier = found.start() if (found := _EARLIER.search(body)) else len(body)
    texts = [*_paragraphs(body[:earlier]), *((True, text) for _, text in _paragraphs(body[earlier:]))]
    quotes, heading = [], "# Quoted from earlier mail"
    for quoted, text in texts:
        key = "".join(text.split())
        if len(text) < 190 and _WROTE.match(text):
            heading = f"# {' '.join(text.split())}"
        elif not quoted:
            # With a name before it, a greeting would look like a statement.
            is_greeting = text.isascii() and len(text.split()) < 4 and not text.endswith((".", "!", "?"))
            yield paragraph(f"{sender}: {text}" if sender and not is_greeting else text)
        elif key not in seen:
            quotes += [heading, paragraph(text)]
            heading = ""
        seen.add(key)
    yield from quotes


def _paragraphs(text: str) -> Iterator[tuple[bool, str]]:
    """Each with whether it is quoted."""
    lines = ((mark[0].count(">"), line[mark.end() :]) for line in text.split("\n") if (mark := _QUOTE.match(line)))
    for (depth, filled), block in groupby(lines, lambda line: (line[0], any(map(str.isalnum, line[1])))):
        run: list[str] = []
        for _, line in block if filled else ():
            runs_on = line.lstrip()[:1].islower() or (run and len(run[-1].encode(errors="replace")) >= _SHORT_LINE)
            if run and (_ITEM.match(line) and not line[0].islower() or not runs_on):
                yield bool(depth), unwrapped(run)
                run = []
            run.append(line)
        if run:
            yield bool(depth), unwrapped(run)
