"""Whether the lines that a statement cites bear it out: its quotation, figures, dates, names and denials. Pure."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from remefs.nlp.dating import TIME_WORDS, with_dates
from remefs.nlp.distortions import distortion
from remefs.nlp.figures import unsupported_figures
from remefs.nlp.language import Turn
from remefs.nlp.people import USER
from remefs.nlp.quotations import Quotation, find_quotation
from remefs.nlp.text import content_terms
from remefs.notes.periods import find_periods
from remefs.notes.terms import STOP_WORDS, is_unspaced, terms
from remefs.patterns import regex

BORNE_OUT = 0.5
_RELATED = 0.25
"""Of its words. It stops a true quotation under a statement about something else, and lets a paraphrase by."""
_WEEKDAY = regex(r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:周|星期)[一二三四五六日天]", re.IGNORECASE)
_CLAUSE = regex(r"[.,;:!?\n，。；！？]|\b(?:but|and|so|because)\b|但")
_ISO_DATE = regex(r"\d{4}-\d\d(?:-\d\d)?")
_DAY_OF_MONTH = regex(
    r"\b\d\d?(?:st|nd|rd|th)\b|\bon the [a-z-]+(?:st|nd|rd|th)\b|[\d一二三四五六七八九十]+ ?[号日]", re.I
)
_DENIAL = regex(r"\b(?:not|never|no longer)\b|n[’']t\b|不再|没有|不(?![错少过仅但久])|没", re.IGNORECASE)
_ANY_DENIAL = regex(
    rf"{_DENIAL.pattern}|\b(?:no|nope|none|cannot|without|stop\w*|quit\w*|hate\w*|dislike\w*|avoid\w*|too|allerg\w*"
    r"|intoleran\w*|except|bar|(?:any|every)thing but|apart from|unable|refus\w*|cant|dont|doesnt|wont)\b"
    r"|[别无太戒忌未禁除]|过敏|讨厌",
    re.IGNORECASE,
)
_ENDING = regex(
    r"\b(?:off|out|up|over|away|free|instead|used to|any ?more|sold|left|gone|rid|ended|done|finished|dropped|ditched"
    r"|cancel\w*|switch\w*|swap\w*|moved|retired|resigned|lost|died)\b|[停卖辞退换改搬离断丢]|取消|放弃|分手|以前",
    re.IGNORECASE,
)
"""Words that may be put as "no longer" or "not"."""
_NAME = regex(r"(?<![.!?:] )(?<!^)(?<![A-Za-z])[A-Z][A-Za-z]{2,}")
_NAMES = regex(r"(?:[A-Z][a-z]+ ){1,5}[A-Z][a-z]+")
_DISLIKE = regex(r"\b(?:hates?|dislikes?)\b|讨厌")
_LIKING = regex(r"\b(?:I|we) (?:\w+ )?(?:love|like|enjoy|adore)\b|喜欢|爱", re.IGNORECASE)
_MONTH = "(?:jan|febr)uary|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_CALENDAR = regex(rf"{_MONTH}|\w+days?")
_PART_OF_A_DATE = regex(rf"\d+ ?[月日号]|\d+(?:st|nd|rd|th)? (?:{_MONTH})\b|\b(?:{_MONTH}) \d+", re.IGNORECASE)
_OF_THE_USERS = regex(r"(?:the )?user['’]s (\w+)|用户的(\w\w)", re.IGNORECASE)
_YES = regex(r"\W*(?:ye\w*|yup|sure|right|correct|still|I (?:am|do|have)\b|[是对嗯还在有])", re.IGNORECASE)
_OTHERS_WORDS = regex(r"\b(?:said|says|told|wrote|quot\w+|asked)\b|[说称写]", re.IGNORECASE)
_OF_ANY_STATEMENT = frozenset(terms("user assistant prefers said says wants plans 用户 助手"))


def objection(text: str, quote: str, span: Sequence[Turn], cited: list[int]) -> str:
    """Why a statement is not to be believed, in words that give none of it away. Empty if it is.

    `cited` are places in `span`. A statement with no `quote` has to keep close to its lines' own words.
    """
    day, own = span[0].day, "\n".join(span[n].text for n in cited)
    # A short answer is read with the question before it.
    nearby = [turn for n in cited for turn in span[max(0, n - 1) : n + 1]]
    said = " \n".join(f"{turn.speaker} {turn.text}" for turn in nearby)
    dated = " ".join(with_dates(turn.text, day) for turn in nearby) + f" {day}"
    parts = find_quotation(quote, [span[n].text for n in cited])
    if quote and (problem := _misquotes(text, parts, said)):
        return problem
    if parts and _quotes_only_a_question(text, parts, [span[n] for n in sorted(cited)]):
        return "it quotes a question, and not the answer"
    is_reply = share(text, own) > 0 or len(content_terms(own)) <= 3
    if not quote and not (is_reply and share(text, f"{said} {dated}") >= BORNE_OUT):
        return "it quotes nothing, and is not in its lines' words"
    if _adds_a_figure(_ISO_DATE.sub(" ", text), said, dated):
        return "it has a figure that its lines lack"
    if not all(found in dated or _may_be_meant(found, nearby, day) for found in _ISO_DATE.findall(text)):
        return "it has a date that its lines lack"
    if _adds_a_name(text, span):
        return "it has a name that the source lacks"
    # A denial counts where the quotation stands, or in a short answer to it.
    answers = [span[n].text for n in cited if len(content_terms(span[n].text)) <= 3]
    quoted = " ".join([*(part.sentence for part in parts), *answers])
    if _adds_a_denial(text, quoted if parts else own, quoted if parts else said):
        return "it denies what its lines affirm"
    if _drops_a_denial(text, own):
        return "it affirms what its lines deny"
    if _adds_a_clause(text, said):
        return "it goes on to something that its lines lack"
    return distortion(text, parts, said) if parts else ""


def is_about_the_user(text: str) -> bool:
    return bool(USER.match(text))


def _misquotes(text: str, parts: list[Quotation], around: str) -> str:
    if not parts:
        return "its quotation is not in the lines that it cites"
    if all(part.only_supposes(text) for part in parts):
        return "its lines only suppose it"
    if not _OTHERS_WORDS.search(text) and all(part.is_borrowed and _is_made_the_users(text, part) for part in parts):
        return "it takes someone else's words for the user's"
    wanted = _roots(text)
    if len(wanted & _roots(around)) < _RELATED * len(wanted):
        return "it says something other than its quotation"
    return ""


def _quotes_only_a_question(text: str, parts: list[Quotation], cited: list[Turn]) -> bool:
    """Whether it rests on what another speaker asked, and takes neither a yes nor a word from the answer."""
    answer = cited[-1]
    questions = [turn.text for turn in cited if turn.speaker != answer.speaker and turn.text.endswith(("?", "？"))]
    is_asked = all(find_quotation(part.words, questions) for part in parts)
    return is_asked and not _YES.match(answer.text) and not _roots(text) & _roots(answer.text)


def _is_made_the_users(text: str, part: Quotation) -> bool:
    """ "The user's name" takes over a quoted "my name", and "the user's landlord" says whose words they are."""
    owned = _OF_THE_USERS.match(text)
    return is_about_the_user(text) or bool(owned and re.search(f"(?:my |我的){owned[1] or owned[2]}", part.words, re.I))


def _adds_a_clause(text: str, source: str) -> bool:
    """Whether a later clause of some length has no word or figure of the source."""
    known = _roots(source)
    for clause in _CLAUSE.split(text)[1:]:
        roots = _roots(clause)
        is_long = len(roots) >= (5 if any(map(is_unspaced, roots)) else 3)
        if is_long and not roots & known and not re.search(r"\d", clause):
            return True
    return False


def _roots(text: str) -> set[str]:
    """Rougher than terms: a word's first letters, and single characters of a script without spaces."""
    words = set(terms(_ISO_DATE.sub("", _DENIAL.sub(" ", text.replace("用户", " "))))) - _OF_ANY_STATEMENT - STOP_WORDS
    roots = (root for word in words for root in (word if is_unspaced(word) else [word[:3]]))
    return {root for root in roots if root not in STOP_WORDS and not root[0].isdigit()}


