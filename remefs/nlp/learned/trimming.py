"""Cut what ties a sentence to its chat, and split it into what can stand alone. Pure."""

import re

from remefs.nlp.dating import capitalised
from remefs.nlp.people import FIRST_PERSON, SOMEONE_ELSE
from remefs.nlp.text import content_terms
from remefs.nlp.verbatim import verbatim_spans
from remefs.nlp.verbs import is_past
from remefs.patterns import regex

_LEAD_IN = regex(
    r"(?:(?:oh|ah|ha|well|ok|okay|so|and|also|yeah|yes|anyway|honestly|actually|you know|by the way|btw|fyi"
    r"|incidentally|that reminds me|on (?:another|a different|a related) note"
    r"|(?P<topic>(?:speaking|talking) (?:of|about) [^,]{1,60})"
    r"), +|(?:对了|另外|还有|话说|其实|顺便(?:说|提)一[下句]|说起来|哦|嗯)[，,] *)",
    re.IGNORECASE,
)
_POINTS_BACK = regex(r"\b(?:it|its|they|them|their|he|him|his|she|her|there|one|ones|mine|ours)\b", re.IGNORECASE)
_GREETING = regex(
    r"(?:hi|hiya|hey|hello|good (?:morning|afternoon|evening))(?: there| again)?[,!] +"
    r"|(?:[你您]们?好|大家好|[早晚]上好|下午好|嗨|哈[喽啰])[呀啊]?[，,！!] *",
    re.IGNORECASE,
)
_AUXILIARY = r"(?:do|does|did|is|are|am|was|were|has|have|can|could|should|would|will|shall)(?:n['’]t)?"
_QUESTION_WORD = "(?:what|how|which|where|when|why|who)"
# These words are in a question's order, so they need no question mark.
_ASKS = (
    rf"(?:{_QUESTION_WORD}(?: \w+){{0,3}}? (?:do|does|did|can|could|should|would|will|shall|am) (?:I|we|you|u)"
    r"|(?:what|how|why)(?: much| many| long| often)? (?:do|does|can|should|would|is|are)"
    r"|(?:what|how)['’]?s(?![^,]*,)"
    rf"|{_AUXILIARY} (?:you|u|anyone)|(?:can|could|do|shall|am|should(?![^,]*,)) (?:I|we)|(?:is|are) there"
    r"|(?:is|does|will|would) it|any (?:\w+ )?(?:ideas?|tips|advice|thoughts|suggestions|recommendations)"
    r"|please (?:suggest|recommend|help|advise))\b"
)
_REST = r"(?:(?![.!?] ).){0,400}$"
_REQUEST = regex(
    rf"(?:(?:[,;]| [-–—]) +(?:(?:so|and|but) )?| (?:so|but) ){_ASKS}{_REST}"
    rf"|(?:[,;]| [-–—]) +(?:(?:so|and|but) )?(?:{_AUXILIARY}|{_QUESTION_WORD}|any\w*|got any|know any)\b"
    r"(?:(?! [-–—] )[^,;.?]){0,400}\?+$"
    r"|[，；](?:你能|能不能|可以帮|请帮|帮我|请问|有没有)[^。]*。?$|[，；][^，；。]*(?:[吗？?]|怎么办)[。？?]?$",
    re.IGNORECASE,
)
_SAYS_MORE = regex(
    r"\d|\b(?:always|never|from now on)\b|以后|今后|每次|.(?:[,;]| since| as| because) (?:I|my|we)\b|.，我",
    re.IGNORECASE,
)
"""A request that has a figure, a standing rule or a further statement in it stays."""
_NO_STATEMENT = regex(
    r"(?:if|before|while|assuming|now that|apropos|speaking|going back|not to"
    rf"|{_QUESTION_WORD}|{_AUXILIARY}(?= (?:I|we|you|it|there)\b))\b|如果|要是",
    re.IGNORECASE,
)
_ENOUGH = 2
_OF_ONESELF = regex("我[叫住在是有对]")
_CONTACT = regex(r"(?:我的?)?((?:联系)?(?:电话|手机)(?:号码?)?)[是为：: ]*(\+?\d[\d -]{5,}\d)")
_ABOUT_NOBODY_ELSE = regex("我(?:叫(?!了)|是[^的]+$|对.+过敏$)")
_ONLY_OF_PEOPLE = regex(
    r"住|在.*(?:工作|上班|上学|[做当读教].)|对.+过敏|是.*[师生员工人计士长理者]$"
    rf"|有.*(?:[病症]|高血压|{SOMEONE_ELSE.pattern})"
)


