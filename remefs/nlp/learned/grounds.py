"""Whether the words of two statements give a ground to think that the later changes the earlier.

A vault has thousands of pairs that are alike and compatible for each real change, and on those the head alone errs too
often. So a change needs a ground that a person could point to, and the head must then agree.
"""

import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from remefs.nlp.learned.features import OTHERS, Reading
from remefs.nlp.learned.heads import KINDS
from remefs.nlp.learned.parsing import Parsed
from remefs.nlp.rules.relations import contradicts, leading_name, slot
from remefs.nlp.text import content_terms
from remefs.notes.terms import is_unspaced, terms


class Ground(NamedTuple):
    """How likely the head must find a change that has this ground."""

    sure: float
    possible: float


OTHER_NAME = Ground(0, 0)
"""The cue words find the same owner's home, employer or name in both, and each names another."""
CONTRADICTION = Ground(0.4, 0)
"""They find another such thing, or the two differ only in a figure or a "not"."""
TAKEN_BACK = Ground(0.2, 0.1)
"""The later names what the earlier said, as a thing of the past."""
PARTLY_TAKEN_BACK = Ground(math.inf, 0.1)
"""It names more, as "I stopped cycling in the rain" does after "I cycle"."""
NEW_FIGURE = Ground(0.8, 0.6)
ONE_OF_SEVERAL_FIGURES = Ground(math.inf, 0.95)
"""The rest of what the earlier says may still hold, so it is never struck out."""
CHANGED_ATTRIBUTE = Ground(0.5, 0.4)
"""Both tell something of which a person has one, such as a home, and the later has a word of change.

With no such word it may only add a detail, as "I live in a flat" does to "I live in Porto".
"""
WORD_OF_CHANGE = Ground(math.inf, 0.6)
"""Both are short and plainly state something lasting, and the later has a word of change."""
NO_GROUND = Ground(math.inf, math.inf)

_PAST = re.compile(
    r"\b(?:used to|no longer|any ?more|previously|formerly|g[ai]ven? up|quit|stopped|dropped|sold|got rid|scrapped"
    r"|cancell?ed|instead of|(?:gone|went) off|moved (?:on|off|away)|(?:switched|changed|moved) from|grown out|died"
    r"|ditched|left|tired of|lost interest)\b|以前|之前|原来|原先|不再|不.{1,6}了|[卖戒辞退停]|取消|分手|去世"
)
_DISLIKE = re.compile(r"\b(?:hate|dislike|avoid|can ' t (?:stand|get into)|not a fan)|讨厌")
_FRAME = frozenset(
    terms(
        "used longer anymore previously formerly gave given quit stopped dropped sold rid scrapped cancelled canceled"
        " instead gone moved switched changed grown died ditched left tired lost interest actually really lately"
        " recently like love enjoy prefer hate dislike fan big huge honestly absolutely totally quite now new taste"
        " idea trying want need help make sure currently 卖 戒 辞 退 停 取消 以前 之前 原来 不再 喜欢 把 那 辆 掉"
    )
)
_CHANGE = re.compile(
    r"\b(?:now|instead|switch\w*|chang\w*|moved|relocated|transferred|these days|new|started|joined|traded)\b"
    r"|现在|如今|[改换调搬转新]|跳槽",
    re.IGNORECASE,
)
_SOMEONE = re.compile(r"(?:s?he|his|her)\b|[他她](?!们)", re.IGNORECASE)
"""Nothing tells whether two such statements are about one person."""
_ADDS = re.compile(r"\b(?:also|as well|too|another|second)\b|[也还另]", re.IGNORECASE)
_PASSING = re.compile(
    r"\b(?:until|till|staying|visiting|trip|holiday|vacation|hotel|temporar\w+|for (?:now|a (?:few|couple|week|while))"
    r"|nearly|almost|might|thinking (?:of|about)|considering|didn't|haven't|yet"
    r"|(?:never|not|don't|won't) (?:quit|stop|give up))\b"
    r"|出差|旅游|酒店|暂时|临时|这几天|差点|考虑|可能|还没",
    re.IGNORECASE,
)
"""The later tells of an exception, or of what has not happened."""
_DID = re.compile(
    r"\bI (?:(?:just|also|actually|only) )*"
    r"(?:\w{2,}[^e]ed|spent|paid|ran|swam|slept|ate|drank|bought|did|hit|got|had|took)\b"
    r"|[花走跑睡吃喝买]了"
)
_SHORT, _LONG, _NEAR, _FEW_FIGURES = 24, 40, 4, 2
_PLAINLY_KEPT, _MAY_BE_HEALTH = 1.5, 0.15


