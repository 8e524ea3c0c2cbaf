"""Follow the evidence: a claim ends when the last line that it rested on has gone, and returns if that line does."""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from remefs.dream.digest import Digest
from remefs.dream.ledger import ChangedFiles
from remefs.dream.note import NoteLine
from remefs.dream.revising import Revision
from remefs.dream.units import is_card
from remefs.errors import Unreadable
from remefs.index.claims import ClaimTable
from remefs.index.graph import link_key
from remefs.layout import parent
from remefs.memory.evidence import CitedText, EvidenceFinder
from remefs.memory.sources import is_source
from remefs.nlp.text import content_terms, sentences
from remefs.nlp.wording import gist, overlap, without_speaker
from remefs.notes.claims import ACTIVE, SUPERSEDED, Cite, Claim, parse_claim
from remefs.notes.encoding import decode
from remefs.notes.statements import link_to
from remefs.notes.terms import terms
from remefs.patterns import regex

_THE_USER = frozenset(terms("user user's 用户"))
_NEGATION = regex(r"\b(?:not|no|never|cannot)\b|n['’]t\b|[不没别勿]", re.IGNORECASE)
_SAME_SUBJECT = 0.4
_RECOGNISED = 0.5
"""The share of a claim's words by which a sentence is taken for the one that it was made from."""


def is_withdrawn(claim: Claim) -> bool:
    """Whether it ended because its evidence went. It then cites the file, and no line of it."""
    return claim.status == SUPERSEDED and not claim.protected and any(map(_has_no_line, claim.evidence))


def drops_words(old: str, new: str) -> bool:
    """Whether `new` takes back something of `old`, and does not only add to it."""
    return bool(_own_terms(old) - set(terms(new))) or _denies(old) != _denies(new)


