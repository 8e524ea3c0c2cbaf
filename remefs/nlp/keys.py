"""The key by which capture knows a statement again. Frozen: receipts store it, and every replica must get the same.

To understand more wordings, change a `Language`. A change here has every vault write known statements again.
"""

import hashlib
from datetime import date

from remefs.nlp.wording import in_third_person, without_dates
from remefs.notes.dates import find_date
from remefs.notes.terms import terms
from remefs.patterns import regex

_ONE_VALUE = {
    "home": regex(
        r"\b(?:lives?|living|moved|relocated|based|resides?) (?:now |back )?(?:in|to) (?=[A-Z])"
        r"|住在|搬(?:家)?[到去至]了?|定居在?"
    ),
    "work": regex(
        r"\b(?:works?|working|job) (?:now )?(?:at|for) (?=[A-Z])"
        r"|就职于|入职了?|跳槽[到去]了?|在(?=[^，。]{2,12}(?:工作|上班))"
    ),
    "name": regex(r"\bname is |\bis called |名字[是叫]|改名[为叫]"),
    "favourite": regex(r"(?<=favorite )\w+ is |(?<=favourite )\w+ is |最喜欢的[^，。是]{1,4}是"),
}
_FROM_NOW = regex("目前|如今")
_VALUE = regex(r"[^\s,.;，。；]+")


def statement_key(text: str, kind: str, day: date) -> str:
    """The same for the same words. An event can recur, and someone can move back, so those are news on another day."""
    words = terms(text)
    if find_single_value(text) or (kind == "event" and not find_date(text)):
        words.append(str(day))
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


def find_single_value(text: str) -> tuple[str, str, str] | None:
    """If it gives a home, a job, a name or a favourite: which of them, the words that lead up to it, and the value."""
    text = _FROM_NOW.sub("", without_dates(in_third_person(text)))
    for name, pattern in _ONE_VALUE.items():
        if (match := pattern.search(text)) and (value := _VALUE.match(text, match.end())):
            return name, text[: match.end() if name == "favourite" else match.start()], value[0]
    return None
