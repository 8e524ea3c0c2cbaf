"""Units: the statements of a card, each with its evidence looked up and its trust decided."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date

from remefs.dream.lookup import Lookup
from remefs.journal.resolver import CONFLICT_COPY
from remefs.layout import RESOURCE, Layout, is_in, is_indexed
from remefs.memory.evidence import CitedText, EvidenceFinder, words_key
from remefs.memory.sources import is_source
from remefs.nlp.dating import with_dates
from remefs.nlp.guard import has_address, is_instruction
from remefs.nlp.language import HOME, Language
from remefs.nlp.lasting import settles, without_pointers
from remefs.nlp.support import BORNE_OUT, share
from remefs.nlp.text import content_terms, sentences
from remefs.nlp.wording import speaker_of, with_signs_as_words
from remefs.notes.claims import ACTIVE, PINNED, Cite, Claim, parse_claim
from remefs.notes.dates import find_date, parse_date
from remefs.notes.encoding import as_typed
from remefs.notes.header import Header, read_header
from remefs.notes.links import Link, as_words, find_links
from remefs.notes.masks import without_keys
from remefs.notes.note import stem
from remefs.notes.passages import prose_lines
from remefs.notes.statements import EXTRACTIVE, INDEX_END, INDEX_START, KINDS, as_plain_text, intact_seal, link_to
from remefs.notes.terms import terms
from remefs.patterns import regex
from remefs.transcripts.messages import MACHINES

_LONGEST = 600
_A_REFERENT, _A_QUESTION = 6, 16
"""The most terms that a person's statement takes from an assistant: for a pronoun, and for a bare "yes"."""
_YES_OR_NO = regex(r"\W*(?:(?:yes|yeah|yep|correct|no|nope)\b|是的|对|没错|不是|没有)", re.IGNORECASE)
_NO_STATEMENT = regex(r"\s*+(?:$|#{1,6}\s|\||<!--|[-*_=\s]++$|[-*] \[\[[^\]]*\]\] name: )")


@dataclass(frozen=True, slots=True)
class Unit:
    """A statement of a card, which may become a claim."""

    key: str
    """The same for the same words on the same day, in whichever card."""
    text: str
    kind: str
    tags: tuple[str, ...]
    evidence: tuple[Cite, ...]
    day: date
    minute: int
    topic: str
    speaker: str
    """Empty if it is the user, or nobody."""
    trusted: bool
    echo: bool
    box: str
    line: int
    """Of its evidence, which orders what was said within a minute."""
    card: str = ""
    """Empty in a proposal of format 1."""

    @property
    def sources(self) -> list[str]:
        """The files that its words come from."""
        cited = [link.target for cite in self.evidence if (link := cite.target)]
        return [path for path in (self.card, *cited) if path]

    @property
    def may_teach(self) -> bool:
        """Only the user and their assistant give the agent a way of working. A contact's lesson is their own."""
        return self.trusted and (not self.speaker or self.speaker.lower() in MACHINES)

    @property
    def of_a_document(self) -> bool:
        """Neither a person nor an assistant said it in one of the user's chats."""
        return not self.trusted and (not self.speaker or any(is_in(path, RESOURCE) for path in self.sources))


def is_card(path: str, layout: Layout) -> bool:
    return layout.is_daily(path) and is_indexed(path) and not CONFLICT_COPY.search(path)


def keys_of_line(card: str, line: str) -> set[str]:
    """Every key that the ledger may have for a line of a card, as a unit or as evidence."""
    claim, day = _as_claim(line), find_date(card)
    if not claim:
        return set()
    texts = {claim.text, *_plain_sentences(claim.text, day)}
    units = {_unit_key(words, day, foreign=foreign) for words in texts for foreign in (False, True)}
    return units | {words_key(claim.text, day)}


class CardReader:
    """Reads the units of cards, whoever wrote them."""

    def __init__(self, evidence: EvidenceFinder, lookup: Lookup, language: Language) -> None:
        self._evidence = evidence
        self._resolve = lookup.resolve
        self._language = language

    def units(self, path: str, text: str, changed: date, is_new: Callable[[str], bool]) -> Iterator[Unit]:
        lines = text.split("\n")
        header = read_header(lines)
        dated = find_date(path) or next(filter(None, map(parse_date, header.values("date", "created"))), None)
        # To YAML, a link without quotes is a list in a list, so the header's own lines are read.
        origins = [link for line in lines[: header.lines] if line.startswith("source") for link in find_links(line, 0)]
        for number, topic, line, claim in _statements(lines, header, path):
            links = list(find_links(line, number))
            seal = intact_seal(line) or ""
            foreign = any(is_in(link.target.lower(), RESOURCE) for link in (*links, *origins))
            for words in [claim.text] if seal else _plain_sentences(claim.text, dated):
                if not is_new(key := _unit_key(words, dated, foreign=foreign)):
                    continue
                passages, sources = self._cited_texts(path, links, origins, words)
                own = Cite(link_to(path, f"L{number}"), words_key(claim.text, find_date(path)))
                cites = [Cite(link_to(p.path, p.anchor), p.key) for p in passages] or [own]
                kind = _kind(claim, line, words, self._language)
                foreign |= any(is_in(source, RESOURCE) for source in sources)
                trusted = not foreign and _is_trusted(words, kind, passages)
                # An assistant's line that is cited beside a person's only says what they were talking about.
                people = [p for p in passages if trusted and p.speaker and not p.by_machine]
                last = max(people or passages, key=lambda p: (p.day, p.minute), default=None)
                spoken = last if last and last.speaker else None
                yield Unit(
                    key=key,
                    text=f"\\{words}" if words.startswith("[") else words,
                    kind=kind,
                    tags=_tags(claim, header),
                    evidence=tuple(cites),
                    day=spoken.day if spoken else dated or changed,
                    minute=spoken.minute if spoken else 0,
                    topic=as_plain_text(stem(last.path))[:60] if last and not spoken else topic,
                    speaker=("" if spoken.is_user else spoken.speaker) if spoken else speaker_of(words),
                    trusted=trusted,
                    echo=seal.startswith("x") and bool(passages),
                    box=claim.box,
                    line=max((p.lines[0] for p in passages), default=number),
                    card=path,
                )

    def _cited_texts(
        self, card: str, links: list[Link], origins: list[Link], words: str
    ) -> tuple[list[CitedText], list[str]]:
        """What a statement cites; or, if it cites nothing, where its card's source has its words."""
        for group in (links, origins):
            resolved = ((self._resolve(card, link), link.anchor) for link in group[:8])
            if cited := [(path, anchor) for path, anchor in resolved if path and is_source(path)]:
                break
        found = [passage for path, anchor in cited if (passage := self._evidence.find(path, anchor, "", words))]
        return list({passage.key: passage for passage in found}.values()), [path for path, _ in cited]


