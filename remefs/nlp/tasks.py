"""Whether a statement says, in a task's own words, that it is done. Pure, and cautious."""

import re

from remefs.nlp.wording import without_dates, without_speaker
from remefs.notes.terms import STOP_WORDS, is_unspaced, terms
from remefs.patterns import regex

_IRREGULAR = (
    "bought:buy brought:bring built:build chose:choose chosen:choose dealt:deal drew:draw fed:feed found:find "
    "gave:give given:give made:make met:meet paid:pay ran:run rang:ring rebuilt:rebuild rewritten:rewrite "
    "rewrote:rewrite sent:send sold:sell spoke:speak taken:take told:tell took:take written:write wrote:write"
)
_PRESENT = dict(pair.split(":") for pair in _IRREGULAR.split())
_PAST = regex(rf"\b(?:\w{{2,}}ed|{'|'.join(_PRESENT)})\b", re.IGNORECASE)
_PASSIVE = regex(rf"\b(?:is|are|was|were|been|got) (?:now |finally |all )?({_PAST.pattern}|done\b)", re.IGNORECASE)
_FINISHED = frozenset(terms("done finished completed"))
_DONE_ZH = regex(r"了|已|完成")
_NOT_YET = regex(
    r"\b(?:not|never|no|nobody|will|would|should|must|needs?|to be|if|once|when|until|unless|almost|nearly|partly|half"
    r"|partially|maybe|probably|hopefully|thought|wish|but|tried|failed to|started)\b|n['’]t|['’]ll|[?？]"
    r"|[没不未要该吗但]|如果|打算|准备|开始|一半|差点|明天",
    re.IGNORECASE,
)
_FRAME = regex(
    r"\b(?:the user(?:'s)?|to-?do|(?:needs?|promised|plans?|wants?|remember) to|remind|must"
    r"|still|please|finally|just)\b"
    r"|\b(?:by|before|tomorrow|today)\b.*|用户|待办|记得|提醒|需要|已经|完成|[我要得把了已完好的]",
    re.IGNORECASE,
)


def may_be_done(statement: str) -> bool:
    """Whether it tells, with no reserve, of anything that has happened."""
    happened = _PAST.search(statement) or _PASSIVE.search(statement) or _DONE_ZH.search(statement)
    return bool(happened) and not _NOT_YET.search(statement)


def says_done(statement: str, task: str) -> bool:
    """ "Sent the form" and "The form is done" finish "Send the form". "Mum called" does not finish "Call Mum"."""
    if not may_be_done(statement) or len(wanted := _words(task)) < 2:
        return False
    said = _words(statement)
    if is_unspaced(wanted[0]):
        # The verb, of one character or two, may come after its object.
        orders = (wanted[n:] + wanted[:n] for n in range(3))
        return bool(_DONE_ZH.search(statement)) and not _DONE_ZH.search(task) and any(_has(said, o) for o in orders)
    verb, *thing = wanted
    past, past_in_task = (set(_words(" ".join(_PAST.findall(text)))) for text in (statement, task))
    if verb in past_in_task:
        return False
    if _has(said, wanted) and (verb in past or any(_has(said, [word, *wanted]) for word in _FINISHED)):
        return True
    passive = {word for form in _PASSIVE.findall(statement) for word in terms(_PRESENT.get(form.lower(), form))}
    rest = [word for word in said if word not in passive]
    return not passive.isdisjoint({verb, *_FINISHED}) and rest in (thing, wanted)


def _words(text: str) -> list[str]:
    plain = _FRAME.sub(" ", without_dates(without_speaker(text))).lower()
    kept = (_PRESENT.get(word, word) for word in re.findall(r"[\w'’]+", plain) if word not in STOP_WORDS)
    return [term for term in terms(" ".join(kept)) if len(term) == 1 or not is_unspaced(term)]


def _has(words: list[str], run: list[str]) -> bool:
    return any(words[n : n + len(run)] == run for n in range(len(words)))
