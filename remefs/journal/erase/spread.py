"""Carry an order over to the versions that its author had not seen. They lose what they took from erased ones."""

import contextlib
import graphlib
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from remefs.journal.contents import ContentMissing, Contents
from remefs.journal.erase.derive import derive, marks_of_line
from remefs.journal.erase.documents import PARTS, converted, same_parts
from remefs.journal.erase.erasure import GRAVES, Erasure
from remefs.journal.erase.inherit import inherited
from remefs.journal.erase.issue import CutLine, cut_lines, cuts_of, sources_of, traces_of
from remefs.journal.erase.keys import WordHashes
from remefs.journal.erase.numbering import lines_left, numbering
from remefs.journal.erase.order import NOTHING, Copy, Cut, EraseOrder, Orders, moved
from remefs.journal.erase.spans import Spans, without
from remefs.journal.erase.text import WHOLE, LineLoss, RawLine, is_distinctive, losses_of, readable_lines, spans_of
from remefs.journal.erase.traces import Traces
from remefs.journal.resolver import CONFLICT_COPY
from remefs.journal.versions import Kind, Version, name_of
from remefs.layout import receipts_path
from remefs.notes.documents.convert import document_kind


class Spread:
    def __init__(
        self,
        contents: Contents,
        orders: Orders,
        order: EraseOrder,
        copies: Mapping[str, Copy],
        keys: Iterable[str] = (),
        own: Traces | None = None,
    ) -> None:
        """`copies` are those that lack the order, by name. `keys` are further ids that may unlock its traces.

        If the order is this replica's, those are its `own`.
        """
        self._contents = contents
        self._order = order
        self._versions = versions = {name: copy.version for name, copy in copies.items()}
        self._cuts = {name: orders.due(copy, [order.id]) for name, copy in copies.items() if name in order.cuts}
        self._listed = [(versions[name], cut) for name, cut in self._cuts.items() if cut != NOTHING]
        self._lines = list(cut_lines(contents, self._listed))
        self._unseen = set(order.unread)
        self._twins = {(v.path, v.digest): cut for v, cut in self._listed if v.digest}
        self._graves = defaultdict[str, str](lambda: f"{GRAVES}/{secrets.token_hex(6)}")
        ids = [name for version in versions.values() for name in (version.id, *sources_of(version))]
        self._unlocked = own or Traces.unlock(order, [*ids, *keys])
        self.traces = [traces_of(self._listed, self._lines, lambda _: False), *filter(None, [self._unlocked])]
        self._strayed: set[str] = set()
        """Erased lines that a later version of their file lacks."""
        self._at_home: set[str] = set()
        """Erased lines that an orphan has under their own path."""
        self._anywhere = False
        self.found: dict[str, Cut] = {}
        """What the versions that the order does not name lose."""
        self.unread: set[str] = set()
        """Those that may hold erased lines, and whose contents are not here."""
        self.unsure: set[str] = set()
        """Those whose parents lose lines that cannot be told here."""
        self.erasure = Erasure(exact=True)
        """For what has no history."""

    def follow_descent(self, orphans: Collection[str] = ()) -> None:
        """`orphans` may have been made from erased versions by a replica that has lost the record of it."""
        self._examine(self._suspects(orphans), orphans)
        # A line that has left its file may have gone to any other: by cut and paste, or by a rename that was not seen.
        if self._strayed or orphans:
            self._anywhere = True
            self._examine(self._suspects(self._versions), orphans)

    def _examine(self, names: list[str], orphans: Collection[str]) -> None:
        for name in names:
            version = self._versions[name]
            try:
                cut = self._cut_of(version, orphan=name in orphans, unseen=name in self._unseen)
            except ContentMissing:
                if not self._anywhere:
                    self.unread.add(name)
                cut = self._with_path(version, NOTHING)
            if cut != NOTHING:
                self._cuts[name] = self._cut(name) | cut
                self.found[name] = cut

    def follow_links(self, hashes: WordHashes, *, spaces_on: bool = False) -> None:
        """Cards and claims that were made of the erased lines meanwhile go too."""
        erasure, versions = self.erasure, list(self._versions.values())
        erasure.spaces_on = spaces_on
        lines = [*self._lines, *cut_lines(self._contents, ((self._versions[n], cut) for n, cut in self.found.items()))]
        self._mark(lines, hashes)
        if erasure.marks:
            derive(self._contents, erasure, versions, hashes)
        open_names = (n for n in self._versions if n not in self._order.cuts and not self._cut(n).grave)
        derived = cuts_of(self._contents, erasure, [self._versions[n] for n in open_names] if erasure.marks else [])
        for name, cut in derived.items():
            self.found[name] = self.found.get(name, NOTHING) | cut
        erasure.copies = frozenset(line.text for line in lines if line.loss == WHOLE and is_distinctive(line.text))

    def _mark(self, lines: list[CutLine], hashes: WordHashes) -> None:
        staying = {v.path for name, v in self._versions.items() if v.digest and not self._cut(name).grave}
        for name, cut in sorted(self._cuts.items(), key=lambda item: self._versions[item[0]].stamp.time):
            path = self._versions[name].path
            if cut.grave and path not in staying:
                seen, within = self.erasure.split(path)
                seen.mark_all([("path", within), ("path", receipts_path(within))])
            elif cut.content != ():
                self.erasure.mark("held", path)
                self._mark_converted_lines(self._versions[name], cut, hashes)
        for path, number, text, loss in lines:
            if loss == WHOLE or path.lower().endswith(".json"):
                seen, within = self.erasure.split(path)
                seen.mark_all(marks_of_line(within, number, text, hashes))

    def _mark_converted_lines(self, version: Version, cut: Cut, hashes: WordHashes) -> None:
        if version.digest and (kind := document_kind(version.path) or "") in PARTS:
            seen, within = self.erasure.split(version.path)
            with contextlib.suppress(ContentMissing):
                data = self._contents.read(version.digest)
                before = converted(kind, data).split("\n")
                after = converted(kind, without(data, cut.content)).split("\n") if cut.content else []
                seen.renumber(within, numbers := numbering(before, after))
                for n, left in enumerate(lines_left(before, numbers)):
                    if left is None:
                        seen.mark_all(marks_of_line(within, n + 1, before[n], hashes))

    def _suspects(self, orphans: Collection[str]) -> list[str]:
        """Parents first."""
        order, versions = self._order, self._versions
        sources = {name: list(map(name_of, sources_of(v))) for name, v in versions.items()}
        children = defaultdict[str, list[str]](list)
        for name in (name for name in versions if name not in order.cuts):
            for source in sources[name]:
                children[source].append(name)
        paths = {version.path for version, _ in self._listed}
        waiting = [child for name in order.cuts for child in children[name]]
        for name, version in versions.items():
            # A first version may be a copy that a replica found, or recorded again after it had lost its journal.
            unlinked = version.kind == Kind.CARRIED or (not version.parents and version.path in paths)
            if name in self._unseen or (name not in order.cuts and (unlinked or name in orphans)):
                waiting.append(name)
        suspects: dict[str, list[str]] = {}
        while waiting:
            if (name := waiting.pop()) not in suspects:
                suspects[name] = sources[name]
                waiting += children[name]
        return [name for name in graphlib.TopologicalSorter(suspects).static_order() if name in suspects]

    def _cut(self, name: str) -> Cut:
        return self._cuts.get(name, NOTHING)

    def _cut_of(self, version: Version, *, orphan: bool, unseen: bool) -> Cut:
        names = list(map(name_of, sources_of(version)))
        sources = [(self._versions[name], self._cut(name)) for name in names if name in self._versions]
        if not version.digest:
            for name in names if not version.link else ():
                if self._cut(name).content != () and (old := self._read(name)):
                    self._strayed.update(old[n].text for n in losses_of(old, self._cut(name).content))
            return self._with_path(version, NOTHING, emptied=True)
        if (twin := self._twins.get((version.path, version.digest))) and not orphan:
            return self._with_path(version, Cut(twin.content), emptied=twin.content is None)
        if len(names) == len(sources) == 1 and not (orphan or unseen) and version.kind != Kind.CARRIED:
            [(source, cut)] = sources
            readable = source.path == version.path and cut.content is not None and names[0] not in self.unread
            added = self._contents.added(version.digest, source.digest or "") if readable else None
            if added is not None and self._strayed.isdisjoint(added.decode(errors="replace").splitlines()):
                return self._with_path(version, Cut(cut.content))
        whole = any(cut.content is None and source.digest for source, cut in sources)
        if (lines := readable_lines(version.path, self._contents.read(version.digest))) is None:
            if not whole and (parts := self._parts_lost(version, sources)) != ():
                return self._with_path(version, Cut(parts), emptied=parts is None)
            whole |= any(traces.has_content(version.path, version.digest) for traces in self.traces)
            return self._with_path(version, Cut(None) if whole else NOTHING, emptied=whole)
        losses = self._losses(version, lines, names, orphan=orphan, unseen=unseen)
        emptied = not any(is_distinctive(line.text) for n, line in enumerate(lines) if losses.get(n) != WHOLE)
        whole |= bool(losses) and any(traces.fate_of(version.path).grave for traces in self.traces)
        cut = Cut(None if whole and emptied else spans_of(version.path, lines, losses))
        return self._with_path(version, cut, emptied=cut.content is None)

    def _parts_lost(self, version: Version, sources: list[tuple[Version, Cut]]) -> Spans | None:
        """Of a document that was made from one which is cut. None if it has to go whole."""
        cut = [(old.digest, its.content) for old, its in sources if old.digest and its.content]
        if not (cut and version.digest and document_kind(version.path) in PARTS):
            return ()
        return same_parts(
            [(self._contents.read(old), spans) for old, spans in cut], self._contents.read(version.digest)
        )

    def _losses(
        self, version: Version, lines: list[RawLine], names: list[str], *, orphan: bool, unseen: bool
    ) -> dict[int, LineLoss]:
        read = {name: found for name in names if (found := self._read(name)) is not None}
        texts = {name: {line.text for line in found} for name, found in read.items()}
        unknown = [name for name in names if name not in read]
        if not self._unlocked and any(self._order.cuts.get(name, self._cut(name)) != NOTHING for name in unknown):
            self.unsure.add(name_of(version.id))
        # A line that no parent has may be an erased one that was put back, or that a merge carried here. But a file
        # that follows a deletion is its writer's own, whatever it says.
        losses: dict[int, LineLoss] = {}
        if orphan or unseen or unknown or not names or version.kind == Kind.CARRIED or any(read.values()):
            carried = version.kind == Kind.CARRIED or bool(orphan and CONFLICT_COPY.search(version.path))
            for traces in self.traces:
                losses |= traces.losses(
                    version.path, lines, anywhere=unseen or carried or bool(unknown and version.link)
                )
            self._at_home.update(lines[n].text for n in losses if orphan and not self._anywhere)
        if self._anywhere:
            for n, loss in self.traces[-1].losses(version.path, lines, anywhere=True).items():
                if lines[n].text in self._strayed or (orphan and lines[n].text not in self._at_home):
                    losses[n] = loss
        losses = {n: loss for n, loss in losses.items() if not any(lines[n].text in its for its in texts.values())}
        for name, old in read.items():
            if old and (lost := losses_of(old, self._cut(name).content)):
                others = set[str]().union(*(found for other, found in texts.items() if other != name))
                losses |= inherited(old, lost, lines, others, self._has_phrase)
                self._strayed |= {old[n].text for n in lost} - {line.text for line in lines}
        return losses

    def _read(self, name: str) -> list[RawLine] | None:
        """None if it is not here."""
        if not (version := self._versions.get(name)):
            return None
        try:
            return (readable_lines(version.path, self._contents.read(version.digest)) or []) if version.digest else []
        except ContentMissing:
            return None

    def _has_phrase(self, line: str) -> bool:
        return bool(self._unlocked and self._unlocked.has_phrase(line))

    def _with_path(self, version: Version, cut: Cut, *, emptied: bool = False) -> Cut:
        """An erased path goes unless something new was written there. A name that holds the phrase changes."""
        fate = next((found for traces in self.traces if (found := traces.fate_of(version.path)) != NOTHING), NOTHING)
        parents = [self._cut(name) for name in map(name_of, version.parents) if name in self._versions]
        arrived = version.link and version.digest and self._cut(name_of(version.link)).grave
        grave = fate.grave or next((parent.grave for parent in parents if parent.grave), "")
        if emptied and (grave or arrived) and all(parent.grave for parent in parents):
            return Cut(None, (), grave or self._graves[version.path])
        name = fate.name or next((parent.name for parent in parents if parent.name), ())
        if not name and not parents and cut.content != ():  # It may be a conflict copy, named after its content.
            self.erasure.mark("held", version.path)
            return moved(version.path, self.erasure.renamed(version.path), cut.content)
        return cut._replace(name=name)


def cut_by_traces(traces: Sequence[Traces], path: str, digest: str, data: bytes, *, anywhere: bool = False) -> Cut:
    """For a file that was made of an erased one, which is not here to compare it with."""
    fate = next((found for one in traces if (found := one.fate_of(path)) != NOTHING), NOTHING)
    whole = any(one.has_content(path, digest) for one in traces)
    lines, losses = readable_lines(path, data) or [], dict[int, LineLoss]()
    for one in traces:
        losses |= one.losses(path, lines, anywhere=anywhere)
    emptied = not any(is_distinctive(line.text) for n, line in enumerate(lines) if losses.get(n) != WHOLE)
    if whole or (fate.grave and emptied and lines):
        return Cut(None, fate.name, fate.grave)
    return Cut(spans_of(path, lines, losses), fate.name)
