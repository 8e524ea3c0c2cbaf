"""Rewrite a sentence so that it can be read without its conversation: names for "I", and dates for "yesterday"."""

import re
from datetime import date

from remefs.nlp.dating import capitalised, with_dates
from remefs.nlp.people import SOMEONE_ELSE
from remefs.nlp.verbatim import rewritten
from remefs.nlp.verbs import ADVERB, MODAL, third_person
from remefs.notes.terms import is_unspaced
from remefs.patterns import regex

_SHORT_FORMS = {"'m": " is", "'ve": " has", "'ll": " will", "'d": " would"}
_NUMBERED = "War Part Phase Type Class Chapter Act Level Stage Block Building Tower Gate Wing Unit"
# Not the numeral, nor part of a name such as I/O or my-site.org.
_NO_NUMERAL = "".join(f"(?<!{word} )" for word in _NUMBERED.split())
_ALONE, _ENDS = r"(?<![\w/@_])(?<!\w[.-])", r"(?!\w|[-./@]\w)"
_I = regex(
    rf"(?:\b(?P<asks>[Dd]o|[Dd]on't|[Aa]m) )?{_ALONE}{_NO_NUMERAL}I{_ENDS}(?:(?P<short>'(?:m|ve|ll|d))\b"
    rf"|(?P<adverbs>(?: (?i:{ADVERB})\b){{0,4}})(?: (?P<verb>[a-z]+(?:'t)?|[A-Z]{{2,}}(?:'T)?)\b)?)"
)
_HABIT = regex("always|usually|often|sometimes|normally|mostly|rarely|seldom|regularly|generally|still")
_NEAR = 60
# After "Tom and I" and "should I", the verb keeps its form.
_KEEPS_ITS_FORM = regex(
    rf"(?:^|[.!?] )[A-Z][a-z]+ and $|(?:^|[.!?,;:] |\b(?:that|when|because|so|but) )(?i:{SOMEONE_ELSE.pattern})"
    rf"(?: [A-Z]\w+)? and $|(?:^(?i:{MODAL.pattern}|did)|(?<!\bI) (?:{MODAL.pattern}|did)) $"
)
_LATIN_WORD = regex(r"[A-Za-z][\w'./-]*", re.ASCII)
_MINE = "|".join(f"(?<=\\b{word} )mine" for word in "of is are was were not than".split())
_OTHER_FORMS = regex(rf"{_ALONE}(?:([Mm]y|{_MINE})|me|myself){_ENDS}")


def standalone(sentence: str, speaker: str, day: date | None) -> str:
    text = rewritten(sentence, lambda words: words.replace("’", "'"))
    text = with_dates(text, day).strip() if day else text
    if not speaker:
        return text
    chinese = sum(map(is_unspaced, sentence)) >= max(1, len(_LATIN_WORD.findall(sentence)))
    roles = {"user": "用户", "assistant": "助手"} if chinese else {"user": "the user", "assistant": "the assistant"}
    name = roles.get(speaker.lower(), speaker)
    named = rewritten(text, lambda words: _with_name(words, name))
    if named == text:
        return capitalised(f"{name}说：{text}" if chinese else f"{name} said: {text}")
    return rewritten(named, capitalised)


def _with_name(text: str, name: str) -> str:
    text = _I.sub(lambda found: _as_subject(found, name), text)
    text = _OTHER_FORMS.sub(lambda m: f"{name}'s" if m[1] else name, text)
    return re.sub("(?<![自忘])我(?![们国])", lambda _: name, text)


def _as_subject(found: re.Match[str], name: str) -> str:
    before = found.string[max(0, found.start() - _NEAR) : found.start()]
    lead, adverbs, verb = f"{found['asks']} " if found["asks"] else "", found["adverbs"] or "", found["verb"] or ""
    if lead and not found["short"] and not before.endswith("I "):
        asks = third_person(found["asks"].lower())
        lead = f"{asks if lead.islower() else capitalised(asks)} "
    elif verb and not _KEEPS_ITS_FORM.search(before):
        third = third_person(verb.lower(), habit=bool(_HABIT.search(adverbs)))
        verb = third.upper() if verb.isupper() else third
    return lead + name + _SHORT_FORMS.get(found["short"], "") + adverbs + (verb and f" {verb}")
