"""Rewrite a sentence so that it can be read without its conversation: names for "I", and dates for "yesterday"."""

import re
from datetime import date

from remefs.nlp.dating import capitalised, with_dates
from remefs.nlp.verbatim import rewritten
from remefs.notes.terms import is_unspaced

_AFTER_I = {"'m": " is", "'ve": " has", "'ll": " will", "'d": " would", " am": " is", " have": " has", " do": " does"}
_AFTER_I |= {" don't": " doesn't", " haven't": " hasn't", " go": " goes", " try": " tries", " study": " studies"}
_AFTER_I |= {f" {verb}": f" {verb}es" for verb in "wish teach watch miss finish".split()}
_PLAIN_VERBS = (
    "like love hate prefer want need live work use think feel know enjoy believe hope plan own play run take make keep"
    " drink eat speak write drive get find see mean remember dislike avoid start deploy cycle walk cook swim sleep"
    " buy pay call ask travel commute ride bake paint visit meet spend feed listen practice train volunteer manage"
)
_AFTER_I |= {f" {verb}": f" {verb}s" for verb in _PLAIN_VERBS.split()}
_ADVERB = r" (?:now|currently|really|also|always|never|usually|just|still|often|only|actually|much|mostly)"
_NUMBERED = "War Part Phase Type Class Chapter Act Level Stage Block Building Tower Gate Wing Unit"
# Not the numeral, nor part of a name such as I/O or my-site.org.
_NO_NUMERAL = "".join(f"(?<!{word} )" for word in _NUMBERED.split())
_ALONE, _ENDS = r"(?<![\w/@_])(?<!\w[.-])", r"(?!\w|[-./@]\w)"
_I = re.compile(rf"{_ALONE}{_NO_NUMERAL}I{_ENDS}({_ADVERB})?({'|'.join(sorted(_AFTER_I, key=len, reverse=True))})?\b")
_LATIN_WORD = re.compile(r"[A-Za-z][\w'./-]*", re.ASCII)
_MINE = "|".join(f"(?<=\\b{word} )mine" for word in "of is are was were not than".split())
_OTHER_FORMS = re.compile(rf"{_ALONE}(?:([Mm]y|{_MINE})|me|myself){_ENDS}")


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
    text = _I.sub(lambda m: name + (m[1] or "") + _AFTER_I.get(m[2], ""), text)
    text = _OTHER_FORMS.sub(lambda m: f"{name}'s" if m[1] else name, text)
    return re.sub("(?<![自忘])我(?![们国])", lambda _: name, text)
