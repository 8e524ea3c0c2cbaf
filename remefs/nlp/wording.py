"""Compare statements word for word. Stored keys and the merging of replicas rest on this, so no model takes part."""

import functools
import re
from itertools import islice

from remefs.nlp.text import content_terms
from remefs.notes.terms import is_unspaced, terms
from remefs.patterns import regex

_SAID = regex(r"^([^:：]{1,40}?)(?: said: |说：)")
_SIGN = regex(r"[$€£¥₹%<>≤≥]|(?<![0-9A-Za-z-])[-−](?=\d)")
_OWNS = regex(r"\b(?:has|have)(?= (?:an?|the|no) )")
_SELF = regex(r"\b(?:I|my)\b|我(?!们)")
_DATE = regex(
    r"(?:\b(?:[Oo]n|[Ii]n) (?:the week(?:end)? of )?| ?)\d{4}-\d\d(?:-\d\d)?(?: 那(?:个周末|一周))? ?"
    r"|\d{4}年(?:\d\d?月)?"
)
_IDLE = frozenset(
    terms("a an the really also still just very now do does has have is are am 也 很 还 了 的 是 现 已 经")
)
_CLAUSE_END = regex(r"[,;，；(（]| (?=(?:with|without|and|because|since|at|in|for|on|from|when)\b)")
_MOST_CLAUSES = 100
CHANGE_WORDS = regex(
    r"\b(?:not|never|no|anymore|instead|now|switched|stopped|quit|rather|than|actually|sorry|used to)\b"
    r"|n['’]t|[不没改换戒]|现在",
    re.IGNORECASE,
)
_JOINTS = ("Corrected: ", "更正：")


def without_speaker(text: str) -> str:
    return _SAID.sub("", text)


def speaker_of(text: str) -> str:
    """Who is quoted, unless it is the user."""
    said = _SAID.match(text)
    return said[1] if said and said[1].lower() not in ("user", "the user", "用户", "我") else ""


def in_third_person(text: str) -> str:
    speaker, words = speaker_of(text), " ".join(without_speaker(text).split())
    return _SELF.sub(lambda match: speaker or ("用户" if match[0] == "我" else "user"), words)


def with_signs_as_words(text: str) -> str:
    """The index's terms leave signs out, but -5 is not 5, and $5 is not €5."""
    return _SIGN.sub(lambda match: f" sign{ord(match[0])} ", text)


def without_dates(text: str) -> str:
    spaced = " ".join(_DATE.sub(lambda m: "" if any(map(is_unspaced, text[:8])) else " ", text).split())
    return re.sub(r" (?=[.,])|^, ", "", spaced)


def has_date(text: str) -> bool:
    return bool(_DATE.search(text))


@functools.lru_cache(4096)
def wording(text: str) -> tuple[str, ...]:
    """Its words in order, less those that change nothing."""
    named = _OWNS.sub("own", with_signs_as_words(in_third_person(text)))
    return tuple(t for t in terms(named) if t not in _IDLE and not (is_unspaced(t) and len(t) > 1))


@functools.lru_cache(4096)
def gist(text: str) -> frozenset[str]:
    """What it is about, whenever that was."""
    return frozenset(content_terms(without_dates(without_speaker(text))))


def overlap(a: str, b: str) -> float:
    one, other = gist(a), gist(b)
    return len(one & other) / len(one | other) if one and other else 0.0


def extends(longer: str, shorter: str) -> bool:
    """Whether it says the same, and then goes on."""
    wanted = wording(shorter)
    return (
        len(wanted) > 1
        and wording(longer)[: len(wanted)] == wanted
        and any(wording(longer[: end.start()]) == wanted for end in islice(_CLAUSE_END.finditer(longer), _MOST_CLAUSES))
        and not CHANGE_WORDS.search(longer[len(shorter) - 1 :])
    )


def with_correction(statement: str, words: str) -> str:
    return f"{statement} {_JOINTS[any(map(is_unspaced, words))]}{words}"


def is_correction_of(text: str, statement: str) -> bool:
    return text.startswith(tuple(f"{statement} {joint}" for joint in _JOINTS))
