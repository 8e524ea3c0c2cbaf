"""The extractor that needs no chat model: it picks sentences, dates them, and groups them by their words."""

import heapq
import re
from collections import Counter
from itertools import compress

from remefs.capture.spans import Span
from remefs.memory.cards import CardDraft, Statement
from remefs.memory.skills.skill import Skill
from remefs.memory.sources import Remark
from remefs.nlp.dating import with_dates
from remefs.nlp.language import SURELY_WORTH_KEEPING, WORTH_KEEPING, Language, Trait
from remefs.nlp.lasting import without_pointers
from remefs.nlp.text import VERBS_OF_TELLING, content_terms, sentences
from remefs.nlp.voice import read_voice
from remefs.nlp.wording import with_correction
from remefs.notes.links import as_words
from remefs.notes.statements import EXTRACTIVE
from remefs.notes.terms import UNSPACED, is_unspaced, terms
from remefs.patterns import regex
from remefs.transcripts.messages import MACHINES

_SHARE, _ALWAYS_ROOM_FOR = 0.49, 800
"""Of a long chat, the turns that are cited make up less than half, unless the language is sure of more."""
_OF_A_TURN, _MOST_OF_A_TURN, _OF_A_DOCUMENT, _MOST_TOPICS = 4, 20, 12, 6
_LONGEST_ROLE, _PAUSE = 12, 30
"""A role that nobody ends is over after so many of the speaker's messages, or a pause of so many minutes."""
_ROLES = frozenset(terms("user assistant said 用户 助手"))
_SPEAKER = regex(r"([^\s:@]+@[\w.-]+|[^\W\da-z][\w.'’-]{0,20}(?:,? [\w.'’()-]{1,20}){0,3}): ")
_FIRST_PERSON = regex(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur|me|us)\b|我")
_WORD = regex(rf"[{UNSPACED}]+|[^\W\d_{UNSPACED}]{{3,}}")


class RuleExtractor:
    """Keeps the sentences that its `Language` finds worth keeping."""

    name = EXTRACTIVE
    span_bytes = 12_000
    metered = takes_skills = False
    verbatim = True

    def __init__(self, language: Language) -> None:
        self._language = language

    def extract(self, span: Span, skills: list[Skill]) -> list[CardDraft]:
        remarks, language = span.remarks, self._language
        statements = _with_corrections(language, span) if remarks[0].speaker else _from_document(language, remarks)
        names = {term for remark in remarks for term in terms(remark.speaker)} | _ROLES
        groups = _group(statements, names) if remarks[0].speaker else [statements]
        return [_topic(group, names) for group in groups if group]


def _with_corrections(language: Language, span: Span) -> list[Statement]:
    seen = [*span.earlier, *span.remarks]
    own = _own_sentences(seen)
    fixes: dict[tuple[Remark, str], list[Remark]] = {}
    for n in range(len(span.earlier), len(seen)):
        found = None if seen[n].speaker.lower() in MACHINES else language.corrected(seen, n)
        if found and found[1] in own[seen[found[0]]]:
            fixes.setdefault((seen[found[0]], found[1]), []).append(seen[n])
    taken = {*fixes, *((fix, s) for later in fixes.values() for fix in later for s in sentences(fix.text))}
    untaken = {remark: [s for s in own[remark] if (remark, s) not in taken] for remark in span.remarks}
    statements = _from_chat(language, span.remarks, untaken)
    for (remark, sentence), later in fixes.items():
        words = " ".join(with_dates(" ".join(fix.text.split()), fix.day) for fix in later)
        text = with_correction(language.standalone(sentence, remark.speaker, remark.day), words)
        statements.append(Statement(text, language.kinds([sentence])[0], (remark, *later)))
    return sorted(statements, key=lambda statement: statement.evidence[-1].lines)


def _own_sentences(remarks: list[Remark]) -> dict[Remark, list[str]]:
    """What each says in its speaker's own voice. A role that one message begins goes on in the next."""
    own: dict[Remark, list[str]] = {}
    played, last_minute = Counter[str](), dict[str, int]()
    for remark in remarks:
        who = remark.speaker
        in_role = 0 < played[who] <= _LONGEST_ROLE and remark.minute - last_minute[who] < _PAUSE
        own[remark], goes_on = read_voice(remark.text, in_role=in_role)
        played[who] = (played[who] + 1 if in_role else 1) if goes_on else 0
        last_minute[who] = remark.minute
    return own


def _from_chat(language: Language, span: list[Remark], own: dict[Remark, list[str]]) -> list[Statement]:
    """Only the sentences in `own` may be chosen."""
    turns, heard = [], set[str]()
    # A chat between two people is often saved with one of them in the assistant's role, and both under their names.
    among_people = not any(remark.speaker.lower() in ("user", "用户", *MACHINES) for remark in span)
    for n, remark in enumerate(span):
        split, eligible = sentences(remark.text), own[remark]
        if remark.by_machine and not among_people:
            eligible = list(compress(eligible, language.detect(Trait.FINDING, eligible)))
        worth = dict(zip(eligible, language.worth(eligible), strict=True))
        rated = [(s, worth.get(s, 0.0)) for s in split]
        said = set(content_terms(remark.text))
        best = sorted((value for _, value in rated if value > WORTH_KEEPING), reverse=True)
        if best:
            asked_for = 0.7 if n > 0 and "?" in span[n - 1].text else 0.0
            # News comes early in a chat, in words not heard yet, or when it is asked for.
            value = best[0] + 0.3 * sum(best[1:2]) + 0.08 * len(said - heard) + asked_for + 1.0 / (1 + n / 2)
            turns.append((value / (len(remark.text) + 100) ** 0.65, n, rated))
        heard |= said
    room = sum(len(remark.text) for remark in span)
    room = room if room <= _ALWAYS_ROOM_FOR else int(_SHARE * room)
    kept: list[tuple[int, list[tuple[str, float]]]] = []
    for _, n, rated in sorted(turns, key=lambda turn: -turn[0]):
        if len(span[n].text) <= room or not kept or any(value > SURELY_WORTH_KEEPING for _, value in rated):
            room -= len(span[n].text)
            kept.append((n, rated))
    return [statement for n, rated in sorted(kept) for statement in _statements(language, span[n], rated, _OF_A_TURN)]


