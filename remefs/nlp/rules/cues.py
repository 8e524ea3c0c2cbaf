"""Signs, in English and Chinese, that a sentence is worth remembering, and of what kind it is."""

import itertools
import re

from remefs.nlp.rules.verbatim import quoted_spans
from remefs.notes.terms import STOP_WORDS, is_unspaced, terms


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("'", "['’]"), re.IGNORECASE)


_SELF = _cue(r"\b(?:I|my|me|mine|we|our)\b|我")
_OTHER = _cue(r"\byou(?:r|rs)?\b|[你您]")
_TIME = _cue(
    r"\b(?:yesterday|today|tonight|tomorrow|last|next|ago|since|recently|lately|just|weekend|week|month|years?"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b|[昨今明前后][天晚年]|[上下这]个?(?:周|星期|月)|周[一二三四五六日末]|最近"
    r"|去年"
)
_PAST = _cue(
    r"\b(?:I|we)(?:'ve)? (?:\w+ )?(?:\w{2,}ed|went|got|took|made|had|bought|met|won|lost|saw|found|left"
    r"|began|read|wrote|ran)\b|(?:了|过(?!敏))[^，。]"
)
_NAME = re.compile(r"(?<=[a-z] )[\"A-Z][a-zA-Z]|《")
_NUMBER = _cue(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|first|second|third)\b")
_COURTESY = _cue(
    r"\b(?:thanks?|thank you|hello|hi|hey|bye|wow|awesome|great|amazing|cool|nice|glad|congrats|congratulations|sorry"
    r"|appreciate|sounds|sure|okay|ok|yeah|agree|definitely|totally|keep (?:it )?up|take care"
    r"|good luck)\b|谢谢|你好|好的|再见|不客气|收到"
)
_REQUEST = _cue(
    r"^(?:please|can you|could you|run|show|fix|try|look|check|list|open|let's|let me|go ahead"
    r"|continue)\b|^(?:请|帮我|继续)"
)
_KINDS = {
    "open-item": _cue(
        r"\b(?:(?:I|we) (?:still |also )?(?:need|have|plan|must|am going|are going) to|remind me|to-?do"
        r"|deadline|don't forget|is due)\b"
        r"|待办|记得|别忘|提醒我|截止|还[要得需]|打算"
    ),
    "lesson": _cue(
        r"\b(?:turns? out|turned out|lesson|root cause|the (?:fix|cause|problem|trick) (?:is|was)"
        r"|next time|learn(?:ed|t) that)\b|原来|教训|原因是|下次"
    ),
    "preference": _cue(
        r"\b(?:I|we) (?:\w+ |don't )?(?:like|love|prefer|hate|dislike|enjoy|can't stand)\b"
        r"|\bfavou?rite\b|\bfrom now on\b"
        r"|^(?:please )?(?:always|never)\b|喜欢|讨厌|偏好|最爱|不爱|以后都|以后请"
    ),
    "implied-preference": _cue(
        r"\b(?:I|we) (?:always|usually|never|often)\b|\btoo (?:long|wordy|short|formal)\b|我(?:总是|通常|一般"
        r"|从不|每天)|太[长啰]"
    ),
}
_DECISION = _cue(
    r"\b(?:decided?|agreed|we(?:'ll| will) use|chose|remember that|allergic|must|shall)\b|决定|记住|过敏|必须|应当"
)
_ABOUT_ONESELF = _cue(
    r"\b(?:I(?:'m| am) (?:a|an|from)|I (?:live|work|have|own|speak)|my \w+ is)\b|我(?:叫|住|是|在|有|的.{1,6}[是叫])"
)
_SENTENCE = re.compile(r"(?<=[.!?])(?<!\b[A-Z][a-z]\.)(?<!\b[A-Za-z]\.)\s+(?![a-z])|(?<=[。！？])|\n")
_CODE = re.compile(r"```.*?(?:```|\Z)|^~~~.*?(?:^~~~|\Z)", re.DOTALL | re.MULTILINE)
_BLOCK_QUOTE = re.compile(r"^ {0,3}>[> \t]*+(.*\S)", re.MULTILINE)
_MARKERS = re.compile(r"(?:[-*>]++(?:\s++|$)|•\s*+)*")
VERBS_OF_TELLING = frozenset(terms("love prefer need use decide always usually remember new 喜欢 决定 需要"))
_FILLER = frozenset(
    terms(
        "really just also lot thing get got like know think want going way feel make time much one even still well said"
    )
)


def sentences(text: str) -> list[str]:
    """Blocks of code are left out. A quotation stays in one piece, and a quoted line gets quotation marks."""
    text = _BLOCK_QUOTE.sub(_in_quotation_marks, _CODE.sub("\n", text))
    inside = {at for start, end in quoted_spans(text) for at in range(start + 1, end)}
    ends = [end.end() for end in _SENTENCE.finditer(text) if end.start() not in inside]
    found = (text[start:end].strip() for start, end in itertools.pairwise([0, *ends, len(text)]))
    return [sentence for part in found if (sentence := _MARKERS.sub("", part, count=1))]


def _in_quotation_marks(line: re.Match[str]) -> str:
    return "\n".join(f"“{sentence}”" for sentence in _SENTENCE.split(line[1]) if sentence)


def content_terms(text: str) -> list[str]:
    """The terms that say what it is about."""
    return [
        t
        for t in terms(text)
        if len(t) > 1 and t not in STOP_WORDS and t not in _FILLER and not (is_unspaced(t) and STOP_WORDS & set(t))
    ]


def kind_of(sentence: str) -> str:
    stated = next((kind for kind, cue in _KINDS.items() if cue.search(sentence)), None)
    return stated or (
        "event" if _PAST.search(sentence) or (_TIME.search(sentence) and _SELF.search(sentence)) else "fact"
    )


def speaks_of_time(text: str) -> bool:
    return bool(_TIME.search(text))


def is_a_finding(sentence: str) -> bool:
    """All that is kept of what an agent says by itself."""
    return bool(_KINDS["lesson"].search(sentence) or re.search(r"\b(?:decided|agreed)\b|决定", sentence))


def worth(sentence: str) -> float:
    """Above 1, it is worth a line of a card."""
    words = set(content_terms(sentence))
    if sentence.endswith(("?", "？")) or "[key]" in sentence or not 0 < (content := len(words)) < 150:
        return 0.0
    marked = any(cue.search(sentence) for cue in (*_KINDS.values(), _DECISION, _ABOUT_ONESELF))
    if content == 1 and (not marked or words <= VERBS_OF_TELLING):  # "I like tea" counts, and "I love it" does not.
        return 0.0
    score: float = 0.35 * min(content, 8) ** 0.75 + 1.0 * marked + 0.6 * min(2, len(_NAME.findall(sentence)))
    for cue, weight in ((_SELF, 0.4), (_TIME, 1.0), (_PAST, 0.9), (_NUMBER, 0.7), (_OTHER, -0.8), (_COURTESY, -0.6)):
        score += weight * bool(cue.search(sentence))
    return score - 1.5 * (not marked and bool(_REQUEST.search(sentence)))
