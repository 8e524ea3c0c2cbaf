"""Ways in which a statement can quote truly and still say something else. Pure.

A paraphrase changes many words, and a distortion changes the one that matters. So each check names one kind of word.
"""

import re

from remefs.nlp.people import FIRST_PERSON, PEOPLE, SOMEONE_ELSE, USER
from remefs.nlp.quotations import Quotation
from remefs.notes.terms import STOP_WORDS, is_unspaced, terms
from remefs.patterns import regex

_WEEKDAYS = zip(
    "mon tues? wed(?:nes)? thu(?:rs?)? fri sat(?:ur)? sun".split(), [*"一二三四五六", "[日天]"], strict=True
)
_ALTERNATIVES = [
    [regex(rf"\b(?:{english})s?\b|{chinese}", re.IGNORECASE) for english, chinese in members]
    for members in (
        PEOPLE,
        [(f"{english}(?:day)?", f"(?:周|星期|礼拜){chinese}") for english, chinese in _WEEKDAYS],
        [("morning", "早[上晨班]|上午"), ("afternoon", "下午"), ("evening|night", "晚[上班]|夜")],
        [("dai?l?y", "[每天]天|每日"), ("week(?:ly)?", "每个?(?:周|星期)"), ("month(?:ly)?", "每个?月|月[薪租供]"),
         ("year(?:ly)?|annual(?:ly)?", "每年|年薪")],
        [("love|like|enjoy|adore", "(?<!不)(?:喜欢|爱)"), ("hate|dislike|loathe|detest", "讨厌|厌恶")],
        [("buy|bought|owns|owned", "买"), ("sell|sold", "卖"), ("rent|rented|renting", "租")],
        [("left", "左"), ("right", "右")],
        [("high|higher|raised", "偏高|高血"), ("low|lower|lowered", "偏低|低血")],
        [("blood sugar|glucose", "血糖"), ("blood pressure|bp", "血压"), ("cholesterol", "血脂|胆固醇")],
        [("(?:pea)?nut", "花生|坚果"), ("sesame", "芝麻"), ("shellfish|seafood|prawn|shrimp", "海鲜|[虾蟹贝]"),
         ("dairy|milk|lactose", "[奶乳]"), ("egg", "蛋"), ("gluten|wheat", "麸质|小麦"), ("soya?", "大豆")],
    )
]  # fmt: skip
"""Sets of words of which one cannot stand for another."""
_UNDECIDED = regex(
    r"\b(?:thinking (?:about|of)|considering|toying with|tempted to|maybe|perhaps|(?:hop|plann?)(?:e|ing)? to"
    r"|(?:want|like|love) to(?= (?:be|get|buy|go|move|learn|start|try|visit)\b))\b"
    r"|(?<![不没理思梦感])想(?![起到])|打算|考虑|计划",
    re.IGNORECASE,
)
_STILL_OPEN = regex(
    r"\b(?:think|consider|plan|want|hop|inten[dt]|wish|aim|interest|tempt|look|undecid|prefer|goal|weigh|contemplat"
    r"|possib|probabl|perhaps|may|might|will|would|going|need|like|dream|keen|idea|explor)|[想望将要拟愿]|打算|考虑|计划|可能|准备|有意",
    re.IGNORECASE,
)
_TO_DO = regex(r"\b(?:(?:have|need|got) to|must|remind me to)\b|[还需]要|还得|得[去把]|提醒我", re.IGNORECASE)
_DONE = regex(r"\b(?:finished|completed|already)\b(?<!be finished)(?<!be completed)|已经?(?!知)", re.IGNORECASE)
_FORMERLY = regex(r"(?<!'m )(?<!am )(?<!get )(?<!got )\bused to\b|以前|曾经|从前|原来", re.IGNORECASE)
_IS_PAST = regex(
    r"\b(?:\w+ed|was|were|had|did|once|former\w*|previous\w*|past|no|not|now|ago|before)\b|n't|[曾过前原不已了现]", re.I
)
_CLAUSE = regex(r"[.,:](?![0-9A-Za-z])|[;!?\n。]|\b(?:but|and|so|because|though|while)\b|但", re.IGNORECASE)
_NAME = regex(r"\b[A-Z][A-Za-z]+")
_PRONOUNS = frozenset(terms("i me my we our they them their he his she her the a an user 的"))


