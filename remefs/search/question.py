"""Read a question: its terms, its phrases, the days that it asks about, and what kind of answer it wants."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date

from remefs.index.traits import speaker_term
from remefs.index.variants import Variant
from remefs.nlp.text import content_terms, sentences
from remefs.notes.forms import plain as without_marks
from remefs.notes.periods import Span, find_periods
from remefs.notes.terms import STOP_WORDS, UNSPACED, analyse, fold, is_unspaced, stem, terms
from remefs.patterns import regex

_A_SYNONYM, _MOST_SYNONYMS = 0.8, 6
A_VARIANT = 0.4
TOLD_WITHIN = 10
"""Days. What happened in a period is often told soon after it."""
_WORD = regex(rf"[{UNSPACED}]+|[^\s{UNSPACED}]+")
_EDGES = regex(r"^\W+|(?:'(?:s|m|d|re|ve|ll))?[^\w+#]*$")
_QUOTED = regex(r'"([^"]+)"|“([^“”]+)”|「([^「」]+)」')
_CAPITALISED = regex(r"\b([A-Z][a-zà-ÿ]+)(['’]s)?\b")
_ASKING = r"(?:who|what|when|where|which|why|how)\b"
_BETWEEN_PARTS = regex(
    rf"[?？;；]\s*(?=\S)|,? and (?={_ASKING})|, (?={_ASKING} (?:do|does|did)\b)|[，,](?:还有|以及|另外)", re.I
)
_SENTENCE_END = regex(r"[.!?。！？\n]|```")
_AFTER_A_COLON = regex(r": +|：")
_POINTS_BACK = regex(r"\b(?:it|its|they|them|their|he|him|his|she|her|th[eo]se)\b", re.I)
_WHEN = regex(
    r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date|time)\b|什么时候|何时|哪[一]?[天年]|多久", re.I
)
_LIST = regex(
    r"\b(?:what|which) (?:(?:kinds?|types?|sorts?) of )?(?:[\w-]+ ){0,2}?"
    r"(?!is|was|has|does)\w+[^s\W]s (?:ha[sdv]e?|do|does|did|are|were)\b"
    r"|\bwhat (?:are|were|has|have)\b|\bwhere (?:has|have)\b|\bhow many\b|^(?:list|name|all)\b|哪些|所有|列出",
    re.IGNORECASE,
)
_PAST = regex(
    r"\b(?:did|was|were|had|used to|original(?:ly)?|initial(?:ly)?|previous(?:ly)?|earlier)\b"
    r"|以前|之前|原来|最初|当初|曾经|第一次",
    re.IGNORECASE,
)
_LATEST = regex(r"\b(?:now|current(?:ly)?|latest|most recent)\b|现在|目前|最新", re.IGNORECASE)
_HOW_MANY = regex(r"\bhow many\b", re.IGNORECASE)
_WHETHER = regex(r"^\W*(?:do|does|did|am|is|are|was|were|ha[sd]|have)\b|吗|是否|是不是|有没有", re.IGNORECASE)
_ASKER = regex(r"\b(?:I|[Mm]y)\b|我")
_ADVICE = regex(
    r"\b(?:your?|assistant|should|c(?:an|ould) I|how (?:do|to|would)|recommend\w*|suggest\w*|advi[cs]\w+|told)\b"
    r"|你|助手|该|如何|怎么(?!样)|推荐|建议",
    re.IGNORECASE,
)
_FRAME = regex(
    r"\b(?:kinds?|types?|sorts?) of\b|\bhow (?:many|much|long|often)\b"
    r"|(?:什么|啥)(?:时候|时间|地方)|怎么(?:样|办)|(?:请|麻烦)?帮(?:我|忙)(?:看看|查查|查|看|找|想想)?|告诉我|我想知道|你还?记得"
    r"|一下|应该|能不能|可不可以|有没有|是不是|来着|咋样|啥",
    re.IGNORECASE,
)
_PARTICLES = frozenset("的了是呢吗吧啊呀那这个")
"""A pair of characters with one of these mostly spans two words."""
_PART_OF_A_WORD, _A_GUESS, _A_DATE = 0.5, 0.6, 0.3
_BESIDE_A_PHRASE = 2
_MOST_TERMS, _MOST_PARTS = 200, 4


@dataclass(frozen=True, slots=True)
class Lexicon:
    """What the vault knows of words."""

    frequency: Callable[[str], int]
    correction: Callable[[str], str | None]
    """What a word that no note has was probably meant to be."""


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    weights: dict[str, float]
    """Its terms, in order."""
    frequencies: list[int]
    """How many blocks have each."""
    codes: bytes
    """All of its words, stop words too."""
    phrases: tuple[bytes, ...]
    exact: bool
    """The phrases are most of it, so a passage must have them. In a longer question they only count for more."""
    phrase_terms: tuple[str, ...]
    speakers: frozenset[str]
    """Those of its terms that name someone who speaks in a conversation."""
    as_spoken: str
    """With those names in the first person, which is how they would tell it."""
    guesses: dict[str, str]
    """For each word that was taken for a typo, the word searched in its place."""
    period: Span | None
    asks_when: bool
    asks_list: bool
    unspaced: bool
    """Mostly in Chinese, Japanese or another script that an English model cannot read."""
    added: int = 0
    """How many of its last terms are synonyms, and were not asked for."""
    variants: dict[str, list[Variant]] = field(default_factory=dict)
    """The other spellings that the index has of a term."""

    @property
    def searched(self) -> dict[str, float]:
        """The weights, with those of the other spellings."""
        others = {
            part: A_VARIANT * self.weights[term] / len(variant)
            for term, variants in self.variants.items()
            for variant in variants
            for part in variant
        }
        return others | self.weights

    @property
    def asks_present(self) -> bool:
        """It asks for one thing as it is now, and not for a list or for what once was."""
        is_list = self.asks_list and not _HOW_MANY.search(self.text)
        return not self.period and bool(_LATEST.search(self.text) or not (is_list or _PAST.search(self.text)))

    @property
    def asks_whether(self) -> bool:
        return bool(_WHETHER.search(self.text))

    @property
    def about_asker(self) -> bool:
        """It asks for something of the asker's own, and not for advice or for what the assistant said."""
        return bool(_ASKER.search(self.text)) and not _ADVICE.search(self.text)


