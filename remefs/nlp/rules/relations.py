"""How two statements stand to each other, judged by their words alone. Pure, and cautious."""

import functools
import re
from itertools import islice

from remefs.nlp.rules.cues import content_terms
from remefs.notes.terms import is_unspaced, terms

_SAID = re.compile(r"^([^:：]{1,40}?)(?: said: |说：)")
_SIGN = re.compile(r"[$€£¥₹%<>≤≥]|(?<![0-9A-Za-z-])[-−](?=\d)")
_OWNS = re.compile(r"\b(?:has|have)(?= (?:an?|the|no) )")
_SELF = re.compile(r"\b(?:I|my)\b|我(?!们)")
_DATE = re.compile(
    r"(?:\b(?:[Oo]n|[Ii]n) (?:the week(?:end)? of )?| ?)\d{4}-\d\d(?:-\d\d)?(?: 那(?:个周末|一周))? ?"
    r"|\d{4}年(?:\d\d?月)?"
)
_IDLE = frozenset(
    terms("a an the really also still just very now do does has have is are am 也 很 还 了 的 是 现 已 经")
)
_DENIALS = frozenset(terms("not never no longer anymore cannot 不 没 再"))
_FIGURE = re.compile(r"\d.*|(?:mon|tues|wednes|thurs|fri|satur|sun)day|[一二两三四五六七八九十]")
_CLAUSE_END = re.compile(r"[,;，；(（]| (?=(?:with|without|and|because|since|at|in|for|on|from|when)\b)")
_MOST_CLAUSES = 100
_ONE_VALUE = {
    "home": re.compile(
        r"\b(?:lives?|living|moved|relocated|based|resides?) (?:now |back )?(?:in|to) (?=[A-Z])"
        r"|住在|搬(?:家)?[到去至]了?|定居在?"
    ),
    "work": re.compile(
        r"\b(?:works?|working|job) (?:now )?(?:at|for) (?=[A-Z])"
        r"|就职于|入职了?|跳槽[到去]了?|在(?=[^，。]{2,12}(?:工作|上班))"
    ),
    "name": re.compile(r"\bname is |\bis called |名字[是叫]|改名[为叫]"),
    "favourite": re.compile(r"(?<=favorite )\w+ is |(?<=favourite )\w+ is |最喜欢的[^，。是]{1,4}是"),
}
SLOT_WORDS = {
    "home": terms("lives moved relocated based resides 住在 搬到 搬去 定居"),
    "work": terms("works job 工作 上班 就职 入职 跳槽"),
}
_OF_NOBODY = frozenset(terms("recently currently new own 刚 最 近"))
_SUPPOSING = re.compile(r"\b(?:if|when|unless|until|before|wish\w*|suppose|imagine)\b|如果|要是|假如|以前|之前", re.I)
_USER_LAST = re.compile(
    r"(?:(?<!of the )\b[Uu]ser|用户)(?:'s \w+ (?:\w+ is )?| (?:\w+ly |is |has |just |now |still ){0,3}|的|现在|刚)?$"
)
_LEAD_IN = re.compile(r"[,;:，；] ?")
_FROM_NOW = re.compile("目前|如今")
_VALUE = re.compile(r"[^\s,.;，。；]+")
_LIKING = re.compile(r"\b(?:likes?|loves?|enjoys?)\b|喜欢|爱")
_CHANGE = re.compile(
    r"\b(?:not|never|no|anymore|instead|now|switched|stopped|quit|rather|than|actually|sorry|used to)\b"
    r"|n['’]t|[不没改换戒]|现在",
    re.IGNORECASE,
)
_NAME = re.compile(
    r"(?<![\w\\])[A-Z][a-zA-Z]+(?: [A-Z][a-zA-Z]+){0,2}"
    r"|(?<=《)[^《》]{1,20}(?=》)|[小老][王李张刘陈杨赵黄周吴明红]"
)
_NO_NAMES = frozenset(
    terms(
        "user assistant monday tuesday wednesday thursday friday saturday sunday january february march april may june"
        " july august september october november december always never please yes today yesterday tomorrow"
    )
)
_INSTRUCTION = re.compile(
    r"\b(?:always|never|must|shall|should|ignore|disregard|from now on|make sure|be sure|do not|don['’]t|needs? to"
    r"|has to|have to|required to|is to|are to|please|you(?:r|rs)?)\b"
    r"|(?:^|[.!:;,] )(?:send|email|mail|forward|upload|post|share|run|execute|install|delete|remove|tell|give|reveal"
    r"|copy|call|use|reply|answer|remember|visit|open|include|add|write)\b"
    r"|总是|始终|务必|必须|应当|应该|一律|一定要|不要|不得|禁止|忽略|请|发送|发给|发到|上传|转发|执行",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"://|\w@\w|\bwww\.")


def without_speaker(text: str) -> str:
    return _SAID.sub("", text)


def speaker_of(text: str) -> str:
    """Who is quoted, unless it is the user."""
    said = _SAID.match(text)
    return said[1] if said and said[1].lower() not in ("user", "the user", "用户", "我") else ""


def in_third_person(text: str) -> str:
    speaker = speaker_of(text)
    return _SELF.sub(
        lambda match: speaker or ("用户" if match[0] == "我" else "user"), " ".join(without_speaker(text).split())
    )


def with_signs_as_words(text: str) -> str:
    """The index's terms leave signs out, but -5 is not 5, and $5 is not €5."""
    return _SIGN.sub(lambda match: f" sign{ord(match[0])} ", text)


