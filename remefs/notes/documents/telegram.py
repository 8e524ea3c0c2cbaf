"""The pages that Telegram Desktop exports, as lines of `[time] Name: text`."""

import re
from collections.abc import Iterator
from typing import Any

from remefs.notes.documents.markdown import paragraph
from remefs.patterns import regex

_SIGNS = (regex(r"""class=["']message default clearfix"""), regex(r"""class=["']pull_right date details"""))


def is_telegram_page(html: str) -> bool:
    return all(sign.search(html) for sign in _SIGNS)


def read_telegram_page(page: Any) -> Iterator[str]:
    """`page` is BeautifulSoup's. A message with no name is from whoever wrote the one above."""
    sender = first_writer = "Deleted Account"
    for message in page.find_all("div", class_="message"):
        if not (body := _child(message, "body")) or not (date := _child(body, "date")):
            continue
        name = sender = _name(body) or sender
        if forwarded := _child(body, "forwarded"):
            name = first_writer = _name(forwarded) or first_writer
        if text := _child(forwarded or body, "text"):
            yield f"[{paragraph(date.get('title', ''))}] {name}: {_lines(text)}"


def _child(tag: Any, kind: str) -> Any:
    return tag.find("div", class_=kind, recursive=False)


def _name(body: Any) -> str:
    """Less the date of a forwarded message, and the bot that it went through."""
    tag = _child(body, "from_name")
    name = paragraph("".join(tag.find_all(string=True, recursive=False))) if tag else ""
    return re.sub("[:：]", " ", name.partition(" via @")[0])


def _lines(text: Any) -> str:
    for link in text.find_all("a", href=re.compile("^https?:")):
        if not link.get_text().startswith("@") and link.get_text() not in link["href"]:
            link.append(f" ({link['href']})")
    for quote in text.find_all("blockquote"):
        quote.replace_with(f"\0> {quote.get_text(' ')}\0")
    for end in text.find_all("br"):
        end.replace_with("\0")
    lines = filter(None, map(paragraph, text.get_text().split("\0")))
    return "\n".join(lines).replace("\n[", "\n\\[")  # No line may pass for another message.
