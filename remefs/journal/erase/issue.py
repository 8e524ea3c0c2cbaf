"""Turn what an erase is after into an order."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from remefs.journal.contents import ContentMissing, Contents
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.lineage import Lineage
from remefs.journal.erase.order import NOTHING, Copy, Cut, EraseOrder, Orders, moved
from remefs.journal.erase.spans import Spans
from remefs.journal.erase.text import LineLoss, losses_of, readable_lines
from remefs.journal.erase.traces import Traces
from remefs.journal.versions import Kind, Version, name_of

_LARGEST_COMPARED = 16 << 20


class CutLine(NamedTuple):
    path: str
    number: int
    text: str
    loss: LineLoss


def issue(contents: Contents, erasure: Erasure, copies: list[Copy], known: Orders) -> tuple[EraseOrder, Traces]:
    """`copies` are all the versions that this replica has."""
    versions = [copy.version for copy in copies]
    cuts = cuts_of(contents, erasure, versions)
    touched = [(version, cuts[name]) for version in versions if (name := name_of(version.id)) in cuts]
    lines = list(cut_lines(contents, touched))
    common = _lines_that_stay(contents, versions, cuts, {line.text for line in lines})
    traces = traces_of(touched, lines, common.__contains__)
    traces.add_phrases(erasure.phrases)
    locks = traces.locks(version.id for version, _ in touched)
    order = EraseOrder(before=len(known.ids), locks=locks, traces=traces.encode())
    # Other replicas look into the versions that the order does not name, if they may have come from one that it does.
    paths, related = {version.path for version, _ in touched}, _with_ancestors(versions, [v.id for v, _ in touched])
    for copy in sorted(copies, key=lambda copy: copy.version.path):
        version, cut = copy.version, cuts.get(copy.name, NOTHING)
        linked = version.link and name_of(version.link) in cuts
        if version.path in paths or version.id in related or linked or version.kind == Kind.CARRIED:
            order.cuts[copy.name] = known.to_store(copy, cut)
            if version.digest and cut.content == () and not contents.piece(version.digest):
                order.unread.append(copy.name)
    return order, traces


def cuts_of(contents: Contents, erasure: Erasure, versions: Iterable[Version]) -> dict[str, Cut]:
    """By name, for those that lose anything."""
    cuts = {}
    for path, group in itertools.groupby(sorted(versions, key=attrgetter("path")), attrgetter("path")):
        lineage, renaming = Lineage(contents, erasure, path), moved(path, erasure.renamed(path), ())
        for version in group:
            cut = renaming
            if version.digest and not cut.grave:
                with contextlib.suppress(ContentMissing):
                    whole = erasure.has("version", version.id)
                    cut = cut._replace(content=None if whole else lineage.cut(version.digest, version.size))
            if cut != NOTHING:
                cuts[name_of(version.id)] = cut
    return cuts


def traces_of(
    touched: Iterable[tuple[Version, Cut]], lines: Iterable[CutLine], is_common: Callable[[str], bool]
) -> Traces:
    traces = Traces()
    for version, cut in touched:
        traces.add_path(version.path, cut, version.digest)
    for line in lines:
        traces.add_line(line.path, line.text, line.loss, common=is_common(line.text))
    return traces


def cut_lines(contents: Contents, touched: Iterable[tuple[Version, Cut]]) -> Iterator[CutLine]:
    """Every line that loses anything. Of a version that was appended to, only the new lines are read."""
    by_path = sorted(((v, cut.content) for v, cut in touched if cut.content != ()), key=lambda pair: pair[0].path)
    for path, group in itertools.groupby(by_path, lambda pair: pair[0].path):
        seen: set[CutLine] = set()
        last: tuple[Version, Spans | None] | None = None
        count = 0
        for version, spans in group:
            try:
                data, rest, appended = _new_part(contents, version, spans, last)
            except ContentMissing:
                continue
            lines, count = readable_lines(path, data) or [], count if appended else 0
            found = losses_of(lines, rest).items() if lines else ()
            new = {CutLine(path, count + n + 1, lines[n].text, loss) for n, loss in found} - seen
            yield from sorted(new)
            seen |= new
            count += len(lines) - 1
            last = (version, spans) if lines and data.endswith(b"\n") and lines[-1].codec == "utf-8" else None


def appended(
    contents: Contents, version: Version, spans: Spans, earlier: Version, its_spans: Spans
) -> tuple[bytes, Spans] | None:
    """What was added to `earlier` and what that loses, if the rest of `version` fares as `earlier` does."""
    rest = spans[len(its_spans) :]
    if spans[: len(its_spans)] != its_spans or (rest and rest[0].start < earlier.size):
        return None
    added = contents.added(version.digest or "", earlier.digest or "")
    return None if added is None else (added, tuple(span.shifted(-earlier.size) for span in rest))


def _new_part(
    contents: Contents, version: Version, spans: Spans | None, last: tuple[Version, Spans | None] | None
) -> tuple[bytes, Spans | None, bool]:
    alike = last and (spans is None) == (last[1] is None)
    if last and alike and (found := appended(contents, version, spans or (), last[0], last[1] or ())):
        return found[0], None if spans is None else found[1], True
    return contents.read(version.digest) if version.digest else b"", spans, False


def _lines_that_stay(contents: Contents, versions: list[Version], cuts: Mapping[str, Cut], lines: set[str]) -> set[str]:
    """Those of `lines` that a file which loses nothing has too."""
    replaced = {parent for version in versions for parent in version.parents}
    wanted, found = {line.encode(errors="replace"): line for line in lines}, set[str]()
    for version in versions if wanted else ():
        stays = version.id not in replaced and name_of(version.id) not in cuts
        if stays and version.digest and version.size <= _LARGEST_COMPARED:
            with contextlib.suppress(ContentMissing):
                found.update(wanted[line] for line in contents.read(version.digest).splitlines() if line in wanted)
    return found


def _with_ancestors(versions: Iterable[Version], ids: list[str]) -> set[str]:
    """Also through renames."""
    by_id, found = {version.id: version for version in versions}, set[str]()
    while ids:
        if (version := by_id.get(ids.pop())) and version.id not in found:
            found.add(version.id)
            ids += sources_of(version)
    return found


def sources_of(version: Version) -> list[str]:
    """The versions that its lines may have come from."""
    return [*version.parents, version.link] if version.link and version.digest else list(version.parents)
