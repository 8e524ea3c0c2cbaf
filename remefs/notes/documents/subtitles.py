"""Subtitles and captions, as what was said. A paragraph runs on across cues until a sentence ends."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from remefs.errors import Unreadable
from remefs.notes.documents.markdown import paragraph
from remefs.notes.documents.wrapping import unwrapped
from remefs.notes.encoding import as_typed, decode
from remefs.patterns import regex

_TIME = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_TIMING = regex(rf"^[ \t]*({_TIME})[ \t]*-+>[ \t]*({_TIME}).*", re.MULTILINE)
_VOICE = regex(r"<v(?:\.[^\s>]*)?\s+([^<>]*)>")
_MARKUP = regex(r"<rt>[^<]*|</?(?:[bicsuv]|font|lang|ruby|rt|span)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE)
_TURN = regex(r"(?:>>+|[-–](?!\d))\s*")
_NAME = regex(r"([^\W\d_][\w.'’-]*(?:,? [\w.'’()-]+){0,3})(?::\s+|：)")
_SENTENCE_END = regex(r"(?:(?<!\.\.)(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)\.|[!?。！？؟])[\"'”’」)]*$")
_PAUSE, _LONG_PAUSE = 2.0, 10.0
_ENOUGH, _MOST = 400, 1100
"""Characters of a paragraph: it ends with the next sentence, or in any case."""


@dataclass(frozen=True, slots=True)
class Line:
    """A line on the screen."""

    start: float
    end: float
    speaker: str
    text: str
    new_turn: bool = False


def read_subtitles(data: bytes) -> Iterator[str]:
    """SubRip and WebVTT. pysubs2 would take WebVTT's notes and the names of its cues for speech."""
    text = as_typed(decode(data))
    _, *parts = _TIMING.split(text)
    if not parts and text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise Unreadable("not subtitles: no line has a start and an end time")
    cues = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    is_vtt = text.lstrip().startswith("WEBVTT")
    return _speech(_lines(_seconds(start), _seconds(end), "", _payload(rest, is_vtt)) for start, end, rest in cues)


def read_substation(data: bytes) -> Iterator[str]:
    import pysubs2

    events = sorted(event for event in pysubs2.SSAFile.from_string(as_typed(decode(data))) if event.is_text)
    return _speech(_lines(event.start / 1000, event.end / 1000, event.name, event.plaintext) for event in events)


def words_of_line(line: str) -> str:
    """What a line of a subtitle file puts on the screen."""
    if _TIMING.match(line) or line.strip().isdigit():
        return ""
    if line.startswith("Dialogue:"):
        line = re.sub(r"\\[Nnh]", " ", line.split(",", 9)[-1])
    return _MARKUP.sub("", line)


def _payload(rest: str, is_vtt: bool) -> str:
    """`rest` runs on to the next cue's times, past its number or name."""
    if is_vtt:
        return re.split(r"\n\n|(?<=\S)[ \t]*\n[ \t]+\n", rest, maxsplit=1)[0]
    return re.sub(r"\n[ \t]*\d+[ \t]*\n\Z", "", rest) if rest.rstrip(" \t\n").count("\n") > 1 else rest


def _seconds(time: str) -> float:
    return sum(float(part) * 60.0**n for n, part in enumerate(reversed(time.replace(",", ".").split(":"))))


def _lines(start: float, end: float, speaker: str, cue: str) -> list[Line]:
    lines, parts = [], [speaker, *_VOICE.split(cue)]
    for voice, said in zip(parts[::2], parts[1::2], strict=True):
        for text in filter(None, map(str.strip, html.unescape(_MARKUP.sub("", said)).split("\n"))):
            if turn := _TURN.match(text):
                text = text[turn.end() :]
            lines.append(Line(start, end, html.unescape(voice).strip(), text, bool(turn)))
    return lines


def _once(cues: Iterable[list[Line]]) -> Iterator[Line]:
    """Rolling captions show a line again in the next cue, or with more words on it."""
    kept: list[Line] = []
    before: list[Line] = []
    for cue in filter(None, cues):
        old, new = ([(line.speaker, line.text) for line in lines] for lines in (before, cue))
        shown = 0
        if before and cue[0].start - before[-1].end < 0.5:
            for n in range(min(len(old), len(new), 8), 0, -1):
                was, now = before[-1], cue[n - 1]
                if old[-n:-1] == new[: n - 1] and was.speaker == now.speaker and _grows(was.text, now.text):
                    kept[-1], shown = replace(kept[-1], text=now.text, end=now.end), n
                    break
        kept += cue[shown:]
        before = cue
    return iter(kept)


def _grows(old: str, new: str) -> bool:
    return new == old or (new.startswith(old) and not _SENTENCE_END.search(old) and not _in_a_word(new, len(old)))


def _in_a_word(text: str, at: int) -> bool:
    return text[at - 1 : at + 1].isascii() and text[at - 1 : at + 1].isalnum()


def _named(lines: Iterable[Line]) -> Iterator[Line]:
    """Zoom and broadcasters write the speaker in the text."""
    for line in lines:
        name = None if line.speaker else _NAME.match(line.text)
        if name and not any(word.islower() for word in (name[1].split()[0], name[1].split()[-1])):
            line = replace(line, speaker=name[1], text=line.text[name.end() :])
        yield line


def _speech(cues: Iterable[list[Line]]) -> Iterator[str]:
    said: list[Line] = []
    size = 0
    for line in _named(_once(cues)):
        if said and _ends(said, size, line):
            yield _paragraph(said)
            said, size = [], 0
        said.append(line)
        size += len(line.text)
    if said:
        yield _paragraph(said)


def _ends(said: list[Line], size: int, following: Line) -> bool:
    last, pause = said[-1], following.start - said[-1].end
    if following.new_turn or following.speaker not in ("", said[0].speaker) or size > _MOST or pause > _LONG_PAUSE:
        return True
    if not _SENTENCE_END.search(last.text):
        return size > _ENOUGH and pause > _PAUSE
    unnamed = said[0].speaker and not following.speaker and following.start != last.start
    return bool(unnamed) or size > _ENOUGH or pause > _PAUSE


def _paragraph(said: list[Line]) -> str:
    text = unwrapped(line.text for line in said)
    return paragraph(f"{said[0].speaker}: {text}" if said[0].speaker else text)
