"""A note's tree of headings, with line ranges, sizes and a line of summary for each part."""

from dataclasses import dataclass, field

from remefs.notes.masks import Mask
from remefs.notes.note import Note
from remefs.notes.passages import Passage
from remefs.patterns import regex

_PART_SIZE, _MOST_PARTS = 4000, 40
_SUMMARY = 110
_SENTENCE = regex(r"(?<=[.!?])\s+|(?<=[。！？])")
_MARKUP = regex(r"^(?:[-*+>]|\d+[.)])\s+|\[\[[^\[\]|#]*#L[^\[\]]*\]\]|\^[\w-]+$|[*`]")


@dataclass
class Part:
    """A section of a note, with the sections under it."""

    title: str
    passages: list[Passage] = field(default_factory=list)
    """Its children's too."""
    children: list["Part"] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(len(passage.text.encode()) for passage in self.passages)


def outline(note: Note) -> Part:
    root = Part("")
    for passage in note.passages:
        part = root
        root.passages.append(passage)
        for heading in passage.headings:
            last = part.children[-1] if part.children else None
            if not last or last.title != heading or last.passages[-1] is not part.passages[-2]:
                part.children.append(Part(heading))
            part = part.children[-1]
            part.passages.append(passage)
    _split_long(root)
    return root


def summary(passages: list[Passage], mask: Mask) -> str:
    """The first sentence that says something, since greetings and labels are short.

    It is masked before it is cut, as no pattern knows half a value.
    """
    texts = [" ".join(_MARKUP.sub("", mask(passage.text)).split()) for passage in passages[:4]]
    sentences = [sentence for text in texts for sentence in _SENTENCE.split(text) if sentence]
    best = next(
        (sentence for sentence in sentences if len(sentence.encode()) >= 30), max(sentences, key=len, default="")
    )
    return best if len(best) <= _SUMMARY else best[: _SUMMARY - 1] + "…"


def _split_long(part: Part) -> None:
    """Text with no headings is cut into even parts."""
    for child in part.children:
        _split_long(child)
    if not part.children and (size := part.size) > 1.5 * _PART_SIZE:
        limit, filled = max(_PART_SIZE, size / _MOST_PARTS), float("inf")
        for passage in part.passages:
            if filled >= limit:
                part.children.append(Part(""))
                filled = 0
            part.children[-1].passages.append(passage)
            filled += len(passage.text.encode())
