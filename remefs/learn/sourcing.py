"""Find the transcripts that hold the evidence of cases, since only those cases can show what capture does."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from remefs.errors import Unreadable
from remefs.experience.cases import Case, letters
from remefs.experience.corrections import Correction
from remefs.index.reader import Reader
from remefs.layout import SESSION, holds_memory
from remefs.learn.designer import Sourced
from remefs.memory.sources import Remark, is_source, read_remarks
from remefs.nlp.support import share
from remefs.notes.documents.convert import document_kind
from remefs.notes.links import find_links
from remefs.vault.folder import Folder

MOST_BYTES = 200_000
"""Of turns, in all the transcripts that one replay captures."""
_MOST_CASES, _A_WHOLE_TURN = 500, 12


class Sourcing:
    """The cases whose evidence was found in a transcript."""

    def __init__(
        self, folder: Folder, reader: Reader, cases: Sequence[Case], corrections: Sequence[Correction]
    ) -> None:
        self._sizes: dict[str, int] = {}
        cases = sorted(cases, key=lambda case: case.time)[-_MOST_CASES:]
        wanted = {passage: letters(passage) for case in cases for passage in case.evidence}
        cited = {c: {link.target for text in c.evidence for link in find_links(text, 0)} for c in corrections}
        places: dict[str, tuple[str, str, str]] = {}
        fixes: dict[Correction, Sourced] = {}
        for path, turns in _transcripts(folder, reader):
            self._sizes[path] = sum(len(turn.text.encode()) for turn in turns)
            for n, turn in enumerate(turns):
                said = letters(turn.text)
                for passage, words in list(wanted.items()):
                    # A passage from the log has the speaker and the time before the words.
                    if words in said or (len(said) >= max(_A_WHOLE_TURN, len(words) / 3) and said in words):
                        places[passage] = path, passage if words in said else turn.text, _around(turns, n)
                        del wanted[passage]
            for fix in (fix for fix, paths in cited.items() if path in paths):
                n = max(range(len(turns)), key=[share(fix.before, turn.text) for turn in turns].__getitem__)
                right = (fix.after,) if fix.after else ()
                case = Case(fix.after or fix.before, right, "correction", (fix.before,), time=fix.time)
                fixes[fix] = Sourced(case, (path,), _around(turns, n))
        found = list(fixes.values())
        for case in cases:
            if there := [places[passage] for passage in case.evidence if passage in places]:
                paths, passages, excerpts = (tuple(dict.fromkeys(column)) for column in zip(*there, strict=True))
                found.append(Sourced(replace(case, evidence=passages, options=()), paths, " … ".join(excerpts)))
        self.found = {item.case: item for item in found}

    def affordable(self, cases: Sequence[Case]) -> tuple[list[Case], set[str]]:
        """The latest cases whose transcripts fit in `MOST_BYTES` together, and those transcripts."""
        kept, paths = [], set[str]()
        for case in reversed(cases):
            if sum(self._sizes[path] for path in paths.union(self.found[case].sources)) <= MOST_BYTES:
                kept.append(case)
                paths.update(self.found[case].sources)
        return kept, paths


def _transcripts(folder: Folder, reader: Reader) -> Iterator[tuple[str, list[Remark]]]:
    for path in sorted(path for path, _ in folder.walk(SESSION, holds_memory)):
        if is_source(path) and not document_kind(path):
            with contextlib.suppress(OSError, Unreadable), folder.reader(path) as file:
                if turns := [remark for remark in read_remarks(path, file, reader, (0, 1)) if remark.speaker]:
                    yield path, turns


def _around(turns: list[Remark], n: int) -> str:
    before = [f"{turn.speaker}: {turn.text[-100:]}" for turn in turns[max(0, n - 1) : n]]
    return " | ".join([*before, f"{turns[n].speaker}: {turns[n].text[:280]}"])
