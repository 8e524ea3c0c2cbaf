"""What a later statement may do to an earlier one. The classifier finds the change, and these rules limit it.

Striking out a true fact is worse than missing a change, so a claim that may hold something true is only doubted.
"""

import functools
import itertools
import re

from remefs.nlp.language import Effect
from remefs.nlp.learned.readers import Likelihoods, SentenceReader
from remefs.nlp.text import content_terms
from remefs.notes.terms import UNSPACED

_SURE, _POSSIBLE, _DONE, _ONLY_ENDS = 0.8, 0.55, 0.6, 0.7
_MAY_BE_HEALTH, _HAPPENED, _STATES_A_FACT, _UNTOUCHED = 0.15, 0.7, 0.6, 0.1
_LONG, _NEAR, _ENOUGH_SHARED, _FEW_FIGURES = 28, 5, 2, 2
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")
_FIGURE = re.compile(r"\d+(?:[,.:-]\d+)*")
_CLAUSE = re.compile(r"[,;，；] ?(?!\d)| and (?=(?:I|my|we|our|the)\b)| (?=with my )")
_PAST = re.compile(
    r"\b(?:used to|no longer|any ?more|instead|switch\w*|changed|moved|g[ai]ven? up|quit|stopped|sold|cancell?ed)\b"
    r"|以前|不再|[改换搬卖戒辞]|取消"
)


def effect(reader: SentenceReader, earlier: str, later: str) -> Effect:
    is_long = max(len(_WORD.findall(text)) for text in (earlier, later)) > _LONG
    # Long sentences about one project are full of figures that all hold, and the classifier alone errs on them.
    is_doubtful = is_long and not _has_new_figure(earlier, later)
    if is_doubtful and not _PAST.search(later):
        return Effect()
    likely = reader.read(earlier, later)
    changes = _changes(likely)
    ends = changes >= _SURE and _may_be_struck_out(reader, earlier, later)
    may_end = changes >= (_SURE if is_doubtful else _POSSIBLE)
    return Effect(changes, ends, may_end, likely["ends"] >= _ONLY_ENDS * changes, likely["done"] >= _DONE)


def _changes(likely: Likelihoods) -> float:
    return likely["replaces"] + likely["ends"]


def _may_be_struck_out(reader: SentenceReader, earlier: str, later: str) -> bool:
    kinds = reader.read(earlier)
    if kinds["health"] >= _MAY_BE_HEALTH or kinds["event"] >= _HAPPENED or len(_figures(earlier)) > _FEW_FIGURES:
        return False
    clauses = [clause for clause in _CLAUSE.split(earlier) if content_terms(clause) and not _PAST.search(clause)]
    return len(clauses) < 2 or not any(_is_another_fact(reader, clause, later) for clause in clauses)


def _is_another_fact(reader: SentenceReader, clause: str, later: str) -> bool:
    lasting = sum(reader.read(clause)[kind] for kind in ("identity", "health", "rule", "fact"))
    return lasting >= _STATES_A_FACT and _changes(reader.read(clause, later)) < _UNTOUCHED


def _has_new_figure(earlier: str, later: str) -> bool:
    """Whether a figure has given way to another, among the same words."""
    old, new = _figures(earlier), _figures(later)
    gone = old.keys() if re.search(r"\bfrom\b|从", later) else old.keys() - new.keys()
    return any(len(old[a] & new[b]) >= _ENOUGH_SHARED for a, b in itertools.product(gone, new.keys() - old.keys()))


@functools.lru_cache(4096)
def _figures(text: str) -> dict[str, set[str]]:
    """Each with the words around it."""
    words, found = _WORD.findall(text), dict[str, set[str]]()
    for n, word in enumerate(words):
        if figure := _FIGURE.search(word):
            around = content_terms(" ".join(words[max(0, n - _NEAR - 1) : n + _NEAR + 1]))
            found.setdefault(figure[0], set()).update(term for term in around if not term[0].isdigit())
    return found