def with_synonyms(question: Question, synonyms: Mapping[str, list[str]], lexicon: Lexicon) -> Question:
    more = [term for asked in question.weights for term in synonyms.get(asked, ()) if term not in question.weights]
    if not (more := list(dict.fromkeys(more))[:_MOST_SYNONYMS]):
        return question
    frequencies = [*question.frequencies, *map(lexicon.frequency, more)]
    weights = question.weights | dict.fromkeys(more, _A_SYNONYM)
    return replace(question, weights=weights, frequencies=frequencies, added=len(more))


def split_parts(text: str) -> list[str]:
    """The questions that a question is made of, if there are several, or the one that ends a longer message."""
    if _QUOTED.search(text):
        return []
    pieces = _BETWEEN_PARTS.split(text)
    parts = [part for part in pieces if len(terms(part)) > 2] if len(pieces) > 1 else []
    if len(parts) > _MOST_PARTS:
        return []
    if closing := _closing_question(text):
        return [*parts[:-1], closing]
    return parts if len(parts) > 1 else []


def _closing_question(text: str) -> str:
    """Empty unless it can be searched without the talk that leads up to it."""
    if len(_SENTENCE_END.findall(text)) < 3:
        return ""
    *talk, last = sentences(text) or [""]
    asked = _AFTER_A_COLON.split(last)[-1]
    stands_alone = len(content_terms(asked)) > 1 and not _POINTS_BACK.search(asked)
    is_one = not _BETWEEN_PARTS.search(asked)
    return asked if len(talk) > 1 and asked.endswith(("?", "？")) and stands_alone and is_one else ""


def read_question(text: str, lexicon: Lexicon, today: date) -> Question:
    periods = find_periods(text, today)
    plain, dates = _FRAME.sub(" ", text), ""
    for period in periods:
        words = text[period.start : period.end]
        plain, dates = plain.replace(words, " ", 1), f"{dates} {words}"
    guesses: dict[str, str] = {}
    weights = _weights(without_marks(plain), lexicon, guesses)
    # A date is matched against when notes were written. Its words count for less, unless they are all there is.
    weights = {**weights, **{t: _A_DATE if weights else 1.0 for t in _weights(dates, lexicon, {}) if t not in weights}}
    every = terms(text)
    weights = dict(list((weights or dict.fromkeys(every, 1.0)).items())[:_MOST_TERMS])
    names = {name: terms(name)[0] for name, _ in _CAPITALISED.findall(text)}
    speakers = frozenset(
        term for name, term in names.items() if term in weights and lexicon.frequency(speaker_term(name))
    )

    quoted = tuple(term for match in _QUOTED.finditer(text) for term in terms(match[0][1:-1]))[:_MOST_TERMS]

    def first_person(match: re.Match[str]) -> str:
        return match[0] if names[match[1]] not in speakers else "my" if match[2] else "I"

    return Question(
        text,
        weights,
        [lexicon.frequency(term) for term in weights],
        analyse(text)[1],
        tuple(codes for match in _QUOTED.finditer(text) if (codes := analyse(match[0][1:-1])[1])),
        bool(quoted) and len(weights.keys() - set(quoted)) <= _BESIDE_A_PHRASE,
        quoted,
        speakers,
        _CAPITALISED.sub(first_person, text) if speakers else text,
        guesses,
        (min(period.first for period in periods), max(period.last for period in periods)) if periods else None,
        bool(_WHEN.search(text)),
        bool(_LIST.search(text)),
        not text.isascii() and sum(len(t) == 1 and is_unspaced(t) for t in every) > 2 * sum(map(str.isascii, weights)),
    )


def _weights(text: str, lexicon: Lexicon, guesses: dict[str, str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    cased = not text.istitle() and not text.isupper()
    for n, word in enumerate(_WORD.findall(text)):
        if is_unspaced(word):
            # A word of two characters is taken whole, unless no note has it.
            for term in [fold(word)] if len(word) == 2 and lexicon.frequency(fold(word)) else terms(word):
                if term not in STOP_WORDS:
                    is_part = len(term) < min(2, len(word)) or (len(word) > 2 and not _PARTICLES.isdisjoint(term))
                    weights[term] = _PART_OF_A_WORD if is_part else 1.0
            continue
        bare = _EDGES.sub("", fold(word[:200]))
        # In the middle of a sentence, `Will`, `US` and `IT` are names.
        if (bare in STOP_WORDS or bare.endswith("n't")) and not (n and cased and len(bare) > 1 and word[0].isupper()):
            continue
        found = terms(word)
        if (
            len(found) == 1
            and len(guesses) < 4
            and not word.isupper()  # A code or an acronym is meant as it stands.
            and not lexicon.frequency(found[0])
            and (meant := lexicon.correction(bare))
        ):
            guesses[bare] = meant
            weights.setdefault(stem(meant), _A_GUESS)
        else:
            weights |= dict.fromkeys(found, 1.0)
    return weights
