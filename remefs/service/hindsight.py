"""What experience teaches, in the words that the vault holds now."""

from collections.abc import Iterable

from remefs.learn import events
from remefs.learn.cases import Case
from remefs.learn.corrections import Correction, corrections
from remefs.learn.lessons import Marked, lessons
from remefs.service.service import Service


class Hindsight:
    """It reads the logs once, so it is for one job."""

    def __init__(self, service: Service) -> None:
        service.past.catch_up()
        self._service = service
        self._shows = service.vault.curtain.shows
        self._passages = service.experience.passages()
        self._logs = service.experience.logs()
        self._lessons = sorted((x for log in self._logs for x in lessons(log)), key=lambda x: x.search.time)

    def cases(self) -> list[Case]:
        cases = []
        for lesson in self._lessons:
            (kind, good), search = lesson.good, lesson.search
            if found := self._found(good):
                paths, unwanted = tuple(dict.fromkeys(found.values())), tuple(self._found(lesson.bad))
                cases.append(Case(search.text, tuple(found), kind, unwanted, paths, search.options, search.time))
        return cases

    def corrections(self) -> list[Correction]:
        """Oldest first."""
        claims = self._service.finder.read(lambda store: store.catalog.claims.select("status != 'superseded'"))
        alive = {claim.id: claim.text for _, _, claim in claims}
        with self._service.archive.explaining():
            found = list(corrections(self._service.archive.journal, alive, self._shows))
        found += [Correction(x.text, "", x.links, x.time) for x in self._decisions() if x.kind == events.REJECTED]
        return sorted(found, key=lambda correction: correction.time)

    def _decisions(self) -> list[events.Event]:
        """One that was undone and decided again counts as it was last."""
        decided = (x for log in self._logs for x in log if x.kind in (events.ACCEPTED, events.REJECTED))
        ordered = sorted((x for x in decided if self._shows(x.path)), key=lambda x: x.time)
        return list({(x.text, x.links): x for x in ordered}.values())

    def _found(self, marked: Iterable[Marked]) -> dict[str, str]:
        """Each text, with its path."""
        found = filter(None, (self._passages.find(*passage) for passage in marked))
        return {self._service.mask(text): path for path, text in found if self._shows(path)}
