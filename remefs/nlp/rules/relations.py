"""How two statements stand to each other, judged by their words alone. Pure, and cautious."""

import functools
import re

from remefs.nlp.keys import find_single_value
from remefs.nlp.language import HOME, Relation, Slot
from remefs.nlp.text import content_terms
from remefs.nlp.wording import CHANGE_WORDS, extends, without_speaker, wording
from remefs.notes.terms import is_unspaced, terms
from remefs.patterns import regex

_DENIALS = frozenset(terms("not never no longer anymore cannot 不 没 再"))
_FIGURE = regex(r"\d.*|(?:mon|tues|wednes|thurs|fri|satur|sun)day|[一二两三四五六七八九十]")
_SLOT_WORDS = {
    HOME: terms("lives moved relocated based resides 住在 搬到 搬去 定居"),
    "work": terms("works job 工作 上班 就职 入职 跳槽"),
}
_OF_NOBODY = frozenset(terms("recently currently new own 刚 最 近"))
_SUPPOSING = regex(r"\b(?:if|when|unless|until|before|wish\w*|suppose|imagine)\b|如果|要是|假如|以前|之前", re.I)
_USER_LAST = regex(
    r"(?:(?<!of the )\b[Uu]ser|用户)(?:'s \w+ (?:\w+ is )?| (?:\w+ly |is |has |just |now |still ){0,3}|的|现在|刚)?$"
)
_LEAD_IN = regex(r"[,;:，；] ?")
_LIKING = regex(r"\b(?:likes?|loves?|enjoys?)\b|喜欢|爱")
_NAME = regex(
    r"(?<![\w\\])[A-Z][a-zA-Z]+(?: [A-Z][a-zA-Z]+){0,2}"
    r"|(?<=《)[^《》]{1,20}(?=》)|[小老][王李张刘陈杨赵黄周吴明红]"
)
_VERB_OR_POSSESSIVE = regex(r"['’]s\b| (?:\w+ly )?(?:[^\W_]+(?:s|ed)|will|can|had|went)\b")
_ORDER = regex(
    r"(?:Add|Build|Change|Check|Create|Delete|Deploy|Fix|Keep|List|Make|Move|Remove|Rename|Run|Show|Update|Use|Write)"
    r" [a-z]"
)
"""In "Fix tests", the second word only looks like a verb."""
_NO_NAMES = frozenset(
    terms(
        "user assistant monday tuesday wednesday thursday friday saturday sunday january february march april may june"
        " july august september october november december always never please yes today yesterday tomorrow"
    )
)


@functools.lru_cache(4096)
def _slot_and_value(text: str) -> tuple[Slot, tuple[str, ...]] | None:
    if not (found := find_single_value(text)):
        return None
    attribute, lead, value = found
    owner = tuple(word for word in wording(_subject(lead)) if word not in _OF_NOBODY)
    return Slot(attribute, owner, tuple(_SLOT_WORDS.get(attribute, ()))), wording(value)


def slot(statement: str) -> Slot | None:
    return found[0] if (found := _slot_and_value(statement)) else None


def _subject(words: str) -> str:
    """Less what leads up to it, as in "By the way, Ana" or "These days the user"."""
    if _SUPPOSING.search(words):
        return words
    if user := _USER_LAST.search(words):
        return user[0]
    clause = _LEAD_IN.split(words)[-1]
    return clause if _NAME.match(clause) else words


def relation(a: str, b: str) -> Relation:
    found = Relation.SAME if wording(a) == wording(b) else Relation(0)
    if extends(a, b):
        found |= Relation.EXTENDS
    if extends(b, a):
        found |= Relation.SHORTENS
    if contradicts(a, b):
        found |= Relation.CONTRADICTS
    # Only where it is plain: they speak of different people, or of two things that someone likes.
    of_two_people = (one := leading_name(a)) and (other := leading_name(b)) and one not in b and other not in a
    if of_two_people or all(_LIKING.search(t) and not CHANGE_WORDS.search(t) and not slot(t) for t in (a, b)):
        found |= Relation.COMPATIBLE
    return found


def contradicts(a: str, b: str) -> bool:
    """Whether they look as if they cannot both hold."""
    one, other = wording(a), wording(b)
    if one == other:
        return False
    if (here := _slot_and_value(a)) and (there := _slot_and_value(b)) and here[0] == there[0]:
        shared = min(len(here[1]), len(there[1]), 2)
        return here[1][:shared] != there[1][:shared]
    if [word for word in one if word not in _DENIALS] == [word for word in other if word not in _DENIALS]:
        return _DENIALS.isdisjoint(one) != _DENIALS.isdisjoint(other)
    rest = [[word for word in words if not _FIGURE.fullmatch(word)] for words in (one, other)]
    # A figure that names its thing, as in "order 17 is late", makes it another thing.
    values = not any(re.search(r"\d[^\s\d]*+ (?:is|was|has|are|were)\b", text) for text in (a, b))
    return rest[0] == rest[1] and len(rest[0]) > 1 and len(one) == len(other) and values


def names_in(statement: str) -> list[str]:
    """Those that do not merely start a sentence."""
    named = ((match[0], statement[: match.start()][-2:]) for match in _NAME.finditer(statement))
    found = [name for name, before in named if is_unspaced(name) or re.search(r"[a-z,] $|《$", before)]
    return [name for name in dict.fromkeys(found) if _is_a_name(name)]


@functools.lru_cache(4096)
def leading_name(statement: str) -> str:
    """Whom it is about, if it starts with a name and a verb or a possessive."""
    text = re.sub(r"^(?:On|In) [^A-Z]{4,32} ", "", without_speaker(statement))
    if not (match := _NAME.match(text)) or not _is_a_name(match[0]) or _ORDER.match(text):
        return ""
    return match[0] if is_unspaced(match[0]) or _VERB_OR_POSSESSIVE.match(text, match.end()) else ""


def _is_a_name(name: str) -> bool:
    first_word = name.strip().partition(" ")[0]
    return is_unspaced(name) or (bool(content_terms(first_word)) and _NO_NAMES.isdisjoint(terms(name)))