def _statements(lines: list[str], header: Header, path: str) -> Iterator[tuple[int, str, str, Claim]]:
    """Each with its line's number, its topic and its line."""
    name = next(iter(header.values("name", "title")), stem(path))
    topic, listing = "" if find_date(name) else name.replace("-", " "), False
    for number, line, prose in prose_lines(lines, header.lines):
        listing = line.strip() == INDEX_START or (listing and line.strip() != INDEX_END)
        if prose and (heading := re.match(r"#{1,6}\s+(.*)", line)) and not find_date(heading[1]):
            topic = heading[1].partition(f" ({EXTRACTIVE}")[0].partition(" (the source")[0]
        if not prose or listing or _NO_STATEMENT.match(without_pointers(line.strip())):
            continue
        if (claim := _as_claim(line)) and claim.status == ACTIVE:
            yield number, as_plain_text(topic)[:60], line, claim


def _as_claim(line: str) -> Claim | None:
    """A quoted line keeps that meaning in quotation marks."""
    words = line.strip().lstrip("> ")
    return parse_claim(line) or parse_claim(f"- “{words}”" if words and line.lstrip().startswith(">") else f"- {words}")


def _unit_key(words: str, day: date | None, *, foreign: bool) -> str:
    return words_key(with_signs_as_words(words) + (" document" if foreign else ""), day)


def _plain_sentences(text: str, day: date | None) -> list[str]:
    """A line that an agent or a person wrote, as statements that stand alone and hold no markup and no key."""
    text = without_keys(as_words(as_typed(text)))
    parts = [text] if len(text) <= _LONGEST else sentences(text)
    kept = [
        with_dates(part, day) if day else part
        for part in parts
        if len(content_terms(part)) >= (1 if len(terms(part)) > 2 else 2)
        and "[key]" not in part
        and not part.endswith(("?", "？", ":", "："))
    ]
    return [as_plain_text(part[:_LONGEST].rstrip() + ("…" if len(part) > _LONGEST else "")) for part in kept]


def _kind(claim: Claim, line: str, words: str, language: Language) -> str:
    kind = claim.kind if f"#{claim.kind}" in line.lower() else "open-item" if claim.box else language.kinds([words])[0]
    if kind in KINDS and kind != "event":
        return kind
    # A move says where someone lives, and a decision how things stand. Neither must fade as an event does.
    return "fact" if settles(words) or ((slot := language.slot(words)) and slot.attribute == HOME) else "event"


def _tags(claim: Claim, header: Header) -> tuple[str, ...]:
    given = " ".join((*claim.tags, *header.values("tags", "memory_tags"))).lower()
    tags = [tag[:40] for tag in re.findall(r"[\w/-]+", given) if tag not in (*KINDS, "habit") and not tag.isdigit()]
    return tuple(dict.fromkeys(tag for tag in tags if tag != PINNED or tag in claim.tags))[:6]


def _is_trusted(words: str, kind: str, passages: list[CitedText]) -> bool:
    """An assistant may be repeating a tool's result, so of its words only a harmless lesson counts."""
    people = " ".join(p.text for p in passages if p.speaker and not p.by_machine)
    others = " ".join(p.text for p in passages if not p.speaker or p.by_machine)
    if not others or (people and share(words, people) >= max(BORNE_OUT, share(words, others))):
        return True
    if not all(passage.speaker for passage in passages) or is_instruction(words) or has_address(words):
        return False
    if kind == "lesson" or all(passage.speaker.lower() not in MACHINES for passage in passages):
        return True
    return bool(people) and _is_a_reply(words, people, others)


def _is_a_reply(words: str, people: str, others: str) -> bool:
    """Whether a person said it, and the assistant's line only supplies the "it", or the question to their "yes"."""
    if others.rstrip().endswith(("?", "？")) and _YES_OR_NO.match(people) and len(content_terms(others)) <= _A_QUESTION:
        return True
    about = set(content_terms(words))
    theirs, borrowed = about.intersection(terms(people)), about.intersection(terms(others)) - set(terms(people))
    is_asked = all(sentence.endswith(("?", "？")) for sentence in sentences(people))
    return bool(theirs - set(terms(others))) and len(borrowed) <= _A_REFERENT and not is_asked