def distortion(text: str, parts: list[Quotation], source: str) -> str:
    """How a statement twists the `parts` that it quotes, or empty. `source` is the lines around them."""
    clauses = [_clause_of(part) for part in parts]
    said = " , ".join(clauses)
    if USER.match(text) and all(_is_of_another(clause, text) for clause in clauses):
        return "it gives the user what its lines tell of someone else"
    if _picks_an_alternative(text, said, " ".join(part.sentence for part in parts)) or _swaps_a_word(
        text, said, source
    ):
        return "it changes a word that matters"
    if _swaps_names(text, said):
        return "it exchanges two names"
    openings = [_lead_of(part) + _CLAUSE.split(part.words)[0] for part in parts]
    if all(map(_UNDECIDED.search, openings)) and not _STILL_OPEN.search(text):
        return "its lines only consider it"
    if all(map(_TO_DO.search, openings)) and _DONE.search(text) and not _STILL_OPEN.search(text):
        return "its lines say that it is still to do"
    if all(map(_FORMERLY.search, openings)) and not _IS_PAST.search(text):
        return "its lines put it in the past"
    return ""


def _clause_of(part: Quotation) -> str:
    return _lead_of(part) + part.words + _CLAUSE.split(part.text[part.end :])[0]


def _lead_of(part: Quotation) -> str:
    return _CLAUSE.split(part.text[: part.start])[-1]


def _is_of_another(clause: str, text: str) -> bool:
    """Whether the clause has another person for its subject, whom the statement leaves out."""
    subject = SOMEONE_ELSE.match(clause.strip())
    if not subject or FIRST_PERSON.search(clause.strip()[subject.end() :]):
        return False
    people = [person for person in _ALTERNATIVES[0] if person.search(subject[0])] or _ALTERNATIVES[0]
    return not any(person.search(text) for person in people)


def _picks_an_alternative(text: str, said: str, around: str) -> bool:
    for members in _ALTERNATIVES:
        added = any(member.search(text) and not member.search(around) for member in members)
        if added and any(member.search(said) and not member.search(text) for member in members):
            return True
    return False


def _words(text: str) -> list[str]:
    """In order, and a script without spaces by its characters."""
    found = terms(re.sub(r"\d{4}-[\d-]+|用户|我们?", " ", text))
    return [word for word in found if word not in _PRONOUNS and not (is_unspaced(word) and len(word) > 1)]


def _swaps_a_word(text: str, said: str, source: str) -> bool:
    """Whether it copies the clause, but for one thing, not the verb, that has made way for another."""
    old, new, known = _words(said), _words(text), {word[:3] for word in _words(source)}
    gone = [n for n, word in enumerate(old) if word not in new and word not in STOP_WORDS]
    come = [n for n, word in enumerate(new) if word[:3] not in known and word not in STOP_WORDS and word.isalpha()]
    if not (gone and come) or come[-1] - come[0] != len(come) - 1:
        return False
    word = "".join(new[n] for n in come)
    if any(member.search(word) and member.search(said) for members in _ALTERNATIVES for member in members):
        return False
    if is_unspaced(word):
        return come[0] > 0 and len(come) == len(gone) == 2 and gone[1] == gone[0] + 1
    verb = 0 if USER.match(text) else 1
    if len(come) > 1 or come[0] == verb:
        return False
    return any(n and old[n - 1] == new[come[0] - 1] for n in gone) if come[0] else old[1:3] == new[1:3]


def _swaps_names(text: str, said: str) -> bool:
    """Whether two names have changed places around the same words."""
    old, new = ([w for w in _words(words) if w not in ("be", "is")] for words in (said, text))
    names = [name for name in terms(" ".join(_NAME.findall(said))) if name in old and name in new]
    for first, second in zip(names, names[1:], strict=False):
        between = old[old.index(first) + 1 : old.index(second)]
        if set(between) - {"and", "or", "with"} and between == new[new.index(second) + 1 : new.index(first)]:
            return True
    return False
