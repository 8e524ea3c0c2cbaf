"""Cards: what an extractor drafts, and their text and a day's index in a form that ReMe and Obsidian both read."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass

from remefs.layout import SESSION, is_in
from remefs.memory.sources import Remark
from remefs.nlp.keys import statement_key
from remefs.notes.header import Header, read_header
from remefs.notes.statements import EXTRACTIVE, INDEX_END, INDEX_START, as_plain_text, intact_seal, link_to
from remefs.patterns import regex

_DEVICES = regex(r"con|prn|aux|nul|com\d|lpt\d")
_IDLE_LINES = regex(r"\n[ \t]*(?:\(none\)[ \t]*)?(?=\n)")
_UNDATED = "the source has no timestamps, so its file's time was used"


@dataclass(frozen=True, slots=True)
class Statement:
    """One line of a card, with the remarks that it rests on."""

    text: str
    kind: str
    evidence: tuple[Remark, ...]

    @property
    def key(self) -> str:
        return statement_key(self.text, self.kind, self.evidence[0].day)


@dataclass(frozen=True, slots=True)
class Refused:
    """A model's statement that was not kept. It has none of the words, so it may be logged."""

    anchor: str
    why: str

    def __str__(self) -> str:
        return f"{self.anchor}: {self.why}"


@dataclass(frozen=True, slots=True)
class CardDraft:
    """The statements on one subject, which become one card."""

    title: str
    description: str
    keywords: tuple[str, ...]
    tags: tuple[str, ...]
    statements: tuple[Statement, ...]
    refused: tuple[Refused, ...] = ()


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a card's statements come from, and what made them."""

    source: str
    writer: str
    lines: tuple[int, int]
    digest: str
    dated: bool
    related: tuple[str, ...] = ()
    verbatim: bool = False

    @property
    def field(self) -> str:
        return "source_conversation" if is_in(self.source, SESSION) else "source_resource"


def slug(title: str) -> str:
    """A file name that Windows and a wikilink both take."""
    name = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", title).lower()))
    name = name.encode()[:80].decode(errors="ignore").strip("-") or "notes"
    return f"{name}-card" if _DEVICES.fullmatch(name) else name


def new_card(name: str, topic: CardDraft, origin: Origin) -> str:
    fields = {
        "name": name,
        "description": as_plain_text(topic.description),
        "keywords": list(map(as_plain_text, topic.keywords)),
        "tags": list(dict.fromkeys(slug(tag) for tag in topic.tags if not tag.isdigit())),
        "related": list(map(link_to, origin.related)),
        "writer": origin.writer,
        origin.field: link_to(origin.source),
        "source_lines": "{}-{}".format(*origin.lines),
        "source_hash": origin.digest,
        "date_note": "" if origin.dated else _UNDATED,
    }
    lines = ["---", *(f"{key}: {_yaml(value)}" for key, value in fields.items() if value)]
    return "\n".join([*lines, f'seal: "{_seal(read_header([*lines, "---"]))}"', "---\n\n"])


def is_card_of(text: str, origin: Origin) -> bool:
    header = read_header(text.split("\n"))
    return header.values(origin.field, "writer") == [link_to(origin.source), origin.writer]


def extended(text: str, origin: Origin) -> str:
    """A card's record of its source, taking in one more span."""
    first, last = origin.lines
    text = re.sub(
        r'(?m)^source_lines: "(\d{1,12})-(\d{1,12})"',
        lambda old: f'source_lines: "{min(int(old[1]), first)}-{max(int(old[2]), last)}"',
        text,
        count=1,
    )
    return re.sub(r'(?m)^source_hash: "\w+"', f'source_hash: "{origin.digest}"', text, count=1)


def section(topic: CardDraft, origin: Origin) -> str:
    """In a day's note, what stands above a topic's statements."""
    notes = [EXTRACTIVE] if origin.verbatim else []
    if not origin.dated:
        notes.append(_UNDATED)
    return f"\n## {as_plain_text(topic.title)[:80]}{' (' + '; '.join(notes) + ')' if notes else ''}\n\n"


def without(text: str, seals: set[str]) -> str | None:
    """A card less these statements, unless a person has edited them. None if nothing of theirs or ours is left."""
    kept = "\n".join(line for line in text.split("\n") if intact_seal(line) not in seals)
    kept = re.sub(rf"(?m)^## [^\n]*\({EXTRACTIVE}[^\n]*\)\n\s*(?=^## |\Z)", "", kept)
    lines = kept.split("\n")
    header = read_header(lines)
    edited = header.fields and header.values("seal") != [_seal(header)]
    return kept if edited or "".join(lines[header.lines :]).strip() else None


def seals_in(text: str) -> set[str]:
    return {seal for line in text.split("\n") if (seal := intact_seal(line))}


def day_index(day: str, old: str | None, changed: dict[str, str | None]) -> str:
    """Only the lines of the `changed` cards are touched. A card's text is None if it has gone.

    New cards go last, so that history and the index need to take in only the end of the list.
    """
    text = old if old is not None else f'---\nname: "{day}"\ndescription: "The day\'s cards"\n---\n'
    above, inside, below = parts_of_index(text)
    listed = _IDLE_LINES.sub("", f"\n{inside}\n").rstrip("\n")
    for path, card in changed.items():
        start, line = f"\n- [[{path}]]", ""
        if card is not None:
            header = read_header(card.split("\n", 40)[:40])
            fields = (f"{key}: {value}" for key in ("name", "description") for value in header.values(key))
            line = " ".join([start, *fields])
        first, *others = listed.split(start)
        listed = first + line + "".join("".join(rest.partition("\n")[1:]) for rest in others)
    return above + INDEX_START + (listed or "\n(none)") + f"\n{INDEX_END}{below}"


def parts_of_index(text: str) -> tuple[str, str, str]:
    """What is above, between and below the markers. A marker that has lost its partner is just text."""
    start = text.find(INDEX_START)
    if start < 0 or (end := text.find(INDEX_END, start)) < 0:
        return text.rstrip("\n") + "\n\n", "", "\n"
    above, _, inside = text[:end].rpartition(INDEX_START)
    return above, inside, text[end + len(INDEX_END) :]


def _seal(header: Header) -> str:
    """Shows whether a person has edited the fields since. It leaves out those that remefs itself rewrites."""
    own = sorted(item for item in header.fields.items() if not item[0].startswith(("source_", "related", "seal")))
    return hashlib.sha256(json.dumps(own).encode()).hexdigest()[:6]


def _yaml(value: object) -> str:
    """JSON is YAML, but for characters that YAML may not hold at all."""
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
