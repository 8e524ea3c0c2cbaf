"""What a later statement may do to an earlier one. The classifier finds the change, and these rules limit it.

Striking out a true fact is worse than missing a change, so a claim that may hold something true is only doubted.
"""

import functools
import itertools
import re

from remefs.nlp.language import Effect
from remefs.nlp.learned.readers import Likelihoods, SentenceReader
from remefs.nlp.rules.cues import HEALTH, kind_of
from remefs.nlp.text import content_terms
from remefs.notes.terms import UNSPACED
from remefs.patterns import regex

_NEEDED = ((0.995, 0.8), (0.85, 0.7), (0.8, 0.45))
"""How likely a change must be to end a claim, and to doubt it, if the words give no, one or two signs of it.

A vault has hundreds of compatible pairs for each change, so the classifier's rare errors would outnumber the changes.
"""
_DONE, _ONLY_ENDS, _ONE_TOPIC = 0.6, 0.7, 0.45
_MAY_BE_HEALTH, _HAPPENED, _STATES_A_FACT, _UNTOUCHED = 0.15, 0.7, 0.6, 0.3
_LASTING = ("identity", "health", "rule", "fact")
_LONG, _NEAR, _ENOUGH_SHARED, _FEW_FIGURES = 28, 5, 2, 2
_WORD = regex(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")
_FIGURE = regex(r"\d+(?:[,.:-]\d+)*")
_MEANS_OF_CONTACT = regex("电话|手机|号码|邮箱")
_CONTACT = regex(rf"(?:{_MEANS_OF_CONTACT.pattern}).{{0,30}}?(?:\d[\d -]{{5,20}}\d|\w@\w)")
_CLAUSE = regex(r"[,;，；] ?(?!\d)| and (?=(?:I|my|we|our|the|never|always|don't)\b)| with (?=my )")
_CHANGE = regex(
    r"\b(?:now|nowadays|these days|lately|new|started|joined|traded|again|from (?:today|here on)|back (?:on|to|in))\b"
    r"|现在|如今|以后|已经|[调转新]|跳槽|入职|了[，。！]?$",
    re.IGNORECASE,
)
_PASSING = regex(
    r"\b(?:until|till|staying|temporar\w+|for (?:now|a (?:few|couple|week|while))|nearly|almost|didn't)\b"
    r"|出差|暂时|临时|这几天|差点",
    re.IGNORECASE,
)
"""The later tells of an exception, or of what has not happened."""
_SOMEONE = regex(r"(?:s?he|his|her)\b|[他她](?!们)", re.IGNORECASE)
"""Nothing tells whether two such statements are about one person."""
_PAST = regex(
    r"\b(?:used to|no longer|any ?more|instead|switch\w*|changed|moved|g[ai]ven? up|quit|stopped|sold|cancell?ed)\b"
    r"|以前|不再|[改换搬卖戒辞]|取消",
    re.IGNORECASE,
)


def effect(reader: SentenceReader, earlier: str, later: str) -> Effect:
    is_long = max(len(_WORD.findall(text)) for text in (earlier, later)) > _LONG
    has_figure, is_over = _has_new_figure(earlier, later, is_long), bool(_PAST.search(later))
    # Long sentences about one project are full of figures that all hold, and the classifier alone errs on them.
    if is_long and not (has_figure or is_over) or _SOMEONE.match(earlier) and _SOMEONE.match(later):
        return Effect()
    likely = reader.read(earlier, later)
    shared = not set(content_terms(earlier)).isdisjoint(content_terms(later))
    one_topic = shared or float(reader.key(earlier) @ reader.key(later)) >= _ONE_TOPIC
    tells_of_change = has_figure or not is_long and (is_over or bool(_CHANGE.search(later)))
    sure, possible = _NEEDED[one_topic + tells_of_change]
    is_health = reader.read(earlier)["health"] >= _MAY_BE_HEALTH or bool(HEALTH.search(earlier))
    changes = 0.0 if _PASSING.search(later) and not has_figure or is_health and not one_topic else _changes(likely)
    ends = changes >= sure and not is_health and _is_changed_as_a_whole(reader, earlier, later)
    finishes = likely["done"] >= _DONE and one_topic
    return Effect(
        changes, ends, changes >= possible, likely["ends"] >= _ONLY_ENDS * changes, finishes, not tells_of_change
    )


def _changes(likely: Likelihoods) -> float:
    return likely["replaces"] + likely["ends"]


def _is_changed_as_a_whole(reader: SentenceReader, earlier: str, later: str) -> bool:
    happened = reader.read(earlier)["event"] >= _HAPPENED and kind_of(earlier) == "event"
    if happened or len(_figures(earlier)) > _FEW_FIGURES:
        return False
    clauses = [clause for clause in _CLAUSE.split(earlier) if content_terms(clause) and not _PAST.search(clause)]
    if len(clauses) < 2:
        return True
    if _CONTACT.search(earlier) and not _MEANS_OF_CONTACT.search(later):  # The classifier takes it for no fact.
        return False
    if reader.read(earlier)["rule"] < _STATES_A_FACT:  # Every part of a rule counts.
        clauses = [x for x in clauses if sum(reader.read(x)[kind] for kind in _LASTING) >= _STATES_A_FACT]
    return all(_changes(reader.read(clause, later)) >= _UNTOUCHED for clause in clauses)


def _has_new_figure(earlier: str, later: str, is_long: bool) -> bool:
    """Whether a figure has given way to another. In long sentences it must be among the same words."""
    old, new = _figures(earlier), _figures(later)
    gone = old.keys() if re.search(r"\bfrom\b|从", later) else old.keys() - new.keys()
    pairs = itertools.product(gone, new.keys() - old.keys())
    return any(not is_long or len(old[a] & new[b]) >= _ENOUGH_SHARED for a, b in pairs)


@functools.lru_cache(4096)
def _figures(text: str) -> dict[str, set[str]]:
    """Each with the words around it."""
    words, found = _WORD.findall(text), dict[str, set[str]]()
    for n, word in enumerate(words):
        if figure := _FIGURE.search(word):
            around = content_terms(" ".join(words[max(0, n - _NEAR - 1) : n + _NEAR + 1]))
            found.setdefault(figure[0], set()).update(term for term in around if not term[0].isdigit())
    return found
