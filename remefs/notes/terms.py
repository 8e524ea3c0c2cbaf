"""Text to terms. Notes and questions go through the same steps, so no question is a syntax error."""

import unicodedata
import zlib
from collections.abc import Iterator
from importlib.resources import files

import tantivy

from remefs.notes import scanning
from remefs.patterns import regex

STOP_WORDS = frozenset(files(__package__).joinpath("stop_words.txt").read_text("utf-8").split())
UNSPACED = "\u0e00-\u0eff\u1100-\u11ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
"""Scripts that are written without spaces, or glue particles to their words."""
_LETTERS = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0dff])+"
_TOKEN = regex(
    rf"(?P<run>[{UNSPACED}]+)|(?P<word>{_LETTERS}(?:(?:_+|[.'/@-]|(?<=\d),(?=\d{{3}})){_LETTERS})*)"
    r"(?P<tail>\+\+|#(?!\w))?|[\u2600-\u27bf\U0001f300-\U0001faff]"
)
_UNSPACED = regex(f"[{UNSPACED}]")
_ACCENTS = regex("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufe0f]")
_COLOURS = regex(r"\x1b\[[\d;]*[mK]")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "‑": "-"})
_CLITIC = regex(r"'(?:s|m|d|re|ve|ll)$")
_JOINERS = regex(r"[_.'/@,-]+")
_VERSION = regex(r"v?(\d+(?:\.\d+)+)")
_GLUED_NUMBER = regex(r"([a-z]+)(\d{4,})")
_ORDINAL = regex(r"(\d+)(?:st|nd|rd|th)")
_SLUG = regex(r"[a-z]+(?:-(?:[a-z]+|[0-9]+))+")
_LONGEST = 64

_STEMMER = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(tantivy.Filter.stemmer("english")).build()
IRREGULAR = {
    form: line.split()[0]
    for line in files(__package__).joinpath("irregular.txt").read_text("utf-8").splitlines()
    for form in line.split()[1:]
}


def fold(text: str) -> str:
    """Drop case, accents and width."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text).casefold().replace("\u0e4d\u0e32", "\u0e33")
    return unicodedata.normalize("NFC", _ACCENTS.sub("", apart)).translate(_UNDECOMPOSED)


def is_unspaced(term: str) -> bool:
    return _UNSPACED.match(term) is not None


def terms(text: str) -> list[str]:
    return analyse(text)[0].split()


def analyse(text: str) -> tuple[str, bytes]:
    """The terms of `text`: with spaces between them, and as 32-bit codes."""
    return _CHUNKS.map(text)


def code(term: str) -> int:
    return zlib.crc32(term.encode())


def _analyse_chunk(chunk: str) -> tuple[str, bytes]:
    if not chunk.isascii():
        if (parts := chunk.split()) != [chunk]:  # At spaces that ASCII does not have.
            return analyse(" ".join(parts))
    elif (bare := chunk.rstrip(",.:;?!").lower()).isalpha() or bare.isdigit():  # Most words need only the stemmer.
        return (term := stem(bare), code(term).to_bytes(4, "little")) if bare == chunk else analyse(bare)
    elif _SLUG.fullmatch(chunk):
        (found, codes), whole = analyse(chunk.replace("-", " ")), stem(chunk.replace("-", ""))
        return f"{found} {whole}", codes + code(whole).to_bytes(4, "little")
    parts = list(_terms(fold(_COLOURS.sub("", chunk))))
    return " ".join(parts), b"".join([code(term).to_bytes(4, "little") for term in parts])


_CHUNKS = scanning.Chunks(_analyse_chunk)
"""Most of what stands between two spaces has been seen before."""


def _terms(folded: str) -> Iterator[str]:
    for match in _TOKEN.finditer(folded):
        if run := match["run"]:
            # Characters and pairs find a word inside a run without a dictionary.
            for n, character in enumerate(run):
                if n:
                    yield run[n - 1 : n + 1]
                yield character
        elif word := match["word"]:
            yield from _word_terms(_CLITIC.sub("", word), match["tail"] or "")
        else:
            yield match[0]


def _word_terms(word: str, tail: str) -> Iterator[str]:
    if version := _VERSION.fullmatch(word):
        yield version[1]
        return
    if word.endswith("n't"):
        yield "not"
        return
    parts = [word.replace(",", "")] if word.replace(",", "").isdigit() else _JOINERS.split(word)
    if tail:
        parts[-1] += tail
    for part in parts:
        if ordinal := _ORDINAL.fullmatch(part):
            yield ordinal[1]
        elif glued := _GLUED_NUMBER.fullmatch(part[:_LONGEST]):
            yield from (glued[1], glued[2], glued[0])
        else:
            yield stem(part)
    if len(parts) > 1:
        # The whole matches best, and `e-mail` meets `email`.
        yield stem("".join(parts)) if not word[0].isdigit() else "-".join(parts)[:_LONGEST]


def stem(word: str) -> str:
    word = word[:_LONGEST]
    return _STEMMER.analyze(IRREGULAR.get(word, word))[0] if word.isalpha() else word
