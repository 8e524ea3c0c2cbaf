"""Turn a claim back into the first person, which is how the classifier knows statements."""

import re

from remefs.nlp.verbs import ADVERB, MODAL, SMALL_WORD, first_person, is_finite
from remefs.patterns import regex

_PREFIX = regex(r"^(?:The user|用户)(?: said: |说：)")
_USER = regex(
    rf"(?:\b(?P<asks>[Dd]oes|[Dd]oesn't|Is) )?\b[Tt]he user\b(?!-)(?P<adverbs>(?: (?i:{ADVERB})\b){{0,4}})"
    r"(?: (?!the user\b)(?P<word>\w+(?:'t)?))?"
)
_NEAR = 20
_TAKES_AN_OBJECT = regex(
    r"\b(?:for|to|with|at|on|by|from|of|about|(?:help|give|make|let|tell|show|remind|send|put|ask|get|leave|keep|drive"
    r"|call|cost|owe|bring|pay|take|wish|find|suit)(?:s|d|ed|ing)?"
    r"|given|giving|making|driving|gave|made|told|took|sent|got|kept|left|paid) $",
    re.IGNORECASE,
)
_AUXILIARY = regex(rf"(?:is|has|was|had|does|did)(?:n't)?|{MODAL.pattern}")
_PLURAL_VERB = regex(r" (?:are|were|have)(?:n't)?\b")
_OF_SOFTWARE = regex(
    r"(?:service|table|interface|account|model|database|data|guide|manual|name|id|agent|record|profile|setting|session"
    r"|list|page|api|base|story|experience|input|role|group|schema|module)s?",
    re.IGNORECASE,
)
# Chinese has no verb endings to go by, so it takes the words that make 用户 part of a longer noun.
_USER_ZH = regex(
    r"(?<![新老个万])(?<!付费|活跃|注册|普通|所有|们的|企业|目标)用户(?!表(?![示哥姐弟妹现演达白扬])|名(?![字叫下])|数(?![学了])"
    r"|[量组端](?![了过织建装着])|群|体验|界面|服务(?![于过])|中心|画像|反馈(?![了过])|手册|文档|权限|信息|系统|模块|增长|留存"
    r"|列表|接口|协议|故事|需求|管理(?![着了过一])| ?(?i:id|api)(?![A-Za-z]))"
)
_SHORT_FORMS = {"I'm": "I am", "I've": "I have", "I'll": "I will", "I'd": "I would"}


def as_said(statement: str) -> str:
    """A sentence and the claim that is made of it mostly come out the same, so the classifier reads them once."""
    text = _USER_ZH.sub("我", _PREFIX.sub("", statement)).replace("’", "'")
    text = _USER.sub(_pronoun, re.sub(r"\b[Tt]he user's\b", "my", text))
    text = re.sub(r"\bI'\w+", lambda found: _SHORT_FORMS.get(found[0], found[0]), text)
    return text[:1].upper() + text[1:].removesuffix(".")


def _pronoun(found: re.Match[str]) -> str:
    """The user is "I" before a verb and "me" after one. In "the user service" it is neither."""
    before = found.string[max(0, found.start() - _NEAR) : found.start()]
    adverbs, word = found["adverbs"], found["word"] or ""
    rest, lower = adverbs + (word and f" {word}"), word.lower()
    is_name = word.istitle() or (not adverbs and _OF_SOFTWARE.fullmatch(word) and not is_finite(lower))
    if found["asks"]:
        return found[0] if is_name else f"{first_person(found['asks'].lower())} I{rest}"
    is_object = _TAKES_AN_OBJECT.search(before)
    is_plural = not adverbs and lower.endswith("s") and _PLURAL_VERB.match(found.string, found.end())
    is_verb = is_finite(lower) and not (is_name or is_plural)
    if _AUXILIARY.fullmatch(lower) or (is_verb and not is_object):
        verb = first_person(lower)
        return f"I{adverbs} {verb.upper() if word.isupper() else verb}"
    if is_plural or (not adverbs and _OF_SOFTWARE.fullmatch(word)):
        return found[0]
    if (
        re.search(rf"\b(?:and|did|{MODAL.pattern}) $", before, re.IGNORECASE)
        and word
        and not SMALL_WORD.fullmatch(lower)
    ):
        return f"I{rest}"
    if is_object or adverbs or not word or SMALL_WORD.fullmatch(lower):
        return f"{'me' if found[0].startswith('the') else 'I'}{rest}"
    return found[0]