def ground(earlier: Reading, later: Reading) -> Ground:
    old, new = earlier.parsed, later.parsed
    asks = old.text.endswith(("?", "？")) or new.text.endswith(("?", "？"))
    if asks or _PASSING.search(new.text) or not _are_of_the_same_people(old.text, new.text):
        return NO_GROUND
    found = _by_the_words(earlier, later)
    if found is TAKEN_BACK:
        may_end = not _DID.search(old.text)  # What happened stays true.
    else:
        may_end = found is NEW_FIGURE or not _has_several_facts(old.text)
    # An allergy or a medicine that is wrongly struck out can do harm.
    is_about_health = earlier.kinds[KINDS.index("health")] >= _MAY_BE_HEALTH
    return found if may_end and not is_about_health else found._replace(sure=math.inf)


def _by_the_words(earlier: Reading, later: Reading) -> Ground:
    old, new = earlier.parsed, later.parsed
    if (share := _share_taken_back(old, new)) >= 0.45:
        return TAKEN_BACK if share >= 0.7 else PARTLY_TAKEN_BACK
    length = max(len(old.words), len(new.words))
    # What was spent on one day is not replaced by what was spent on the next.
    is_logged = bool(_DID.search(old.text)) and bool(old.figures)
    if contradicts(old.text, new.text):
        if slot(old.text):
            return OTHER_NAME if _ends_in_a_name(old.text) and _ends_in_a_name(new.text) else CONTRADICTION
        return NO_GROUND if is_logged else CONTRADICTION
    if length <= _LONG and not is_logged and _has_new_figure(old, new):
        return NEW_FIGURE if len(old.figures) <= _FEW_FIGURES else ONE_OF_SEVERAL_FIGURES
    if _ADDS.search(new.text):
        return NO_GROUND
    tells_of_change = bool(_CHANGE.search(new.text))
    attribute = 1 + int(later.attributes[1:].argmax())
    # The earlier may tell several attributes, as "I work nights at the depot" does, and each then gets a share.
    is_rival = later.attributes[attribute] >= 0.4 and earlier.attributes[attribute] >= 0.12
    if length <= _LONG and is_rival and tells_of_change:
        return CHANGED_ATTRIBUTE
    are_plain = length <= _SHORT and min(earlier.keep, later.keep) > _PLAINLY_KEPT
    are_logs = is_logged or bool(_DID.search(new.text) and new.figures)
    return WORD_OF_CHANGE if are_plain and not are_logs and (tells_of_change or _PAST.search(new.text)) else NO_GROUND


def _are_of_the_same_people(old: str, new: str) -> bool:
    """Not if one is about a relative, a colleague or a name that the other does not mention."""
    if _SOMEONE.match(old) or _SOMEONE.match(new):
        return False
    return _subject(old).lower() in new.lower() and _subject(new).lower() in old.lower()


def _subject(text: str) -> str:
    """Empty if it is the speaker, or a thing."""
    who = OTHERS.search(text[:24])
    if who and re.fullmatch(r"(?:(?:my|our) (?:\w+ )?|我们?的?家?)?", text[: who.start()], re.IGNORECASE):
        return who[0]
    return leading_name(text)


def _has_several_facts(text: str) -> bool:
    return sum(bool(content_terms(part)) for part in re.split(r"[,;，；] ?(?!\d)| and | with (?=my )", text)) > 1