def trimmed(sentence: str) -> str:
    """Without a greeting or "By the way," at its start, or a request for help at its end."""
    greeting = _GREETING.match(sentence)
    rest = sentence[greeting.end() :] if greeting and content_terms(sentence[greeting.end() :]) else sentence
    while (lead := _LEAD_IN.match(rest)) and len(content_terms(rest[lead.end() :])) >= _ENOUGH:
        if lead["topic"] and _POINTS_BACK.search(rest[lead.end() :].partition(",")[0]):
            break
        rest = rest[lead.end() :]
    asks = _REQUEST.search(rest)
    quoted = asks and any(start <= asks.start() < end for start, end in verbatim_spans(rest))
    if asks and not quoted and _is_statement(rest[: asks.start()]) and not _SAYS_MORE.search(asks[0]):
        rest = rest[: asks.start()] + ("。" if asks[0][0] in "，；" else ".")
    return capitalised(rest) if rest != sentence and rest.partition(" ")[0].islower() else rest


def clauses(sentence: str) -> list[str]:
    """Each thing that the speaker says of themselves, if every one of them can stand alone."""
    if verbatim_spans(sentence):
        return [sentence]
    if _OF_ONESELF.match(sentence):
        return _chinese_clauses(sentence)
    parts = re.split(r"(?:,? and|,) (?=I\b)", sentence.rstrip("."))
    alone = all(re.match(r"I\b|[Mm]y name", part) and not _POINTS_BACK.search(part) for part in parts)
    alone = alone and not any(re.search(r"\b(?:but|and|so|though) \w+$", part) for part in parts[:-1])
    return [f"{part}." for part in parts] if alone and len(parts) > 1 else [sentence]


def _is_statement(text: str) -> bool:
    enough = 1 if FIRST_PERSON.search(text) or is_past(text.partition(" ")[0].lower()) else _ENOUGH + 1
    return len(content_terms(text)) >= enough and not _NO_STATEMENT.match(text)


def _chinese_clauses(sentence: str) -> list[str]:
    parts: list[str] = []
    for part in sentence.rstrip("。").split("，"):
        contact = _CONTACT.fullmatch(part.strip())
        if contact and parts and parts[-1].startswith(("我住", "我叫")) and not SOMEONE_ELSE.search(parts[-1]):
            parts.append(f"我的{contact[1]}是{contact[2]}")
            continue
        whole = f"我{part}" if parts and not part.startswith("我") and _keeps_the_subject(parts[-1], part) else part
        if not _OF_ONESELF.match(whole) or re.search("(?<![其吉])[他她它]", whole):
            return [sentence]
        parts.append(whole)
    return [f"{part}。" for part in parts] if len(parts) > 1 else [sentence]


def _keeps_the_subject(before: str, clause: str) -> bool:
    """A clause with no subject may be about whoever or whatever the one before it brought in."""
    if _ABOUT_NOBODY_ELSE.match(before):
        return before.startswith("我叫") or bool(_ONLY_OF_PEOPLE.match(clause))
    is_a_place = before.startswith(("我住", "我在")) and _ONLY_OF_PEOPLE.match(before[1:])
    return bool(is_a_place and not SOMEONE_ELSE.search(before) and _ONLY_OF_PEOPLE.match(clause))