class EvidenceFollower:
    """Compares the dream's claims with the files that have changed under them."""

    def __init__(self, digest: Digest, evidence: EvidenceFinder, files: ChangedFiles, today: date) -> None:
        self._digest = digest
        self._evidence = evidence
        self._files = files
        self._today = today
        self._earlier = functools.lru_cache(8)(self._earlier_sentences)
        self._now = functools.lru_cache(8)(self._passages)
        self._ended: list[NoteLine] = []

    def follow(self) -> Iterator[Revision]:
        """Call it before new statements are judged, so that none is taken for a repeat of a claim that then ends."""
        paths = [path for path in self._files.fresh if is_source(path) or is_card(path, self._digest.layout)]
        for path in (path for path in paths if self._files.has_history and not self._files.only_grew(path)):
            places = [(edge.source, edge.line) for edge in self._digest.lookup.citing(path)]
            for line in dict.fromkeys(self._digest.lines_at(places)):
                if not line.gone and line.claim.status == ACTIVE and not line.claim.protected:
                    yield from self._check(line, path)
        for path in paths:
            for line in self._withdrawn(path):
                yield from self._bring_back(line, path)

    def name_successors(self, new: list[NoteLine]) -> Iterator[Revision]:
        """Call it with the new claims. A row that changed leads to its new one; a deleted line replaces nothing."""
        by_file: dict[str, list[Claim]] = {}
        for line in (line for line in new if not line.gone and line.claim.status == ACTIVE):
            for path in _cited(line.claim):
                by_file.setdefault(path, []).append(line.claim)
        for path, claims in by_file.items():
            for line in (line for line in self._withdrawn(path) if not line.claim.successor):
                rated = [(overlap(line.claim.text, claim.text), claim.id) for claim in claims]
                if max(rated)[0] >= _SAME_SUBJECT:
                    self._digest.rewrite(line, replace(line.claim, successor=max(rated)[1]))
        for ended in (line for line in self._ended if not line.claim.successor):
            for line in self._before(ended, SUPERSEDED):
                if not is_withdrawn(line.claim) and not all(self._is_gone(c, line.claim) for c in line.claim.evidence):
                    # It keeps its successor, so that it ends again if that returns.
                    self._digest.rewrite(line, replace(line.claim, status=ACTIVE, until=None))
                    yield Revision("restored", line, "what replaced it has been deleted")

    def _check(self, line: NoteLine, path: str) -> Iterator[Revision]:
        claim = line.claim
        if path not in _cited(claim) or not all(self._is_gone(cite, claim) for cite in claim.evidence):
            return
        if moved := next((self._arrivals[cite.key] for cite in claim.evidence if cite.key in self._arrivals), None):
            self._digest.rewrite(line, replace(claim, evidence=(Cite(link_to(moved.path, moved.anchor), moved.key),)))
            self._digest.provenance.add(line.note.path, [moved.path])
            yield Revision("mended a link of", line, f"its evidence has moved to {moved.path}")
            return
        # Other words stand on those lines now, and a search must not mark them. It is to mark the cards' copies.
        files = [replace(cite, link=link_to(link.target)) for cite in claim.evidence if (link := cite.target)]
        evidence, until = (*files, *on_cards(self._digest, claim)), max(self._today, claim.since or self._today)
        ended = replace(claim, status=SUPERSEDED, until=until, successor="", evidence=evidence, echo=False)
        self._digest.rewrite(line, ended)
        self._ended.append(line)
        yield Revision("ended", line, f"{path} no longer says it")

    def _bring_back(self, line: NoteLine, path: str) -> Iterator[Revision]:
        claim = line.claim
        heir = self._digest.find(line.note.path, claim.successor, "") if claim.successor else None
        if line in self._ended or (heir and not is_withdrawn(heir.claim)):
            return
        keys = {cite.key for cite in claim.evidence if _has_no_line(cite)}
        if found := next((passage for passage in self._now(path) or () if passage.key in keys), None):
            evidence = (Cite(link_to(path, found.anchor), found.key),)
            self._digest.rewrite(line, replace(claim, status=ACTIVE, until=None, successor="", evidence=evidence))
            for old in self._before(line, ACTIVE):
                until = max(claim.since or self._today, old.claim.since or date.min)
                self._digest.rewrite(old, replace(old.claim, status=SUPERSEDED, until=until))
            yield Revision("restored", line, f"{path} says it again")

    def _is_gone(self, cite: Cite, claim: Claim) -> bool:
        """False whenever that cannot be told: striking out a true fact is worse than missing a change."""
        if not (cite.key and (link := cite.target)) or (passages := self._now(link.target)) is None:
            return False
        if any(passage.key == cite.key for passage in passages):
            return False
        return not all(self._still_said(part, link.target, passages) for part in sentences(without_speaker(claim.text)))

    def _still_said(self, statement: str, path: str, passages: list[CitedText]) -> bool:
        """A key changes with any letter of its passage, so the words tell a reformatting from a change."""
        own = _own_terms(statement)
        # A claim may be reworded, so only the words that its source had are asked for.
        was, shared = max(self._earlier(path), key=lambda pair: len(own & pair[1]), default=("", frozenset[str]()))
        if len(own & shared) >= _RECOGNISED * len(own):
            needed = own & shared
        else:
            was, needed = statement, gist(statement) - _THE_USER
        for passage in (passage for passage in passages if needed <= set(terms(passage.text))):
            for sentence in sentences(" ".join(passage.text.split())):
                if needed <= set(terms(sentence)) and _denies(sentence) in (_denies(was), _denies(statement)):
                    return True
        # A line that was wrapped anew runs on into the next.
        whole = "".join(f"{word} " for passage in passages for word in _words(passage.text))
        return f" {' '.join(_words(statement))} " in f" {whole}"

    def _passages(self, path: str) -> list[CitedText] | None:
        """None if the file is absent or unreadable. A source that was emptied counts as absent."""
        passages = self._evidence.everything(path)
        return None if not passages and is_source(path) else passages

    def _earlier_sentences(self, path: str) -> list[tuple[str, frozenset[str]]]:
        return [(sentence, frozenset(terms(sentence))) for sentence in sentences(self._files.earlier_text(path))]

    @functools.cached_property
    def _arrivals(self) -> dict[str, CitedText]:
        """The passages of all sources that have changed, to which a line may have been moved."""
        paths = filter(is_source, self._files.fresh)
        return {passage.key: replace(passage, text="") for path in paths for passage in self._now(path) or ()}

    def _withdrawn(self, path: str) -> list[NoteLine]:
        found = self._digest.lookup.claims(lambda claims: claims.overruled_citing([(link_key(path), 0, 0)]))
        lines = dict.fromkeys((*self._digest.lines_at([(placed.path, placed.line) for placed in found]), *self._ended))
        return [line for line in lines if not line.gone and is_withdrawn(line.claim) and path in _cited(line.claim)]

    @functools.cached_property
    def _replaced(self) -> list[tuple[str, int, Claim]]:
        return [placed for placed in self._digest.lookup.claims(ClaimTable.made_by_dreams) if placed.claim.successor]

    def _before(self, heir: NoteLine, status: str) -> list[NoteLine]:
        """The dream's claims that `heir` replaced."""
        places = [(path, number) for path, number, claim in self._replaced if claim.successor == heir.claim.id]
        lines = self._digest.lines_at(places)
        return [line for line in lines if not line.gone and line.claim.status == status and not line.claim.protected]


def on_cards(digest: Digest, claim: Claim) -> Iterator[Cite]:
    """The statements that capture made of a claim's evidence."""
    folder, layout = digest.folder, digest.layout
    for day in sorted(filter(None, {claim.since, claim.seen})):
        top, cards = parent(card := layout.card(day, "any")), [card]
        if layout.has_card_files:
            cards = [f"{top}/{entry.name}" for entry in folder.entries(top) if entry.name.endswith(".md")]
        for card in sorted(cards):
            try:
                lines = decode(folder.read(card)).split("\n")
            except (OSError, Unreadable):
                continue
            for text in (text for text in lines if any(cite.link in text for cite in claim.evidence)):
                said = parse_claim(text)
                if said and said.id and not drops_words(said.text, claim.text):
                    yield Cite(link_to(card, f"^{said.id}"))


def _has_no_line(cite: Cite) -> bool:
    return bool(cite.key and (link := cite.target) and not link.anchor)


def _cited(claim: Claim) -> list[str]:
    return list(dict.fromkeys(link.target for cite in claim.evidence if (link := cite.target)))


def _own_terms(text: str) -> frozenset[str]:
    """What it says, with figures of one digit."""
    said = without_speaker(text).replace("用户", " ")
    return frozenset((*content_terms(said), *filter(str.isdigit, terms(said)))) - _THE_USER


def _denies(text: str) -> bool:
    return bool(_NEGATION.search(text))


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+|[^\W_]", text.casefold())
