"""Find what a short correction, such as "sorry, at 4", corrects. Pure."""

import re
from collections.abc import Sequence

from remefs.nlp.language import Turn
from remefs.nlp.rules.cues import worth
from remefs.nlp.text import sentences
from remefs.patterns import regex

_SHORT, _REACH = 80, 4
"""Characters, and turns back."""
_OPENS = regex(
    r"(?:(?:oh|ah|um)\W+|[哦啊噢]\W*)?(?:(?:sorry|oops|whoops|wait|no|actually|correction|my bad|my mistake|I meant?"
    r"|make (?:that|it))\b(?! (?:to|for|about|that you|problem|worries|thanks)\b)"
    r"|抱歉|对不起|不好意思|不对|不是|我?[说记打写]?错了|更正|应该是|改成)",
    re.IGNORECASE,
)
_OUTRIGHT = regex(
    r"\b(?:I meant|correction|make (?:that|it))\b|\w, not \w|[说记打写]错|更正|应该是|改成|[，,]\s*是|不是.+是", re.I
)
_VALUES = (
    regex(
        r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|noon)\b"
        r"|[一二两三四五六七八九十][点号月岁楼]",
        re.I,
    ),
    regex(
        r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|today|tomorrow|yesterday)\b"
        r"|(?:周|星期)[一二三四五六日天]|[昨今明后]天",
        re.I,
    ),
)


def corrected(turns: Sequence[Turn], n: int) -> tuple[int, str] | None:
    text = turns[n].text.strip()
    is_short_statement = len(text) <= _SHORT and "[key]" not in text and not text.endswith(("?", "？"))
    if not (turns[n].speaker and is_short_statement and _OPENS.match(text)):
        return None
    own = [k for k in range(n - 1, max(-1, n - 1 - _REACH), -1) if turns[k].speaker == turns[n].speaker]
    said = [(k, s) for k in own for s in reversed(sentences(turns[k].text)) if "[key]" not in s]
    said = [(k, sentence) for k, sentence in said if len(sentence) > _SHORT or not _OPENS.match(sentence)]
    # An apology alone corrects nothing: it must bring a value of a kind that was given, or say that it corrects.
    values = [value for value in _VALUES if value.search(text)]
    if found := next(((k, s) for k, s in said if any(value.search(s) for value in values)), None):
        return found
    return next(((k, s) for k, s in said if worth(s)), None) if _OUTRIGHT.search(text) else None
