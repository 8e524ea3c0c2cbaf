"""What experience teaches, in the words that the vault holds now."""

from collections.abc import Iterable, Iterator

from remefs.experience import events
from remefs.experience.cases import Case
from remefs.experience.corrections import Correction, corrections
from remefs.experience.experience import Experience
from remefs.experience.lessons import Lesson, Marked, lessons
from remefs.journal.archive import Archive
from remefs.layout import is_safe
from remefs.memory.evidence import EvidenceFinder
from remefs.notes.anchors import line_range, locate
from remefs.notes.claims import Cite
from remefs.notes.masks import Mask
from remefs.search.engine import SearchEngine
from remefs.vault.vault import Vault


class CaseFinder:
    """Finds cases in the logs of use. It reads them once, so it is for one job."""

    def __init__(
        self, vault: Vault, archive: Archive, engine: SearchEngine, experience: Experience, mask: Mask
    ) -> None:
        archive.catch_up("")
        self._folder, self._shows = vault.folder, vault.access.shows
        self._archive, self._engine, self._mask = archive, engine, mask
        self._evidence = EvidenceFinder(vault.folder, engine.reader)
        self.passages = experience.passages()
        self._logs = experience.logs()
        self._lessons = sorted((x for log in self._logs for x in lessons(log)), key=lambda x: x.search.time)

    def cases(self) -> list[Case]:
        cases = []
        for lesson in self._lessons:
            (kind, good), search = lesson.good, lesson.search
            if found := self._found(good):
                paths, unwanted = tuple(dict.fromkeys(found.values())), tuple(self._found(lesson.bad))
                cases.append(Case(search.text, tuple(found), kind, unwanted, paths, search.options, search.time))
        return cases

    def judged(self) -> Iterator[tuple[str, tuple[str, ...], tuple[str, ...]]]:
        """Each question with its good passages, and those that were called bad or passed over."""
        for lesson in self._lessons:
            good, bad = self._found(lesson.good[1]), self._found(lesson.bad)
            yield lesson.search.text, tuple(good), tuple(bad) or self._passed_over(lesson, set(good.values()))

    def corrections(self) -> list[Correction]:
        """Edits and rejections, oldest first."""
        rejected = [Correction(x.text, "", x.links, x.time) for x in self.decisions() if x.kind == events.REJECTED]
        return sorted(self.edits() + rejected, key=lambda correction: correction.time)

    def edits(self) -> list[Correction]:
        claims = self._engine.read(lambda store: store.catalog.claims.not_superseded())
        alive = {claim.id: claim.text for _, _, claim in claims}
        with self._archive.explaining():
            return list(corrections(self._archive.journal, alive, self._shows))

    def decisions(self) -> list[events.Event]:
        """One that was undone and decided again counts as it was last."""
        decided = (x for log in self._logs for x in log if x.kind in (events.ACCEPTED, events.REJECTED))
        ordered = sorted((x for x in decided if self._shows(x.path)), key=lambda x: x.time)
        return list({(x.text, x.links): x for x in ordered}.values())

    def quote(self, written: str, claim: str) -> str:
        """The words that a claim's link cites; none if they have gone."""
        if not (link := Cite(written).target):
            return ""
        for path in (link.target, f"{link.target}.md"):
            if self._shows(path) and self.passages.of(path):
                cited = self._evidence.find(path, link.anchor, "", claim) if line_range(link.anchor) else None
                anchor = cited.anchor if cited else link.anchor
                lines = line_range(anchor) or locate(self._engine.reader.note(path), anchor)
                return "\n".join(passage.text for passage in self.passages.on(path, *lines)) if lines else ""
        return ""

    def _passed_over(self, lesson: Lesson, good: set[str]) -> tuple[str, ...]:
        """The hits above the first in a good file, where their lines still hold what was shown."""
        search, texts = lesson.search, list[str]()
        above = next((n for n, hit in enumerate(search.hits) if hit[0] in good), 0)
        for hit in search.hits[:above]:
            found = self._folder.find(hit[0]) if is_safe(hit[0]) and self._shows(hit[0]) else None
            if found and found.st_mtime <= search.time:
                texts.append("\n".join(passage.text for passage in self.passages.on(*hit)))
        return tuple(filter(None, texts))

    def _found(self, marked: Iterable[Marked]) -> dict[str, str]:
        """Each text, with its path."""
        found = filter(None, (self.passages.find(*passage) for passage in marked))
        return {self._mask(text): path for path, text in found if self._shows(path)}