def _adds_a_figure(text: str, said: str, dated: str) -> bool:
    """The days and months that `dated` works out vouch for a date, and not for an age or a price."""
    years, in_dates = " ".join(re.findall(r"\d{4}", dated)), " , ".join(_PART_OF_A_DATE.findall(text))
    elsewhere = _PART_OF_A_DATE.sub(" ", text)
    return unsupported_figures(in_dates, f"{said} {dated}") or unsupported_figures(elsewhere, f"{said} {years}")


def _adds_a_name(text: str, span: Sequence[Turn]) -> bool:
    """A name may come from any line, since it stands in for a pronoun."""
    said = " ".join(turn.text for turn in span)
    # Initials may be spelled out.
    text = _NAMES.sub(lambda run: "x" if "".join(w[0] for w in run[0].split()) in said else run[0], text)
    short = set(re.findall(r"\w+", said.lower()))
    names = {name.lower() for name in _NAME.findall(text) if short.isdisjoint(_short_forms(name))}
    names -= {"user", "assistant", "the"}
    source = " ".join(f"{turn.speaker} {turn.text}" for turn in span).lower()
    # "Italian" may be written for "Italy", and "PostgreSQL" for "postgres".
    return any(not _CALENDAR.fullmatch(n) and not re.search(rf"(?<![a-z]){n[:4]}", source) for n in names)


