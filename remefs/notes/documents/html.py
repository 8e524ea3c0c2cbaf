"""Web pages."""

import re
from collections.abc import Iterator

from remefs.notes.documents.markdown import paragraph
from remefs.notes.encoding import decode

_HTML_BLOCKS = (
    "p div li tr br hr pre blockquote section article dt dd figcaption caption header footer main aside address"
    " summary option label button"
).split()


def read_html(data: bytes) -> Iterator[str]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(decode(data), "html.parser")
    for tag in page(["script", "style", "template", "noscript", "nav", "svg"]):
        tag.extract()
    for tag in page(["td", "th"]):
        tag.append(" ")
    for tag in page([*_HTML_BLOCKS, "title", "h1", "h2", "h3", "h4", "h5", "h6"]):
        tag.insert(0, "\0" + "\1" * (int(tag.name[1]) if re.fullmatch(r"h\d", tag.name) else 0))
        tag.append("\0")
    for block in page.get_text().split("\0"):
        level, text = len(block) - len(block.lstrip("\1")), paragraph(block.lstrip("\1"))
        yield f"{'#' * level} {text}" if level and text else text
