"""The parts of a sentence that are never rewritten: code, quotations and addresses. Pure.

In doubt a part is left alone: a "tomorrow" that stays is less clear, but a changed command is wrong.
"""

import itertools
import re
from collections.abc import Callable, Iterator

from remefs.notes.terms import UNSPACED
from remefs.patterns import regex

Span = tuple[int, int]

_STAND_IN = "\ufffc"
_LETTER = rf"[^\W{UNSPACED}]"
_BRACKETS = ("“”", "„“", "「」", "『』", "《》", "〈〉", "«»", "＂＂")
_ENCLOSED = "|".join(
    (
        r"(?<!`)(?P<ticks>`{1,9}+)(?s:.{1,2000}?)(?<!`)(?P=ticks)(?!`)",
        r"<code>(?s:.{0,2000}?)</code>",
        r'(?<!\d)"(?:[^"\\\n]|\\.|\n(?!\s*\n)){0,1000}"',  # After a digit it is the sign for inches.
        # An apostrophe inside a word neither opens nor closes.
        rf"(?<!{_LETTER})['‘](?!\s|\d\ds\b)(?:[^'‘’\n]|(?<={_LETTER})['’](?={_LETTER})){{1,500}}['’](?!{_LETTER})",
        *(f"{pair[0]}[^{pair}]{{0,1000}}+{pair[1]}" for pair in _BRACKETS),
    )
)
QUOTED = regex(_ENCLOSED)
"""What stands between a pair of quotation marks or backticks."""
_STREET = "Street|St|Road|Rd|Avenue|Ave|Lane|Drive|Boulevard|Way|Square|Plaza|Court|Place|Park|Tower|Building"
_VALUE = r"(?:(?i:(?:last|next|this) [a-z]++|\w++ [a-z]++ ago)|[A-Za-z0-9]++)"
_KEY = (
    r"(?:(?<=\b[Ss]et )|(?<=\b[Uu]se )|(?<=\b[Aa]dd )|(?<=\b[Pp]ut )|(?<=\b[Pp]ass )|(?<=etting ))[A-Za-z][\w.-]*+"
    r"|[A-Za-z][a-z0-9]*+[A-Z_.][\w.-]*+"
)
_WHOLE = regex(
    "|".join(
        (
            _ENCLOSED,
            _STAND_IN,
            r'(?:`|(?<![\w"])"(?=\S)|[“„「『«])(?s:.*)',  # It is closed on a later line, or never.
            r"\[\[[^\[\]]{1,1000}+\]\]|\[[^\[\]]{0,1000}+\]\([^()\s]{1,1000}+\)|\{[^{}]{1,1000}+\}",
            r"(?<![\w.])[A-Za-z_][A-Za-z0-9_.]*+\([^()]{0,1000}+\)",
            r"(?<![\w.])[\w.]++ (?:[-+*:!<>=]?=) \S++",
            rf"(?<![^\s(])--?[A-Za-z][\w-]*+(?:=| ++){_VALUE}",  # An option and its value.
            rf"(?<![\w.-])[A-Za-z_][\w.-]*+ *+= *+{_VALUE}",
            # A colon also leads into a clause, so the key or what follows the value must show that it is a setting.
            rf"(?<![\w.-])(?:{_KEY}): ++{_VALUE}",
            rf"(?<![\w.-])[a-z][\w.-]*+: ++(?=[a-z\d]){_VALUE}"
            r"(?= *+(?:[,;)#\r\n]|\.?$|(?:in|under|and|for|to) |\w+: ))",
            rf"\b(?:[A-Z][a-z]++ ){{1,3}}(?:{_STREET})\b",
            r"(?<=[A-Za-z0-9] )(?:Today|Tonight|Tomorrow|Yesterday)\b",  # A name, as in USA Today.
            r"[昨今明前后][天日年](?:广场|大厦|大道|花园|小区|公寓|酒店|[路街巷](?=[\d一二三四五六七八九十百]+号))",
        )
    )
)
_RUN = regex(rf"[^\s，。；：！？、（）—…{_STAND_IN}]+")
# Chinese has no spaces, so a word of code also ends where the script changes.
_CHANGE_OF_SCRIPT = regex(rf"(?<=[{UNSPACED}])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9)])(?=[{UNSPACED}])")
_PATH = regex(rf"://|[/\\]\w|{_LETTER}[/\\]")
_CODE = regex(
    r"\w\.[A-Za-z0-9]|\w[_@=]\w|[A-Za-z](?::|->|[-|&+#])+\w(?<!--\w)|\d-[A-Za-z]|\w\(\)|[A-Za-z0-9][(\[]"
    r"|^\W*?(?:[$%@#<.:]|--?)[A-Za-z_](?<!\.\.\w)"
)


def rewritten(text: str, rewrite: Callable[[str], str]) -> str:
    """`rewrite` sees one stand-in for each part that must stay, and must keep the stand-ins in their order."""
    edges = [0, *itertools.chain(*verbatim_spans(text)), len(text)]
    pieces = [text[start:end] for start, end in itertools.pairwise(edges)]
    kept = iter(pieces[1::2])
    return re.sub(_STAND_IN, lambda _: next(kept, ""), rewrite(_STAND_IN.join(pieces[::2])))


def verbatim_spans(text: str) -> list[Span]:
    """In order, and apart from each other."""
    spans: list[Span] = []
    for start, end in sorted((*(match.span() for match in _WHOLE.finditer(text)), *_words_of_code(text))):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _words_of_code(text: str) -> Iterator[Span]:
    """Identifiers, options, paths and addresses that nothing encloses."""
    for run in _RUN.finditer(QUOTED.sub(lambda match: " " * len(match[0]), text)):
        start = run.start()
        for word in _CHANGE_OF_SCRIPT.split(run[0]):
            if _PATH.search(word):  # A path may go on in any script.
                yield start, run.start() + len(run[0].rstrip(".,;:!?"))
                break
            if _CODE.search(word):
                yield start, start + len(word.rstrip(".,;:!?"))
            start += len(word)