def _from_document(language: Language, span: list[Remark]) -> list[Statement]:
    rated = [
        [(s, value if k else value + 0.5) for k, (s, value) in enumerate(passage)]
        for passage in _rated(language, [as_words(without_pointers(remark.text)) for remark in span])
    ]
    order = sorted(range(len(span)), key=lambda n: -max((value for _, value in rated[n]), default=0))
    found = [s for n in sorted(order[:_OF_A_DOCUMENT]) for s in _statements(language, span[n], rated[n], 2)]
    worded = [statement for statement in found if any(map(str.isalpha, statement.text))]  # Not a screenshot's clock.
    # What a document asks for or likes is no wish of the user's.
    return [Statement(_attributed(statement), "fact", statement.evidence) for statement in worded]


def _attributed(statement: Statement) -> str:
    """In mail and subtitles a paragraph starts with its speaker, without whom a later "I" would be anyone."""
    label = _SPEAKER.match(statement.evidence[0].text)
    if label and _FIRST_PERSON.search(statement.text) and not statement.text.startswith(label[1]):
        return f"{label[1]}: {statement.text}"
    return statement.text


def _rated(language: Language, texts: list[str]) -> list[list[tuple[str, float]]]:
    """The sentences of each passage of a document with their worth, which is asked for in one batch."""
    split = list(map(sentences, texts))
    worth = iter(language.worth_in_document([sentence for part in split for sentence in part]))
    return [[(sentence, next(worth)) for sentence in part] for part in split]


def _statements(language: Language, remark: Remark, rated: list[tuple[str, float]], at_most: int) -> list[Statement]:
    worthy = (n for n, (_, value) in enumerate(rated) if value > WORTH_KEEPING)
    sure = sum(value > SURELY_WORTH_KEEPING for _, value in rated)
    best = sorted(heapq.nlargest(max(at_most, min(sure, _MOST_OF_A_TURN)), worthy, key=lambda n: rated[n][1]))
    runs: list[list[int]] = []
    for n, refers_back in zip(best, language.detect(Trait.REFERS_BACK, [rated[n][0] for n in best]), strict=True):
        if not (n and refers_back) or "[key]" in rated[n - 1][0]:
            runs.append([n])
        elif runs and runs[-1][-1] == n - 1:
            runs[-1].append(n)
        else:
            runs.append([n - 1, n])
    texts = [part for run in runs for part in language.parts(" ".join(rated[n][0] for n in run))]
    counted_from = remark.day if remark.speaker or remark.dated else None
    return [
        Statement(language.standalone(text, remark.speaker, counted_from), kind, (remark,))
        for text, kind in zip(texts, language.kinds(texts), strict=True)
    ]


def _group(statements: list[Statement], names: set[str]) -> list[list[Statement]]:
    groups: list[tuple[set[str], list[Statement]]] = []
    for statement in statements:
        words = set(_subject_terms(statement, names))
        shared = [len(words & known) / len(known | {""}) ** 0.25 for known, _ in groups]
        if not groups or (not max(shared) and len(groups) < _MOST_TOPICS):
            groups.append((words, [statement]))
        else:
            known, members = groups[max(range(len(groups)), key=lambda n: (shared[n], n))]
            known |= words
            members.append(statement)
    return [members for _, members in groups]


def _subject_terms(statement: Statement, names: set[str]) -> list[str]:
    found = content_terms(re.sub(r"\b(?:week|weekend) of\b|\d{4}-[\d-]+", " ", statement.text))
    return [term for term in found if term not in names and term not in VERBS_OF_TELLING and not term[0].isdigit()]


def _topic(statements: list[Statement], names: set[str]) -> CardDraft:
    counts = Counter(term for statement in statements for term in _subject_terms(statement, names))
    spellings: dict[str, str] = {}
    for word in (word for statement in statements for word in _WORD.findall(statement.text)):
        for term in terms(word):
            spellings.setdefault(term, term if is_unspaced(term) else word)
    ranked = sorted((term for term in counts if term in spellings), key=lambda t: (-counts[t], spellings[t].islower()))
    keywords = [spellings[term] if is_unspaced(term) else spellings[term].lower() for term in ranked[:6]]
    title = " ".join(sorted(keywords[:3], key=[word.lower() for word in spellings.values()].index))
    if keywords and is_unspaced(keywords[0]):
        # Pairs of characters are not words, so a Chinese title is the clause that has the commonest pair.
        clause = next(run for s in statements for run in _WORD.findall(s.text) if keywords[0] in terms(run))
        title = clause.removeprefix("用户").removeprefix("说")[:12]
        keywords = [k for k in keywords if not is_unspaced(k) or counts[k] > 1] or [title]
    tags = tuple(dict.fromkeys(statement.kind for statement in statements))
    return CardDraft(title or "notes", statements[0].text[:200], tuple(keywords), tags, tuple(statements))
