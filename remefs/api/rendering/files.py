"""Some lines of a file as blocks. They are read in their place, since a table or a fence may start above them."""

import base64
import contextlib
import json
from collections.abc import Iterator
from datetime import tzinfo

from remefs.api.rendering import Block
from remefs.api.rendering.markdown import markdown, plain_lines, properties
from remefs.notes.claims import claims_in, holds_claims, without_comment
from remefs.notes.documents.convert import document_kind
from remefs.notes.header import read_header
from remefs.notes.note import is_markdown
from remefs.patterns import regex
from remefs.transcripts.json_chat import read_json_chat
from remefs.transcripts.messages import Message
from remefs.transcripts.messengers.reading import read_messenger
from remefs.transcripts.pictures import may_hold_pictures, pictures_in
from remefs.transcripts.records import is_json_lines, is_transcript, lines_of_text, without_repeats

_LARGEST_PARSED = 400_000
_FENCE = regex(r" {0,3}(`{3,}(?!.*`)|~{3,})")


def render(path: str, whole: list[str], text: str, first: int, zone: tzinfo | None, *, masked: bool) -> list[Block]:
    """`text` starts at line `first` of the file. `whole` is the file's lines, or none if it was too large to hold."""
    lines = text.removesuffix("\n").split("\n")
    last = first + len(lines) - 1
    if is_json_lines(path, text[:8192].encode(errors="replace")):
        records = list(lines_of_text(text))
        if is_transcript(records):
            said = without_repeats(message for record in records for message in record.messages(zone))
            shown = [_message(message, first - 1) for message in said]
            shown += () if masked else _pictures(lines, first)
            return sorted(shown, key=lambda block: block["lines"][0])
    elif path.lower().endswith(".json"):
        if chat := read_messenger(all_of_it := "\n".join(whole), zone) or read_json_chat(all_of_it, zone):
            return _within([_message(message, 0) for message in chat], first, last)
    elif (is_markdown(path) or document_kind(path)) and len(text) <= _LARGEST_PARSED:
        blocks = _markdown(path, whole, first, last)
        return plain_lines(lines, first) if blocks is None else _within(blocks, first, last)
    return plain_lines(lines, first)


def links_in(blocks: list[Block]) -> Iterator[Block]:
    """The links and embeds that name something in the vault."""
    for block in blocks:
        if "written" in block:
            yield block
        yield from links_in(block.get("children", []))


def _markdown(path: str, whole: list[str], first: int, last: int) -> list[Block] | None:
    document = bool(document_kind(path))
    header = 0 if document else read_header(whole).lines
    lines, start = _visible(path, whole, header), 1
    if sum(map(len, lines)) > _LARGEST_PARSED:
        opening = _opening(lines[: first - 1])
        lines, start = opening + lines[first - 1 : last], first - len(opening)
    blocks = markdown(lines, start, document=document)
    return [properties(whole[:header]), *blocks] if blocks is not None and header >= first else blocks


def _visible(path: str, lines: list[str], header: int) -> list[str]:
    """Without the frontmatter, and without what `links` says of each claim. Every line keeps its number."""
    shown = [""] * header + list(map(without_comment, lines[header:]))
    for n, claim in claims_in(lines, header) if holds_claims(path) else ():
        shown[n - 1] = claim.marker + (f"[{claim.box}] " if claim.box else "") + claim.text
    return shown


def _opening(above: list[str]) -> list[str]:
    """The lines that began the fence or the table that these lines end in."""
    fence, table = "", list[str]()
    for line in above:
        if (found := _FENCE.match(line)) and (not fence or (found[1].startswith(fence) and line.strip() == found[1])):
            fence = "" if fence else found[1]
        table = [*table, line][:2] if line.startswith("|") else []
    return [fence] if fence else table


def _within(blocks: list[Block], first: int, last: int) -> list[Block]:
    """A table keeps its head, a callout its title, and a list its numbers."""

    def is_shown(block: Block) -> bool:
        line = block.get("next") or block.get("from")
        start, end = block.get("lines") or ((line, line - (block["type"] == "break")) if line else (first, last))
        return bool(start <= last and end >= first)

    kept = []
    for block in blocks:
        if block["type"] in ("thead", "title"):
            kept.append(block)
        elif is_shown(block):
            if "start" in block:
                block["start"] += sum(item["lines"][1] < first for item in block["children"])
            kept.append(block | {"children": _within(block["children"], first, last)} if "children" in block else block)
    return kept


def _pictures(records: list[str], first: int) -> Iterator[Block]:
    for n, record in enumerate(records, first):
        with contextlib.suppress(ValueError, RecursionError):
            for data in pictures_in(json.loads(record)) if may_hold_pictures(record) else ():
                url = f"data:image/png;base64,{base64.b64encode(data).decode()}"  # A browser tells the kind by itself.
                yield {"type": "paragraph", "tag": "p", "lines": [n, n], "children": [{"type": "embed", "url": url}]}


def _message(message: Message, before: int) -> Block:
    return {
        "type": "message",
        "speaker": message.speaker,
        "machine": message.by_machine,
        "time": message.time and message.time.isoformat(timespec="minutes"),
        "text": message.text,
        "lines": [message.start_line + before, message.end_line + before],
    }
