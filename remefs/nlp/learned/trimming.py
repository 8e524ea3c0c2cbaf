"""Cut what ties a sentence to its chat, and split it into what can stand alone. Pure."""

import re

from remefs.nlp.dating import capitalised
from remefs.nlp.text import content_terms
from remefs.nlp.verbatim import verbatim_spans

_LEAD_IN = re.compile(
    r"(?:(?:oh|ah|ha|well|ok|okay|so|and|also|yeah|yes|anyway|honestly|actually|you know|by the way|btw|fyi"
    r"|incidentally|that reminds me|on (?:another|a different|a related) note"
    r"|(?P<topic>(?:speaking|talking) (?:of|about) [^,]{1,60})"
    r"), +|(?:对了|另外|还有|话说|其实|顺便(?:说|提)一[下句]|说起来|哦|嗯)[，,] *)",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"\b(?:it|its|they|them|their|he|him|his|she|her|there|one|ones|mine|ours)\b", re.IGNORECASE)
_REQUEST = re.compile(
    r"(?:[,;]| [-–—]) +(?:(?:so|and|but) )?(?:(?:can|could|would|will|do) you|(?:what|how|which|where|when)(?:'s| \w+)"
    r"|(?:should|can|do) (?:I|we)|(?:is|are) (?:there|that|it)|any (?:ideas|tips|advice|thoughts|suggestions))\b.*\?$"
    r"|(?:[,;]| [-–—]) +(?:(?:so|and|but) )?(?:can|could) you\b.*$|[，；](?:你能|能不能|可以帮|请帮|帮我).*$",
    re.IGNORECASE,
)
_GREETING = re.compile(r"hi|hiya|hey|hello", re.IGNORECASE)
_ENOUGH = 2


def trimmed(sentence: str) -> str:
    """Without "By the way," at its start, or a request for help at its end."""
    rest = sentence
    while (lead := _LEAD_IN.match(rest)) and len(content_terms(rest[lead.end() :])) >= _ENOUGH:
        if lead["topic"] and _POINTS_BACK.search(rest[lead.end() :].partition(",")[0]):
            break
        rest = rest[lead.end() :]
    asks = _REQUEST.search(rest)
    quoted = asks and any(start <= asks.start() < end for start, end in verbatim_spans(rest))
    if asks and not quoted and len(content_terms(rest[: asks.start()])) > _ENOUGH and not re.search(r"\d", asks[0]):
        rest = rest[: asks.start()] + ("。" if asks[0][0] in "，；" else ".")
    return capitalised(rest) if rest != sentence and rest.partition(" ")[0].islower() else rest


def clauses(sentence: str) -> list[str]:
    """Each thing that the speaker says of themselves, if every one of them can stand alone."""
    if verbatim_spans(sentence):
        return [sentence]
    if re.match("我[叫住在是有对]", sentence):
        parts = [part if part.startswith("我") else f"我{part}" for part in sentence.rstrip("。").split("，")]
        alone = all(re.match("我[叫住在是有对]", part) for part in parts)
        return [f"{part}。" for part in parts] if alone and len(parts) > 1 else [sentence]
    parts = [part for part in re.split(r"(?:,? and|,) (?=I\b)", sentence.rstrip(".")) if not _GREETING.fullmatch(part)]
    alone = all(re.match(r"I\b|[Mm]y name", part) and not _POINTS_BACK.search(part) for part in parts)
    return [f"{part}." for part in parts] if alone and len(parts) > 1 else [sentence]
