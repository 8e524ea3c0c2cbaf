"""Targets that read what people and agents write. Each takes any text, and asserts what must hold for all."""

import contextlib
import io
import json
from dataclasses import replace
from datetime import UTC, date

from remefs.capture.rule_extractor import RuleExtractor
from remefs.capture.spans import Span
from remefs.context.following import TranscriptCursor
from remefs.context.profile import read_entries, render_profile
from remefs.context.prompts import read_prompt
from remefs.context.steps import size_of
from remefs.context.window import Replay
from remefs.dream.note import LastingNote
from remefs.errors import RemefsError
from remefs.index.reader import read_file
from remefs.memory import cards
from remefs.memory.skills.skill import parse_skill
from remefs.memory.sources import Remark
from remefs.nlp.guard import is_instruction
from remefs.nlp.language import Relation
from remefs.nlp.rules.language import RuleLanguage
from remefs.nlp.support import objection
from remefs.notes.claims import claim_line, parse_claim
from remefs.notes.dates import find_date, parse_date
from remefs.notes.encoding import clean, decode
from remefs.notes.header import read_header
from remefs.notes.links import as_words, find_links, find_tags
from remefs.notes.masks import PATTERNS, Mask
from remefs.notes.merge import MergeConflict, merge
from remefs.notes.moments import parse_moment
from remefs.notes.outline import outline
from remefs.notes.periods import find_periods
from remefs.notes.relink import relink
from remefs.notes.statements import as_plain_text, intact_seal, statement_line
from remefs.notes.topics import read_topics, write_topics
from remefs.search.reply import BYTES_A_TOKEN
from remefs.transcripts.reading import read_text_chat

DAY = date(2026, 3, 2)
_MASK = Mask(PATTERNS)


def as_bytes(text):
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="surrogatepass")


def _note(path, text):
    note = read_file(path, data := as_bytes(text), UTC)
    lines = decode(data).count("\n") + 1
    for passage in note.passages:
        assert 1 <= passage.start_line <= passage.end_line <= lines
        (passage.text + "".join(passage.headings)).encode()
    "".join((*note.names, *note.tags, note.description)).encode()
    return note


def notes(text):
    outline(_note("digest/personal/a.md", text))
    text = decode(as_bytes(text))
    assert LastingNote("a.md", text).text == text.removesuffix("\n") + "\n"
    render_profile(read_entries("digest/personal/a.md", text, RuleLanguage()), 500).encode()
    cards.without(text, {"x123456"})
    cards.day_index("2024-03-09", text, {"daily/2024-03-09/a.md": text})


def merges(text):
    base, other = b"---\ntitle: Tea\n---\n# Tea\n\n- a\n", b"---\ntitle: Tea\n---\n# Tea\n\n- a\n- b\n"
    with contextlib.suppress(MergeConflict):
        assert b"- b" in merge(base, as_bytes(text), other, prose=True)


def frontmatter(text):
    lines = decode(as_bytes(text)).split("\n")
    assert read_header(lines).lines <= len(lines)


def tables(text):
    _note("a.csv", text)


def links(text):
    for line in text.split("\n"):
        for link in find_links(line, 1):
            assert 0 <= link.span[0] <= link.span[1] <= len(line)
        list(find_tags(as_words(line)))
    assert relink(as_bytes(text), lambda link: None) == as_bytes(text)


def claims(text):
    line = clean(text).partition("\n")[0]
    # As the dream writes them: the words are made plain first, and then they come back as they were.
    words = as_plain_text(line[:600])
    if (read := parse_claim(line)) and words:
        claim = replace(read, id="c00000001", text="\\" * words.startswith("[") + words)
        again = parse_claim(claim_line(claim))
        assert again and (again.id, again.text, again.status) == (claim.id, claim.text, claim.status), again
        assert intact_seal(statement_line(words, "fact", ["[[a#L1]]"], extractive=True))
        assert not list(find_links(words, 1))


def dates(text):
    for day in filter(None, (find_date(text), parse_date(text))):
        assert parse_date(day.isoformat()) == day
    for today in (DAY, date.min, date.max):
        find_periods(text[:3000], today)
    parse_moment(text, 1.7e9, end_of_day=True)


def masks(text):
    assert _MASK(text).count("\n") == _MASK.in_diff(text).count("\n") == text.count("\n")


def statements(text):
    """What capture and the dream make of words. Capture clips a message, and a claim is a line."""
    text = clean(text)
    parts = [part[:3000] for part in text.split("\n", 2) if part.strip()]
    remarks = [Remark(part, "user", False, DAY, True, (n, n), f"L{n}", str(n)) for n, part in enumerate(parts, 1)]
    for topic in RuleExtractor(RuleLanguage()).extract(Span(remarks, []), []) if remarks else ():
        card = cards.new_card("a", topic, cards.Origin("session/a.jsonl", "extractive", (1, 1), "0", True))
        assert not read_header(card.split("\n")).problem
        objection(topic.statements[0].text, parts[0], remarks, [0])
    text, other = text[:20_000], "I live in Leeds"
    same, *_ = RuleLanguage().relate([(text, text), (text, other)])
    assert Relation.SAME in same and Relation.CONTRADICTS not in same
    RuleLanguage().names(text)
    is_instruction(text)


def prompts(text):
    read_prompt(clean(text))


def transcripts(text):
    _note("session/a.jsonl", text)


def exports(text):
    _note("session/a.json", text)


def chats(text):
    for message in read_text_chat(_note("session/a.md", text).passages, None):
        assert message.text and message.start_line <= message.end_line


def windows(text):
    for budget in (100, 20_000):
        replay = Replay("session/a.jsonl", budget)
        for line, chat in TranscriptCursor(_MASK).news(io.BytesIO(as_bytes(text))):
            replay.take(line, chat)
        window = replay.window()
        assert sum(map(size_of, window.messages)) <= budget * BYTES_A_TOKEN
        (json.dumps(window.messages, ensure_ascii=False) + window.text).encode()


def skills(text):
    skill = parse_skill("tea", decode(as_bytes(text)))
    try:
        assert parse_skill("tea", skill.file()) == skill
    except RemefsError as error:
        raise AssertionError(error) from None


def topics(text):
    found = read_topics(decode(as_bytes(text)))
    assert read_topics(write_topics(DAY, found[:20])) == found[:20]
