"""The forms of an English verb, told from its spelling. Pure."""

import re

from remefs.notes.terms import IRREGULAR
from remefs.patterns import regex

ADVERB = (
    r"(?:now|also|always|never|just|still|often|much|sometimes|seldom|already|almost|even|ever|very|quite|rather|so|too"
    r"|then|once|first|later|soon|again|maybe|perhaps|somehow|somewhat|sure|therefore|however|thus|instead|otherwise"
    r"|nowadays|alone|both|all|myself|kinda|sorta|def|legit|lowkey|pretty much|no longer|(?:kind|sort) of|of course"
    r"|at (?:least|last|times)|in fact|for one"
    r"|(?!(?:\w*[fp]|re|[rt]al|bul|al)ly\b)[a-z]+ly|simply|deeply|briefly|chiefly)"
)
SMALL_WORD = regex(
    r"a|an|the|this|that|these|those|some|any|no|not|every|each|more|most|less|and|or|but|nor|if|as|than|because|since"
    r"|when|while|where|who|what|which|why|how|though|in|on|at|to|of|for|with|without|from|by|about|into|onto|over|under"
    r"|through|around|after|before|until|during|up|down|out|off|away|here|there|today|yesterday|tomorrow|i|me|my|you"
    r"|your|he|him|his|she|her|it|its|we|us|our|they|them|their|lol|tbh|btw"
)
"""Words that are neither verbs nor nouns."""
MODAL = regex(r"(?:can|could|would|should|must|might)(?:n?'?t)?|cannot|will|won'?t|shall|shan't|may|ought|ain'?t")
_SAME_IN_THE_PAST = frozenset(
    "beat bet bid broadcast burst cast cost cut hit hurt let put quit read reset set shut split spread upset".split()
)
_OTHER_PAST = regex(
    r"(?:was|were|did|had)(?:n'?t)?|been|done|bit|lit|rose|sped|spat|spelt|spilt|spoilt|smelt|knelt|leapt|crept|wept|laid"
    r"|swung|clung|flung|stung|sprang|stank|wound|\w*[^e]ed|\w*(?:agr|fr|guarant|refer|\bp)eed"
)
_ONLY_LOOKS_PAST = frozenset("embed shed shred bed wed sled resent relent goes".split())
_PREFIX = regex(r"^(?:over|under|mis|out|re|un|fore|with|up)")
_THIRD = {"am": "is", "have": "has", "don't": "doesn't", "haven't": "hasn't", "quiz": "quizzes"}
_PLAIN = {third: verb for verb, third in _THIRD.items()} | {"isn't": "am not"}
_THIRD |= {"dont": "doesn't", "havent": "hasn't", "wanna": "wants to", "gotta": "has to", "dunno": "doesn't know"}
_TAKES_ES = "ss|sh|ch|x|zz|tz|go|do|echo|veto|focus|[bl]ias|^bus|^gas"


def is_past(word: str) -> bool:
    forms = (word, _PREFIX.sub("", word))
    is_irregular = any(form in IRREGULAR or form == "did" for form in forms)
    return word not in _ONLY_LOOKS_PAST and (is_irregular or bool(_OTHER_PAST.fullmatch(word)))


def is_finite(word: str) -> bool:
    """Whether it may be the verb after "she"."""
    if word in _PLAIN or word in _SAME_IN_THE_PAST or MODAL.fullmatch(word) or is_past(word):
        return True
    return bool(re.fullmatch(r"[a-z]+[^isu']s|skis|taxis", word)) and not SMALL_WORD.fullmatch(word)


def third_person(word: str, *, habit: bool = False) -> str:
    """The word after "I", as it is after "she". "Quit" and "read" are taken to be past, unless they are a `habit`."""
    if word in _THIRD:
        return _THIRD[word]
    is_no_verb = SMALL_WORD.fullmatch(word) or re.fullmatch(rf"{ADVERB}|\w*[aeiouy]\w*ing|.*'.*|better|gonna|be", word)
    if is_no_verb or MODAL.fullmatch(word) or (not habit if word in _SAME_IN_THE_PAST else is_past(word)):
        return word
    if re.search(f"(?:{_TAKES_ES})$", word):
        return f"{word}es"
    return word if word.endswith("s") else re.sub(r"(?<=[^aeiou])y$", "ie", word) + "s"


def first_person(word: str) -> str:
    """The word after "she", as it is after "I"."""
    if word in _PLAIN or is_past(word):
        return _PLAIN.get(word, word)
    if re.search(f"(?:{_TAKES_ES})es$", word) and word not in ("aches", "caches"):
        return word[:-2]
    return re.sub(r"(?<=\w\w)(?<!^unt)ies$", "y", word).removesuffix("s")
