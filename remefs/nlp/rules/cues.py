"""Signs, in English and Chinese, that a sentence is worth remembering, and of what kind it is."""

import re

from remefs.nlp.dating import TIME_WORDS
from remefs.nlp.language import Trait
from remefs.nlp.lasting import settles
from remefs.nlp.scope import holds_beyond_a_project, is_for_all_work
from remefs.nlp.text import VERBS_OF_TELLING, content_terms
from remefs.patterns import regex


def _cue(pattern: str) -> re.Pattern[str]:
    return regex(pattern.replace("'", "['’]"), re.IGNORECASE)


_SELF = _cue(r"\b(?:I|my|me|mine|we|our)\b|我")
_OTHER = _cue(r"\byou(?:r|rs)?\b|[你您]")
_PAST = _cue(
    r"\b(?:I|we)(?:'ve)? (?:\w+ )?(?:\w{2,}ed|went|got|took|made|had|bought|met|won|lost|saw|found|left"
    r"|began|read|wrote|ran)\b|(?:了|过(?!敏))[^，。]"
)
_RECURRING = _cue(
    r"\b(?:every|each|once a|twice a|times a|per) (?:other )?\w+|\b(?:mon|tues|wednes|thurs|fri|satur|sun)days\b"
    r"|每个?(?:周|星期|月|年)[一二三四五六日末底初]?"
)
_NAME = regex(r"(?<=[a-z] )[\"A-Z][a-zA-Z]|《")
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
HEALTH = _cue(
    r"\ballerg|\banaphyla|\bepi-?pen|\bco?eliac|\bintoleran|\bdiagnosed|\bdiabet|\bepilep|\basthma|\b\d+ ?(?:mg|mcg)\b"
    r"|过敏|不耐受|确诊|糖尿病|高血压|哮喘|癫痫|心脏病"
)
_ABOUT_ONESELF = _cue(
    r"\b(?:I(?:'m| am) (?:a|an|from)|I (?:live|work|have|own|speak)|my \w+ is)\b|我(?:叫|住|是|在|有|的.{1,6}[是叫])"
)
_WEIGHTS = {_SELF: 0.4, TIME_WORDS: 1.0, _PAST: 0.9, _NUMBER: 0.7, _OTHER: -0.8, _COURTESY: -0.6}
TRAITS = {
    Trait.FINDING: regex(rf"(?i:{_KINDS['lesson'].pattern})|\b(?:decided|agreed)\b|决定"),
    Trait.REFERS_BACK: regex(
        r"^(?:(?:And |But |So )?(?:It|Its|That|This|They|Their|These|Those|He|She|His|Her)\b|[它他她这那])"
    ),
    Trait.ABOUT_USER: regex(r"\b(?:[Tt]he user|User|I|[Mm]y|me)\b|用户|我"),
    Trait.WISH: regex(
        r"\b(?:prefer\w*|(?:dis)?likes?|loves?|hates?|enjoys?|favou?rite|always|never|avoids?|wants?)\b"
        r"|^(?:please|keep|use|don't|do not|explain|answer|reply|be)\b|喜欢|讨厌|偏好|最爱|不爱|不要|希望|^请",
        re.IGNORECASE,
    ),
    Trait.ABOUT_STYLE: regex(
        r"\b(?:expla(?:in|nation)\w*|answers?|repl(?:y|ies)|responses?|examples?|analog(?:y|ies)|step.by.step|bullets?"
        r"|concise|terse|verbose|wordy|jargon|diagrams?|summar(?:y|ies))\b|解释|讲解|回答|回复|举例|例子|简洁|简短|啰嗦|术语",
        re.IGNORECASE,
    ),
}


def kind_of(sentence: str) -> str:
    if is_for_all_work(sentence):
        return "preference"
    dated = TIME_WORDS.search(_RECURRING.sub("", sentence)) and _SELF.search(sentence)
    happened = (_PAST.search(sentence) or dated) and not settles(sentence)
    return next((kind for kind, cue in _KINDS.items() if cue.search(sentence)), "event" if happened else "fact")


def worth(sentence: str) -> float:
    words = set(content_terms(sentence))
    if sentence.endswith(("?", "？")) or "[key]" in sentence or not 0 < (content := len(words)) < 150:
        return 0.0
    marked = any(cue.search(sentence) for cue in (*_KINDS.values(), _DECISION, _ABOUT_ONESELF))
    marked = marked or holds_beyond_a_project(sentence)
    if content == 1 and (not marked or words <= VERBS_OF_TELLING):  # "I like tea" counts, and "I love it" does not.
        return 0.0
    score: float = 0.35 * min(content, 8) ** 0.75 + (1.0 if marked else 0.0)
    score += 0.6 * min(2, len(_NAME.findall(sentence)))
    for cue, weight in _WEIGHTS.items():
        if cue.search(sentence):
            score += weight
    return score - 1.5 if not marked and _REQUEST.search(sentence) else score