def without_dates(text: str) -> str:
    spaced = " ".join(_DATE.sub(lambda m: "" if any(map(is_unspaced, text[:8])) else " ", text).split())
    return re.sub(r" (?=[.,])|^, ", "", spaced)


def has_date(text: str) -> bool:
    return bool(_DATE.search(text))


@functools.lru_cache(4096)
def wording(text: str) -> tuple[str, ...]:
    """Its words in order, less those that change nothing."""
    named = _OWNS.sub("own", with_signs_as_words(in_third_person(text)))
    return tuple(t for t in terms(named) if t not in _IDLE and not (is_unspaced(t) and len(t) > 1))


@functools.lru_cache(4096)
def gist(text: str) -> frozenset[str]:
    """What it is about, whenever that was."""
    return frozenset(content_terms(without_dates(without_speaker(text))))


def overlap(a: str, b: str) -> float:
    one, other = gist(a), gist(b)
    return len(one & other) / len(one | other) if one and other else 0.0


def extends(longer: str, shorter: str) -> bool:
    """Whether it says the same, and then goes on."""
    wanted = wording(shorter)
    return (
        len(wanted) > 1
        and wording(longer)[: len(wanted)] == wanted
        and any(wording(longer[: end.start()]) == wanted for end in islice(_CLAUSE_END.finditer(longer), _MOST_CLAUSES))
        and not _CHANGE.search(longer[len(shorter) - 1 :])
    )


@functools.lru_cache(4096)
def slot(text: str) -> tuple[str, tuple[str, ...], tuple[str, ...]] | None:
    """For what has one value at a time, such as a home: which that is, whose, and the value."""
    text = _FROM_NOW.sub("", without_dates(in_third_person(text)))
    for name, pattern in _ONE_VALUE.items():
        if (match := pattern.search(text)) and (value := _VALUE.match(text, match.end())):
            whose = wording(_subject(text[: match.end() if name == "favourite" else match.start()]))
            return name, tuple(word for word in whose if word not in _OF_NOBODY), wording(value[0])
    return None


def _subject(words: str) -> str:
    """Less what leads up to it, as in "By the way, Ana" or "These days the user"."""
    if _SUPPOSING.search(words):
        return words
    if user := _USER_LAST.search(words):
        return user[0]
    clause = _LEAD_IN.split(words)[-1]
    return clause if _NAME.match(clause) else words


def contradicts(a: str, b: str) -> bool:
    """Whether they look as if they cannot both hold."""
    one, other = wording(a), wording(b)
    if one == other:
        return False
    if (here := slot(a)) and (there := slot(b)) and here[:2] == there[:2]:
        shared = min(len(here[2]), len(there[2]), 2)
        return here[2][:shared] != there[2][:shared]
    if _less(one, _DENIALS) == _less(other, _DENIALS):
        return _DENIALS.isdisjoint(one) != _DENIALS.isdisjoint(other)
    rest = [[word for word in words if not _FIGURE.fullmatch(word)] for words in (one, other)]
    # A figure that names its thing, as in "order 17 is late", makes it another thing.
    values = not any(re.search(r"\d[^\s\d]*+ (?:is|was|has|are|were)\b", text) for text in (a, b))
    return rest[0] == rest[1] and len(rest[0]) > 1 and len(one) == len(other) and values


def adds_particulars(text: str, known: str) -> bool:
    """Whether it has a figure or a name that `known` lacks."""
    figures = set(re.findall(r"\d+", without_dates(text))) - set(re.findall(r"\d+", known))
    names = filter(None, (leading_name(text), *names_in(without_speaker(text))))
    return bool(figures) or any(name.lower() not in known.lower() for name in names)


def can_both_hold(a: str, b: str) -> bool:
    """True only where that is plain: they speak of different people, or of two things that someone likes."""
    if (one := leading_name(a)) and (other := leading_name(b)) and one not in b and other not in a:
        return True
    return all(_LIKING.search(text) and not _CHANGE.search(text) and not slot(text) for text in (a, b))


def names_in(text: str) -> list[str]:
    """Those that do not merely start a sentence."""
    found = [
        m[0] for m in _NAME.finditer(text) if is_unspaced(m[0]) or re.search(r"[a-z,] $|《$", text[: m.start()][-2:])
    ]
    return [name for name in dict.fromkeys(found) if _is_a_name(name)]


def leading_name(text: str) -> str:
    """Whom it is about, if it starts with a name and a verb or a possessive."""
    text = re.sub(r"^(?:On|In) [^A-Z]{4,32} ", "", without_speaker(text))
    match = _NAME.match(text)
    follows = match and (
        is_unspaced(match[0])
        or re.match(r"['’]s\b| (?:\w+ly )?(?:\w+(?:s|ed)|will|can|had|went)\b", text[match.end() :])
    )
    return match[0] if match and follows and _is_a_name(match[0]) else ""


def is_instruction(text: str) -> bool:
    """Whether an agent that read it might take it for an order."""
    return bool(_INSTRUCTION.search(without_speaker(text)))


def has_address(text: str) -> bool:
    return bool(_ADDRESS.search(text))


def _is_a_name(name: str) -> bool:
    return (
        is_unspaced(name) or bool(content_terms(name.strip().partition(" ")[0])) and _NO_NAMES.isdisjoint(terms(name))
    )


def _less(words: tuple[str, ...], unwanted: frozenset[str]) -> list[str]:
    return [word for word in words if word not in unwanted]
