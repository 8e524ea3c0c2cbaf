"""The words in a transcript's pictures, as passages that nobody said."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import IO

from remefs.index.texts import Texts
from remefs.notes.passages import Passage, cut
from remefs.transcripts.pictures import may_hold_pictures, pictures_in
from remefs.transcripts.records import JsonLine, is_transcript, lines_of_file


class TranscriptPictures:
    """For one reading of one file."""

    def __init__(self, texts: Texts, path: str, zone: tzinfo | None) -> None:
        self._texts = texts
        self._path = path
        self._zone = zone
        self.unread = False
        """Whether it met a picture that has yet to be read."""

    def are_awaited(self) -> bool:
        return self._texts.awaits_pictures(self._path)

    def on(self, line: JsonLine) -> Iterator[tuple[bytes, list[Passage]]]:
        for picture in pictures_in(line.record) if may_hold_pictures(line.text) else ():
            if (text := self._texts.in_picture(self._path, picture)) is None:
                self.unread = True
            elif text:
                day = next((message.time.date() for message in line.messages(self._zone) if message.time), None)
                pieces = cut(text.replace("\n\n", "\n"))
                yield picture, [Passage(f"[picture] {piece}", line.number, line.number, (), day) for piece in pieces]

    def in_file(self, file: IO[bytes]) -> list[Passage]:
        """A picture that is sent again counts once."""
        found: dict[bytes, list[Passage]] = {}
        for line in lines_of_file(file) if is_transcript(lines_of_file(file)) else ():
            if pictures := dict(self.on(line)):
                found = pictures | found
        return [passage for passages in found.values() for passage in passages]
