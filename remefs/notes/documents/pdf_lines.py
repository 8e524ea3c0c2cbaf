"""The lines of a PDF page, in the order in which they were drawn, which is how programs write a text's flow."""

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from remefs.notes.documents.direction import RIGHT_TO_LEFT, from_visual
from remefs.patterns import regex

MARKER = r"[•◦▪▫■□●○‣∙·➢►✓*–-]|\(?(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z]|[ivx]{2,4})[.)]|\d{0,2}(?:\.\d{1,2})+"
"""What starts an item of a list."""

_WORD = regex(r"[^\s\x00\x02]*\x02|[^\s\x00\x02]+")  # PDFium gives a hyphen at a line's end as \x02.
_SHAPES = regex("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")  # Ligatures, and other forms of plain letters.
_UNSEEN = regex("[\x00-\x1f\u200b\u200e\u200f\u202a-\u202e\ufeff\ufffe]")


@dataclass(frozen=True, slots=True)
class Line:
    """Text on one baseline with no wide gap in it. `start` and `end` grow as one reads, and `y` grows downwards."""

    text: str
    start: float
    end: float
    y: float
    size: float
    bold: bool
    page: int

    def level_with(self, other: "Line") -> bool:
        return self.page == other.page and abs(self.y - other.y) < 0.55 * max(self.size, other.size)

    def overlaps(self, other: "Line") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class Page:
    lines: list[Line]
    turned: list[str]
    """Text at another angle than the rest, such as a watermark."""
    top: float
    bottom: float


def read_page(page: Any, number: int) -> Page:
    glyphs = _Glyphs(page.get_textpage(), number)
    by_turn = defaultdict(list)
    for word in _WORD.finditer(glyphs.text):
        by_turn[glyphs.turn(word.start())].append(word.span())
    main = max(by_turn, key=lambda turn: sum(end - start for start, end in by_turn[turn]), default=0)
    backwards = 2 * len(RIGHT_TO_LEFT.findall(glyphs.text)) > sum(map(str.isalpha, glyphs.text))
    lines = [line for row in _rows(glyphs, by_turn.pop(main, []), main) for line in _lines(row, backwards) if line.text]
    turned = [_plain(" ".join(glyphs.text[start:end] for start, end in words)) for words in by_turn.values()]
    left, bottom, right, top = page.get_bbox()
    heights = [_upright(x, y, main)[1] for x in (left, right) for y in (bottom, top)]
    return Page(_with_bullets(lines, page, main, backwards), turned, min(heights), max(heights))


def _upright(x: float, y: float, turn: int) -> tuple[float, float]:
    cos, sin = math.cos(turn * math.pi / 4), math.sin(turn * math.pi / 4)
    return x * cos + y * sin, x * sin - y * cos


class _Glyphs:
    """A page's characters, and where they are."""

    def __init__(self, textpage: Any, page: int) -> None:
        from pypdfium2 import raw

        self._raw, self._owner, self._handle, self._page = raw, textpage, textpage.raw, page
        self._matrix, self._box, self._font = raw.FS_MATRIX(), raw.FS_RECTF(), ctypes.create_string_buffer(128)
        codes = (raw.FPDFText_GetUnicode(self._handle, n) for n in range(textpage.count_chars()))
        self.text = "".join(chr(code) if code < 0x110000 else " " for code in codes)

    def turn(self, n: int) -> int:
        """In eighths of a circle."""
        self._raw.FPDFText_GetMatrix(self._handle, n, self._matrix)
        return round(math.atan2(self._matrix.b, self._matrix.a) * 4 / math.pi) % 8

    def piece(self, first: int, after: int, turn: int) -> Line:
        raw, handle, box, matrix = self._raw, self._handle, self._box, self._matrix
        corners = []
        for n in (first, after - 1):
            raw.FPDFText_GetLooseCharBox(handle, n, box)
            corners += [_upright(box.left, box.top, turn), _upright(box.right, box.bottom, turn)]
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(handle, first, x, y)
        raw.FPDFText_GetMatrix(handle, first, matrix)
        raw.FPDFText_GetFontInfo(handle, first, self._font, len(self._font), None)
        size = abs(raw.FPDFText_GetFontSize(handle, first)) * math.hypot(matrix.c, matrix.d)
        if size < 2:  # A bitmap font has a scale of its own.
            size = max(abs(corners[0][1] - corners[1][1]), 2)
        baseline, bold = _upright(x.value, y.value, turn)[1], b"bold" in self._font.value.lower()
        return Line(self.text[first:after], min(corners)[0], max(corners)[0], baseline, size, bold, self._page)


