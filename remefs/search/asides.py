"""A sentence or a message can tell several things. Whether a question is about one that a change left alone. Pure."""

import functools
import re

from remefs.nlp.text import content_terms, sentences
from remefs.notes.terms import STOP_WORDS, terms
from remefs.patterns import regex
from remefs.search.question import Question
from remefs.search.signals import Words

_OVER = regex(
    r"\b(?:used to|no longer|instead of|rather than|than(?! [\d$€£]))\b.*?"
    r"(?=[,;]|[.!?](?!\w)| but | and (?:now|I|the user)\b|$)"
    r"|\b(?:switch|mov|chang|shift)(?:ed|ing) from .*?(?= to )|(?:以前|原来|曾经|过去|不再)[^，。；！但现]*",
    re.IGNORECASE,
)
_ROLE = regex(r"^(?:user|assistant): ")
_NAME = regex(r"(?<= )[A-Z][\w'-]+")
_MOST_OF_THE_QUESTION, _A_TRACE = 0.5, 1 / 3


def asks_what_was_over(question: Question, claim: str, later: str) -> bool:
    """Take "used to row, but now swims", and later "gave up swimming". What it tells of rowing still holds.

    A question must name that thing. "Which sport?" has words of the same clause, and asks for what holds now.
    """
    over, rest = " ".join(_OVER.findall(claim)), _OVER.sub(" ", claim)
    if not over or set(content_terms(rest)).isdisjoint(set(content_terms(later)) - {"user", "用户"}):
        return False
    named = set(terms(over if question.asks_whether else " ".join(_NAME.findall(over))))
    known = [(count, term) for term, count in zip(question.weights, question.frequencies, strict=True) if count]
    rarest = {term for count, term in known if count == min(known)[0]}
    changed = set(terms(f"{rest} {later}"))
    return bool(rarest & named - changed) and rarest.isdisjoint(changed - set(terms(over)))


@functools.lru_cache(1024)
def statement_meant(passage: str, claim: str, later: str) -> str:
    """Of a passage's several statements, the one that a claim was made of. Empty if it has only one, or none fits."""
    found = [text.strip("“”") for text in sentences(_ROLE.sub("", passage))]
    if len(found) < 2:
        return ""
    said = set(terms(claim)) - STOP_WORDS - {"user", "用户"}
    gone = said - set(terms(later))
    shared = {text: said.intersection(terms(text)) for text in found}
    fitting = [text for text, words in shared.items() if words & gone or 2 * len(words) > len(said)]
    return max(fitting, key=lambda text: (len(shared[text]), -len(text)), default="")


def bearing(question: Question, words: Words, text: str) -> float:
    """The share of the question that a text has."""
    having = set(terms(text))
    return sum(share for term, share in zip(question.weights, words.shares.tolist(), strict=True) if term in having)


def asks_for_another_line(question: Question, passage: str, changed: str) -> bool:
    """Whether one line of a note has all that the question shares with what `changed`, and more."""
    touched = question.weights.keys() & terms(changed)
    return any(touched < question.weights.keys() & terms(line) for line in passage.split("\n"))


def asks_for_the_rest(question: Question, words: Words, passage: str, changed: str) -> bool:
    """Whether the question found a passage by other words than those of what `changed`."""
    shares = dict(zip(question.weights, words.shares.tolist(), strict=True))
    touched = shares.keys() & terms(changed)
    rest = sum(shares[term] for term in (shares.keys() & terms(passage)) - touched)
    enough = _MOST_OF_THE_QUESTION * words.signals["coverage"].max()
    return bool(rest > 0 and rest >= enough and sum(shares[term] for term in touched) <= _A_TRACE * rest)