def _short_forms(name: str) -> set[str]:
    """ "TypeScript" may be written for "TS", and "Kubernetes" for "k8s"."""
    capitals = "".join(filter(str.isupper, name))
    return {form.lower() for form in (capitals, f"{name[0]}{len(name) - 2}{name[-1]}") if len(form) > 1}


def _adds_a_denial(text: str, own: str, around: str) -> bool:
    if _ANY_DENIAL.search(around) or _ENDING.search(own):
        return False
    if _DISLIKE.search(text) and _LIKING.search(own):
        return True
    for denial in _DENIAL.finditer(text):
        denied = _roots(_CLAUSE.split(text[denial.end() :])[0])
        # "Days now" does mean "no longer nights", so an ending is refused only if the lines say that very thing.
        is_an_ending = denial[0].lower() in ("no longer", "不再")
        shared = denied & _roots(own)
        # Single characters recur in words that have nothing to do with each other.
        is_said = len(shared) > (len(denied) / 2 if is_unspaced(denial[0]) else 0)
        if is_said and (shared == denied or not is_an_ending):
            return True
    return False


def share(text: str, source: str) -> float:
    """How much of what `text` is about is in `source`."""
    wanted = set(content_terms(_ISO_DATE.sub("", text))) - _OF_ANY_STATEMENT
    return len(wanted.intersection(terms(source))) / len(wanted) if wanted else 0.0


def _may_be_meant(written: str, turns: Sequence[Turn], day: date) -> bool:
    """A date or a month is in a period that the turns name, or near their day if their words are vague."""
    for turn in turns:
        periods = find_periods(turn.text, day)
        # With no year, "in June" is read as the last one, and may be the next.
        yearless = [p for p in periods if not p.relative and not re.search(r"\d{4}", turn.text[p.start : p.end])]
        readings = [(written, periods), (f"{int(written[:4]) - 1}{written[4:]}", yearless)]
        if any(str(p.first)[: len(w)] <= w <= str(p.last)[: len(w)] for w, among in readings for p in among):
            return True
        if _is_day_of_month(written, turn.text, day) or _is_named_month(written, turn.text, day):
            return True
        # A bare weekday may look back or ahead.
        is_exact = periods or _DAY_OF_MONTH.search(turn.text)
        is_vague = _WEEKDAY.search(turn.text) or (not is_exact and TIME_WORDS.search(turn.text))
        if is_vague and abs(int(written[:4]) - day.year) <= 1:
            return True
    return False


def _is_day_of_month(written: str, said: str, day: date) -> bool:
    """With no month, "the 1st" is the one just gone or one soon to come."""
    is_near = str(day - timedelta(31)) <= written <= str(day + timedelta(62))
    days = " ".join(_DAY_OF_MONTH.findall(said))
    return is_near and len(written) == len("YYYY-MM-DD") and not unsupported_figures(written[-2:], days)


def _is_named_month(written: str, said: str, day: date) -> bool:
    """ "From April" may be written as that month or as its first day, within a year from now."""
    months = _MONTHS[int(written[5:7]) - 1 : int(written[5:7])]
    is_named = any(re.search(rf"\b(?:from|until|till?|by|come|in|of) {month}", said, re.I) for month in months)
    return is_named and written[7:] in ("", "-01") and str(day)[:7] <= written <= str(day + timedelta(366))


def _drops_a_denial(text: str, source: str) -> bool:
    """Whether the clause that it is closest to denies the very word that it affirms."""
    if _ANY_DENIAL.search(text) or re.search(
        r"\b(?:gave up|given up|used to|rather than|instead of|over)\b|停止|放弃|而非", text
    ):
        return False
    wanted = set(terms(text))
    closest = max(_CLAUSE.split(source), key=lambda c: (len(wanted.intersection(terms(c))), not _DENIAL.search(c)))
    return any(wanted.intersection(terms(closest[denial.end() :])[:1]) for denial in _DENIAL.finditer(closest))
