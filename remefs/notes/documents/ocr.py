"""The words in a picture, in English and Chinese, as paragraphs."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from remefs.notes.documents.markdown import paragraph
from remefs.patterns import regex

if TYPE_CHECKING:
    from PIL.Image import Image

WIDEST, _SMALLEST = 2000, 12
_SEARCHED_UPRIGHT, _SEARCHED_WIDE = 1280, 1600
"""Lines are looked for in a copy with this long side, which is quicker. They are then read at their full size."""
_PHONE, _OVERLAP = 2.3, 200
"""A picture that is taller than a phone's screen is read in strips. Shrunk to fit, its letters would be too small."""
_SURE, _CLEAR = 0.6, 0.9
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}
_UNSPACED = regex(r"(?<=[\u2e80-\u9fff\uff00-\uffef])\n|\n(?=[\u2e80-\u9fff\uff00-\uffef])|(?<=\w-)\n")


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    left: float
    top: float
    right: float
    bottom: float
    score: float = 1.0

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


def read_picture(picture: "Image", before_a_strip: Callable[[], None]) -> list[str]:
    """`picture` is upright, in RGB. Empty if it has no more than the stray letters that a photo's shapes suggest."""
    picture.thumbnail((WIDEST, picture.height))
    lines = [] if min(picture.size) < _SMALLEST else list(_lines(picture, before_a_strip))
    # The engine's own test of each line turns good ones over, so the whole picture is turned instead.
    if _clear_letters(lines) < sum(len(line.text) for line in lines) / 2:
        lines = max(lines, list(_lines(picture.rotate(180), before_a_strip)), key=_clear_letters)
    lines = [line for line in lines if line.score >= (_SURE if len(line.text) > 2 else _CLEAR)]
    return paragraphs_of(lines) if any(len(re.findall(r"\w", line.text)) > 1 for line in lines) else []


def paragraphs_of(lines: list[Line]) -> list[str]:
    """Lines that wrap are joined, column by column, and so are the cells of a row."""
    blocks: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.middle):
        if block := next((block for block in reversed(blocks[-20:]) if _wraps(block[-1], line)), None):
            block.append(line)
        else:
            blocks.append([line])
    rows: list[list[list[Line]]] = []
    for block in blocks:
        last = rows[-1][0] if rows else []
        if len(block) == len(last) == 1 and abs(block[0].middle - last[0].middle) < last[0].height / 2:
            rows[-1].append(block)
        else:
            rows.append([block])
    texts = (" ".join(map(_unwrapped, sorted(row, key=lambda block: block[0].left))) for row in rows)
    return list(map(paragraph, texts))


def _clear_letters(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines if line.score >= _CLEAR)


def _wraps(above: Line, line: Line) -> bool:
    size = min(above.height, line.height)
    is_next = size / 2 < line.middle - above.middle and line.top - above.bottom < 0.6 * size
    is_full = above.width > max(6 * size, 0.7 * line.width)
    return is_next and is_full and abs(line.left - above.left) < 2 * size


def _unwrapped(block: list[Line]) -> str:
    return _UNSPACED.sub("", "\n".join(line.text for line in block))


def _lines(picture: "Image", before_a_strip: Callable[[], None]) -> Iterator[Line]:
    is_tall = picture.height > _PHONE * picture.width
    strip = max(_SEARCHED_UPRIGHT, min(2 * picture.width, 1800) if is_tall else picture.height)
    engine = _engine(_SEARCHED_WIDE if picture.width > min(strip, picture.height) else _SEARCHED_UPRIGHT)
    for top in range(0, max(1, picture.height - _OVERLAP), strip - _OVERLAP):
        before_a_strip()
        bottom = min(top + strip, picture.height)
        start = top + _OVERLAP / 2 if top else 0
        end = bottom - _OVERLAP / 2 if bottom < picture.height else bottom
        found = engine(picture.crop((0, top, picture.width, bottom)))
        for box, text, score in zip(found.boxes, found.txts, found.scores, strict=True) if found.txts else ():
            (left, upper), (right, lower) = box.min(0), box.max(0)
            line = Line(text.strip(), left, top + upper, right, top + lower, score)
            if start <= line.middle < end:
                yield line


@functools.cache
def _engine(searched: int) -> Any:
    import cv2
    import rapidocr

    cv2.setNumThreads(0)
    # Given its wheel's models by path, it never downloads one.
    models = Path(rapidocr.__file__).parent / "models"
    settings: dict[str, Any] = {f"{step}.model_path": str(models / name) for step, name in _MODELS.items()}
    settings |= {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    settings |= {"Global.log_level": "critical", "Global.max_side_len": 2800, "Rec.rec_batch_num": 1}
    settings |= {"Det.limit_type": "max", "Det.limit_side_len": searched}
    settings |= {"Global.use_cls": False, "Global.text_score": 0.0}
    return rapidocr.RapidOCR(params=settings)
