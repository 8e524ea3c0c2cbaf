"""Whether a sentence lasts, where its form misleads: a decision does, and a pointer or a work order does not. Pure."""

import re

from remefs.patterns import regex

_DECIDED = r"(?:decided|agreed(?! with\b)|chose|chosen|opted|resolved to|settled on|standardi[sz]ed on)\b"
_SETTLES = regex(
    rf"\b(?:we|team|it (?:was|has been))(?:['’]ve| have| has| had)?(?: \w+){{0,2}} {_DECIDED}"
    # One person also decides to go for a walk, so there it must be a choice of how to go on.
    rf"|\b{_DECIDED} (?:on|against|that|not to|never to"
    r"|to (?:use|keep|drop|stop|adopt|stick|switch|replace|stay with))\b"
    r"|\b(?:switched(?! o(?:n|ff)\b)|migrated|renamed)\b[^.,;]{0,80} to\b"
    r"|\b(?:changed|moved|(?:up|down)graded|raised|lowered|increased|reduced|bumped)\b"
    r"[^.,;]{0,80} from [^,;]{1,40} to\b"
    r"|(?:我们|团队|大家)[^，。]{0,8}(?:决定|商定|约定|选定|敲定)|决定(?:[使采改]?用|不再|以后|放弃|保留)|改[用成为]|换成|迁移到",
    re.IGNORECASE,
)
_CODE = r"(?:`|#\d|[\w/-]{1,60}(?:_|\.[a-z]|\(\))|(?-i:[a-z]{1,30}[A-Z]))"
_ORDER = regex(
    r"(?:(?:please|now|ok|okay),? )*(?:fix|debug|implement|refactor|investigate|look (?:at|into)|(?:find|figure) out"
    rf"|have a look at) (?:(?:the|this|that|these|those|it|why|\w+ #?\d+)\b|{_CODE})"
    rf"|(?:请?帮我|请(?=[^，]{{0,30}}?(?:[这那]|一下|第 ?\d|{_CODE})))(?:修复|调试|实现|重构|排查)",
    re.IGNORECASE,
)
"""It names one thing. "Fix typos" is a rule, and "Debug builds are slow" no order at all."""
_SAYS_MORE = regex(
    r"\b(?:I|my|we|our|always|never|only|before|after|first|when|whenever|if|by|every|each|must|should|instead|not"
    r"|from now on|going forward|future|tomorrow|next|later)\b|n['’]t\b"
    r"|^[^,;:]*\b(?:all|any|as|for|no|rather|unless|using|with|without)\b"
    r"|(?<!\bplease)(?<!\bnow)(?<!\bok)(?<!\bokay)[,;:] (?!(?:it|they|which|please)\b)|，(?!它)"
    r"|(?<!帮)我|[不别先每都]|[以今]后|总是|必须|务必|一[律定]|所有|保持|而非|[时前后][，,要请]",
    re.IGNORECASE,
)
"""A rule, a method, a task for later, or something about the speaker or about another thing."""
_LINK = r"(?:!?\[\[[^\[\]\n]{1,300}\]\]|\[[^\[\]\n]{0,300}\]\([^()\s]{1,500}\))"
_LEAD = (
    r"(?:(?:please )?(?:see|refer to|compare|cf\.)(?: also)?|also see|related(?: notes?)?|(?:go )?back to"
    r"|(?:read )?more(?: details| information| info)? (?:is |are )?(?:in|at|on)|details (?:are )?(?:in|at)"
    r"|(?:详情|更多)?请?(?:[参详另]见|参[考阅]|见)|相关(?:笔记|链接)?)"
)
_FOR_MORE = r"for (?:more|(?:more |further |the )?(?:details|information|info|background|context))"
_POINTER = regex(
    rf"(?:^|(?<=[.!?] )|(?<=[。！？]))(?:[-*+] )?\(?(?:{_FOR_MORE},? )?{_LEAD}[:：]? ?{_LINK}"
    rf"(?:[,，、]? ?(?:and |or |[和及] ?)?{_LINK}){{0,20}}(?: {_FOR_MORE})?\)?(?:[.。]\)? *|\s*$)",
    re.IGNORECASE | re.MULTILINE,
)


def settles(sentence: str) -> bool:
    """Whether it tells of a decision or a change, which happened once and holds from then on."""
    return bool(_SETTLES.search(sentence))


def without_pointers(text: str) -> str:
    """Less the sentences that are only "see" and links."""
    return _POINTER.sub("", text) if "[" in text else text


def is_work_order(sentence: str) -> bool:
    """Whether it only tells an agent what to do now."""
    return bool(_ORDER.match(sentence)) and not _SAYS_MORE.search(sentence)
