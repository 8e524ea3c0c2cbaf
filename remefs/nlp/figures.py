"""The numbers in a text by their value, so that "1.5k", "1,500" and "一千五" are one figure. Pure."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from remefs.patterns import regex

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_WORDS = {word: n for n, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "grand": 1000, "million": 10**6, "billion": 10**9}
_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_SUFFIXES = _SCALES | _UNITS | {"k": 1000, "w": 10**4, "m": 10**6, "bn": 10**9}
_HAN = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_IMPLIED = {word: (n,) for n, word in enumerate(_ORDINALS, 1)} | {
    word: values
    for words, values in {
        "once": (1,),
        "twice both couple pair twins 俩 双": (2,),
        "仨": (3,),
        "half 半": (30, 50, 6),
        "quarter 刻": (15, 45, 25),
        "noon midday midnight 中午": (12,),
        "fortnight": (2, 14),
        "decade": (10,),
    }.items()
    for word in words.split()
}

_WORD = "|".join([*_WORDS, *_SCALES])
_IN_WORDS = regex(rf"\b(?:{_WORD})\b(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )(?:{_WORD})\b)*")
_IN_DIGITS = regex(
    rf"(\d{{1,3}}(?:,\d{{3}}){{1,6}}(?!\d)|\d{{1,20}})(\.\d{{1,8}})?(?: ?({'|'.join(_SUFFIXES)})(?![a-z])(\d(?!\d))?)?"
)
_IN_HAN = regex(f"[{''.join([*_HAN, *_UNITS])}]{{1,20}}")
_COUNTED = regex("[个只岁点块元次年月天位名口间台辆斤米号楼片]")


def unsupported_figures(text: str, source: str) -> bool:
    """Whether `text` has a number that no reading of `source` gives."""
    text, source = _folded(text), _folded(source)
    given = {value for readings in _figures(source, loosely=True) for value in readings}
    given.update(Decimal(digits) for digits in re.findall(r"\d{1,20}", source))
    given.update(Decimal(n) for word in re.findall(r"[a-z]+|中午|\w", source) for n in _IMPLIED.get(word, ()))
    # An hour may be written by either clock, and with its minutes.
    hours = given | {n + 12 for n in given if n < 12} | {n - 12 for n in given if 12 < n < 24}

    def minutes(time: re.Match[str]) -> str:
        return time[0] if int(time[1]) not in hours else "" if time[2] == "00" else time[2]

    text = re.sub(r"(?<!\d)(\d\d?):(\d\d)(?!\d)", minutes, text)
    return any(given.isdisjoint(readings) for readings in _figures(text, loosely=False))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _figures(text: str, *, loosely: bool) -> Iterator[set[Decimal]]:
    """The readings of each number. Unless `loosely`, words that are often no number, such as "one", are left out."""
    for whole, fraction, suffix, rest in _IN_DIGITS.findall(text):
        value = Decimal(whole.replace(",", "") + fraction)
        scaled = (value + Decimal(rest or 0) / 10) * _SUFFIXES.get(suffix, 1)
        yield {value, scaled} if suffix in ("m", "w") else {scaled}  # Those may be metres and watts.
    text = _IN_DIGITS.sub(" ", text)
    for run in _IN_WORDS.findall(text):
        words = [word for word in re.split("[ -]", run) if word != "and"]
        if loosely or run != "one":
            yield from ({Decimal(value)} for value in _english(words))
    for han in _IN_HAN.finditer(text):
        is_counted = _COUNTED.match(text, han.end()) and han[0] != "一"
        if loosely or is_counted or (len(han[0]) > 1 and han[0][0] in _HAN and han[0][1] in _UNITS):
            yield {Decimal(_chinese(han[0]))}
        if loosely and _UNITS.keys().isdisjoint(han[0]):
            yield {Decimal(_HAN[digit]) for digit in han[0]}


def _english(words: list[str]) -> Iterator[int]:
    """Several if the words do not add up: "forty two" is one number, and "six thirty" is two."""
    total = part = 0
    for word in words[:20]:
        if word in _WORDS:
            if part % (10 if _WORDS[word] < 10 else 100) or (part % 100 == 10):
                yield total + part
                total = part = 0
            part += _WORDS[word]
        elif _SCALES[word] < 1000:
            part = (part or 1) * _SCALES[word]
        else:
            total, part = total + (part or 1) * _SCALES[word], 0
    yield total + part


def _chinese(run: str) -> int:
    if _UNITS.keys().isdisjoint(run):
        return int("".join(str(_HAN[digit]) for digit in run))
    total = part = digit = 0
    for sign in run:
        if sign in _HAN:
            digit = _HAN[sign]
        elif _UNITS[sign] < 10**4:
            part, digit = part + (digit or 1) * _UNITS[sign], 0
        else:
            total, part, digit = total + (part + digit or 1) * _UNITS[sign], 0, 0
    # In speech the last unit is left out: 两万五 is 25,000.
    if digit and run[-2] in _UNITS:
        digit *= _UNITS[run[-2]] // 10
    return total + part + digit
