"""A file as a person reads it: a tree of plain data, so that no page ever has to parse a note's HTML."""

import re
from datetime import tzinfo
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from remefs.notes.claims import claims_in, holds_claims, without_comment
from remefs.notes.documents.convert import document_kind
from remefs.notes.header import read_header
from remefs.transcripts.json_chat import read_json_chat
from remefs.transcripts.messages import Message
from remefs.transcripts.messengers.reading import read_messenger
from remefs.transcripts.records import is_json_lines, is_transcript, lines_of_text, without_repeats

Block = dict[str, Any]
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_LARGEST_PARSED = 200_000
_DEEPEST = 19
"""One level further, the parser drops text."""
_BLOCK_ID = re.compile(r" \^[A-Za-z0-9-]{1,40}$")


def render(path: str, text: str, first: int, zone: tzinfo | None) -> list[Block]:
    """`text` starts at line `first` of the file."""
    lines = text.removesuffix("\n").split("\n")
    if is_json_lines(path, text[:8192].encode(errors="replace")):
        records = list(lines_of_text(text))
        if is_transcript(records):
            said = without_repeats(message for record in records for message in record.messages(zone))
            return [_message(message, first - 1) for message in said]
    elif path.lower().endswith(".json") and (chat := read_messenger(text, zone) or read_json_chat(text, zone)):
        return [_message(message, first - 1) for message in chat]
    elif (path.lower().endswith((".md", ".markdown")) or document_kind(path)) and len(text) <= _LARGEST_PARSED:
        tokens = _MARKDOWN.parse("\n".join(_visible(path, lines, top=first == 1)))
        if all(part.level < _DEEPEST for token in tokens for part in (token, *(token.children or ()))):
            return [_block(node, first) for node in SyntaxTreeNode(tokens).children]
    return [{"type": "line", "text": line, "lines": [n, n]} for n, line in enumerate(lines, first)]


def _visible(path: str, lines: list[str], *, top: bool) -> list[str]:
    """Without the frontmatter, and without what `links` says of each claim. Every line keeps its number."""
    header = read_header(lines).lines if top else 0
    shown = [""] * header + [_BLOCK_ID.sub("", without_comment(line)) for line in lines[header:]]
    for n, claim in claims_in(lines, header) if holds_claims(path) else ():
        shown[n - 1] = claim.marker + (f"[{claim.box}] " if claim.box else "") + claim.text
    return shown


def _block(node: SyntaxTreeNode, first: int) -> Block:
    block: Block = {"type": node.type, "tag": "" if node.hidden else node.tag}
    if node.map and node.type != "inline":
        block["lines"] = [node.map[0] + first, node.map[1] + first - 1]
    if node.type in ("link", "image"):
        block["to"] = node.attrs.get("href") or node.attrs.get("src") or ""
    if node.children:
        block["children"] = [_block(child, first) for child in node.children]
    else:
        block["text"] = node.content
    return block


def _message(message: Message, before: int) -> Block:
    return {
        "type": "message",
        "speaker": message.speaker,
        "machine": message.by_machine,
        "time": message.time and message.time.isoformat(timespec="minutes"),
        "text": message.text,
        "lines": [message.start_line + before, message.end_line + before],
    }