def _ends_in_a_name(text: str) -> bool:
    return bool(re.search(r" (?:in|to|at|for|is) [A-Z]\w+(?: [A-Z]\w+)*(?: now)?\W*$", text))


def _clauses(parsed: Parsed) -> Iterator[tuple[str, dict[str, float]]]:
    """Each as text, and with its telling words."""
    for _, group in itertools.groupby(range(len(parsed.words)), lambda n: parsed.clauses[n]):
        places = list(group)
        text = " ".join(parsed.words[n] for n in places)
        yield text if text.isascii() else text.replace(" ", ""), _telling(parsed, places)


def _telling(parsed: Parsed, places: list[int] | None = None) -> dict[str, float]:
    undated = (n for n in places or range(len(parsed.words)) if parsed.figures.get(n) != "day")
    weights = ((parsed.stems[n], 1.0 if n in parsed.figures else float(parsed.weights[n])) for n in undated)
    return {stem: weight for stem, weight in weights if weight and stem not in _FRAME}


def _share_taken_back(old: Parsed, new: Parsed) -> float:
    """Of the telling words in a clause of the later that speaks of the past, the share that the earlier says is so."""
    share = 0.0
    held = [(text, words) for text, words in _clauses(old) if not _PAST.search(text)]
    # In "I used to hate olives, but now I love them" the thing is named only where it is past.
    if held and re.search(r"\b(?:it|them|him|her|his|their)\b", " ".join(text for text, _ in held)):
        turned = [words for text, words in _clauses(old) if _PAST.search(text) and _DISLIKE.search(text)]
        held += [("", words) for words in turned]
    for text, gone in _clauses(new):
        if gone and _PAST.search(text):
            disliked = bool(_DISLIKE.search(text))
            alike = {word for was, words in held if bool(_DISLIKE.search(was)) == disliked for word in words}
            # The same Chinese word may be cut into other pieces in the other sentence.
            run = "".join(was for was, _ in held)
            alike |= {word for word in gone if is_unspaced(word) and len(word) > 1 and word in run}
            met = sum(weight for word, weight in gone.items() if word in alike)
            if max(gone, key=lambda word: gone[word]) in alike:
                share = max(share, met / sum(gone.values()))
    return share


def _has_new_figure(old: Parsed, new: Parsed) -> bool:
    """Whether a figure has given way to another of its kind, among the same words."""
    olds, news = ({n: side.words[n].lstrip("v").replace(",", "") for n in side.figures} for side in (old, new))
    for (m, kind), (n, other) in itertools.product(old.figures.items(), new.figures.items()):
        if kind == other and news[n] not in olds.values():
            if olds[m] in news.values() and not {"from", "从"} & set(new.words):
                continue
            here, there = _around(old, m), _around(new, n)
            met = (_share_met(old, here, new, there), _share_met(new, there, old, here)) if here and there else (0, 0)
            # If each has a word that the other lacks, as a lunch budget and a travel budget do, they are two things.
            if max(met) > 0.99 and min(met) >= 0.5:
                return True
    return False


def _around(parsed: Parsed, at: int) -> list[int]:
    """The telling words that are nearest to a figure, those of its own clause first."""
    telling = [n for n in np.flatnonzero(parsed.weights).tolist() if parsed.stems[n] not in _FRAME]
    return sorted(telling, key=lambda n: abs(n - at) + 4 * (parsed.clauses[n] != parsed.clauses[at]))[: 2 * _NEAR]


def _share_met(one: Parsed, here: list[int], other: Parsed, there: list[int]) -> float:
    nearest = here[:_NEAR]
    similar = one.vectors[nearest].astype(np.float32) @ other.vectors[there].astype(np.float32).T
    met = np.array([one.stems[m] in {other.stems[n] for n in there} for m in nearest]) | (similar.max(axis=1) > 0.7)
    return float(one.weights[nearest] @ met / one.weights[nearest].sum())
