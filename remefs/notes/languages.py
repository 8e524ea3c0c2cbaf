"""What the forms of a word share in languages other than English, and how it is written in another script."""

import functools
import re
from collections.abc import Callable

from remefs.notes.terms import STOP_WORDS
from remefs.patterns import regex

_STEMMERS = (
    (regex("[a-z]"), "german french spanish portuguese italian dutch swedish polish turkish".split()),
    (regex("[\u0400-\u04ff]"), ["russian"]),
    (regex("[\u0370-\u03ff]"), ["greek"]),
    (regex("[\u0900-\u097f]"), ["hindi"]),
    (regex("[\u0b80-\u0bff]"), ["tamil"]),
)
_SHORT_I = regex("(?<=[аеиоуыэюя])и")
_ONLY_ENGLISH = STOP_WORDS - set(
    "a all also am an are as at be by do for had has he her i in is me no of on or".split()
)
_ONLY_ENGLISH -= set("over so to was we will".split())
_ENGLISH_WORD = regex("[a-z]+")

SEMITIC = regex("[\u05d0-\u05ea\u0621-\u06d3]")
_ALIKE = ("اأإآٱ", "يىی", "هة", "كک", "כך", "מם", "נן", "פף", "צץ")
_ONE_OF_ALIKE = str.maketrans({letter: group[0] for group in _ALIKE for letter in group})
_ATTACHED = (
    *(first + then for first in ("", "و", "ف") for then in ("", "ال", "بال", "كال", "لل", "ب", "ل")),
    *(first + then for first in ("ו", "", "ש") for then in ("", "ה", "ב", "ל", "מ", "כ", "מה")),
)
_ENDINGS = ("", *"ه ها هم هما ك كم ي نا ا ات ان ون ين يه ته تها تي تك تنا تهم هاي ה ימ ות י ו ת".split())

_KANA = {n: n + 0x60 for n in range(0x3041, 0x3097)}
_KATAKANA = {katakana: hiragana for hiragana, katakana in _KANA.items()}
_PARTICLES = regex(
    "(?<=[가-힣])(?:(?:에서|에게|한테|으로|부터|까지|처럼|보다|[에로와과])[는도의]?|[은는이가을를의도만])$"
)
_HAN = regex("[\u3400-\u9fff]")
_CONVERSIONS = (("t2s",), ("s2t",), ("s2tw",), ("jp2t", "t2s"), ("s2t", "t2jp"), ("s2twp",), ("tw2sp",))
_SOUNDS = (("kh", "h"), ("ph", "f"), ("x", "ks"), ("w", "v"), ("j", "i"), ("y", "i"), ("ie", "e"), ("ii", "i"))

_RESPELLINGS = (
    *(("ä", "ae"), ("ö", "oe"), ("ü", "ue"), ("å", "aa"), ("ø", "oe"), ("(?<=[aou])e(?=[^aeiouds]|[ds].)", "")),
    *((r"(?<=\w{3})our", "or"), (r"(?<=\w{3})or", "our"), (r"(?<=\w{3}[iy])s(?=[eia])", "z")),
    *((r"(?<=\w{3}[iy])z(?=[eia])", "s"), (r"(?<=\w\w[tb])re(?=s?$)", "er"), (r"(?<=\w\w[tb])er(?=s?$)", "re")),
    *((r"(?<=\w{3})ence", "ense"), (r"(?<=\w{3})ense", "ence"), (r"(?<=\w{3})ces$", "z"), (r"(?<=^\w\w)ces$", "z")),
    *(("(?<=[aeiou])z$", "ces"), (r"(?<=\w{3})aux$", "al"), (r"(?<=\w{3})al$", "aux")),
    *((r"(?<=\w{3})[aã]o$", "oes"), (r"(?<=\w{3})[oõ]es$", "ao")),
    *((r"^ge(\w{4,}?)(?:e?t|en)$", r"\1en"), (r"^(\w{4,})en$", r"ge\1t"), (r"^(\w{4,})en$", r"ge\1en")),
)
_RESPELL = [(regex(old), new) for old, new in _RESPELLINGS]


def is_english(text: str) -> bool:
    """Whether it has one of the small words that only English has. A few keywords have none."""
    return any(word in _ONLY_ENGLISH for word in _ENGLISH_WORD.findall(text.lower()))


@functools.lru_cache(20_000)
def stems(word: str) -> frozenset[tuple[str, str]]:
    """Each language that a folded word's script is used for, with the word's stem in it."""
    languages = next((names for script, names in _STEMMERS if script.match(word)), [])
    # Folding took the breve from й.
    spellings = {word, _SHORT_I.sub("й", word)}
    found = {(name, _stemmer(name)(each).replace("й", "и")) for name in languages for each in spellings}
    return frozenset((name, root) for name, root in found if len(root) >= 3)


def cores(word: str) -> set[str]:
    """What an Arabic, Persian or Hebrew word may be without its article, prepositions and endings."""
    word = word.translate(_ONE_OF_ALIKE)
    rests = {word.removeprefix(start) for start in _ATTACHED}
    return {word} | {core for rest in rests for ending in _ENDINGS if len(core := rest.removesuffix(ending)) >= 3}


def core_pattern(core: str) -> str:
    return "".join(next((f"[{group}]" for group in _ALIKE if letter in group), re.escape(letter)) for letter in core)


def respellings(word: str) -> set[str]:
    """Such as Mueller for Müller, color for colour, and plurals that change the stem. The word is in lower case."""
    umlauts = word.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue")
    return {umlauts, *(pattern.sub(new, word) for pattern, new in _RESPELL)} - {word}


def without_particles(run: str) -> str:
    """Korean writes them as part of the word."""
    return _PARTICLES.sub("", run)


def other_scripts(run: str) -> set[str]:
    """Character for character: in simplified, traditional and Japanese characters, and in either kana."""
    found = {run.translate(_KANA), run.translate(_KATAKANA)}
    for names in _CONVERSIONS if _HAN.search(run) else ():
        found.add(functools.reduce(lambda text, name: _converter(name)(text), names, run))
    return {other for other in found if other != run and len(other) == len(run)}


@functools.lru_cache(20_000)
def romanised(word: str) -> str:
    from anyascii import anyascii

    return anyascii(word).lower().replace("'", "")


def sound(word: str) -> str:
    """Equal for the usual ways to write a Cyrillic or Greek word in Latin letters."""
    return functools.reduce(
        lambda text, pair: text.replace(*pair), _SOUNDS, word if word.isascii() else romanised(word)
    )


def _stemmer(language: str) -> Callable[[str], str]:
    import Stemmer

    # One stemmer must not be used by two threads, and a new one costs little.
    return Stemmer.Stemmer(language, 0).stemWord  # type: ignore[no-any-return]


@functools.cache
def _converter(name: str) -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC(name).convert