def _rows(glyphs: _Glyphs, words: list[tuple[int, int]], turn: int) -> Iterator[list[Line]]:
    """The words that follow each other on a baseline. With right-to-left text, its characters from left to right."""
    rows: list[list[tuple[Line, tuple[int, int]]]] = []
    for span in words:
        word = glyphs.piece(*span, turn)
        if not rows or not word.level_with(rows[-1][-1][0]):
            rows.append([])
        rows[-1].append((word, span))
    for row in rows:
        if any(RIGHT_TO_LEFT.search(word.text) for word, _ in row):
            # PDFium's own order mixes up numbers, Latin words and ligatures.
            places = (n for _, (start, end) in row for n in range(start, end + (glyphs.text[end : end + 1] == " ")))
            letters = (glyphs.piece(n, n + 1, turn) for n in places)
            yield _visual_words([one for one in letters if one.text != " " or one.end - one.start > 0.1 * one.size])
        else:
            yield sorted((word for word, _ in row), key=lambda word: word.start)


def _visual_words(letters: list[Line]) -> list[Line]:
    letters.sort(key=lambda letter: letter.start + letter.end)
    bases = [n for n, letter in enumerate(letters) if not unicodedata.combining(letter.text)] or [0]
    texts = {n: letters[n].text for n in bases}
    for left, right in pairwise([-1, *bases, len(letters)]):
        for mark in letters[left + 1 : right]:  # A vowel mark goes after the letter that it is over.
            on_right = left < 0 or (right in texts and (mark.start + mark.end) / 2 >= letters[right].start - 0.1)
            texts[right if on_right else left] += mark.text
    words: list[list[Line]] = [[]]
    for letter in (replace(letters[n], text=texts[n]) for n in bases):
        if words[-1] and (letter.text == " " or letter.start - words[-1][-1].end > 0.2 * letter.size):
            words.append([])
        if letter.text != " ":
            words[-1].append(letter)
    return [joined(word, "") for word in words if word]


def _lines(words: list[Line], backwards: bool) -> list[Line]:
    gaps = [(after.start - word.end) / max(word.size, after.size) for word, after in pairwise(words)]
    justified = len(gaps) > 1 and max(gaps) < min(1.2 * min(gaps), 3) and any(word.text.islower() for word in words)
    groups = [words[:1]]
    for gap, word in zip(gaps, words[1:], strict=True):
        if gap > 0.85 and not justified:
            groups.append([])
        groups[-1].append(word)
    lines: list[Line] = []
    for line in (joined(group) for group in (groups[::-1] if backwards else groups) if group):
        line = replace(line, text=_plain(from_visual(line.text, backwards)))
        if backwards:
            line = replace(line, start=-line.end, end=-line.start)
        if len(lines) == 1 and re.fullmatch(MARKER, lines[0].text) and line.start - lines[0].end < 1.7 * line.size:
            line = joined([lines.pop(), line])
        lines.append(line)
    return lines


def joined(pieces: list[Line], space: str = " ") -> Line:
    """One line of pieces that are side by side."""
    if len(pieces) == 1:
        return pieces[0]
    sizes: Counter[float] = Counter()
    for piece in pieces:
        sizes[piece.size] += len(piece.text)
    size = max(sizes, key=sizes.__getitem__)
    return Line(
        space.join(piece.text for piece in pieces),
        min(piece.start for piece in pieces),
        max(piece.end for piece in pieces),
        next(piece.y for piece in pieces if piece.size == size),
        size,
        all(piece.bold for piece in pieces),
        pieces[0].page,
    )


def _plain(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\x02", "-")
    text = _SHAPES.sub(lambda shapes: unicodedata.normalize("NFKC", shapes[0]), text)
    return re.sub("^[\uf000-\uf0ff](?= |$)", "•", _UNSEEN.sub("", text).strip())  # Word's bullets are symbols.


def _with_bullets(lines: list[Line], page: Any, turn: int, backwards: bool) -> list[Line]:
    """Browsers draw a bullet as a shape."""
    from pypdfium2 import raw

    dots = set()
    for shape in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = shape.get_bounds()
        if 2 < right - left < 8 and abs(right - left - top + bottom) < 0.5:
            x, y = _upright((left + right) / 2, (bottom + top) / 2, turn)
            dots.add(((-x if backwards else x) // 6, y // 6))

    def has_dot(line: Line) -> bool:
        return any((line.start // 6 - n, (line.y - up) // 6) in dots for n in (1, 2, 3) for up in (2, 5))

    return [replace(line, text=f"• {line.text}") if dots and has_dot(line) else line for line in lines]
