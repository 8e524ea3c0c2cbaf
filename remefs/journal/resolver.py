"""Bring a path that has several heads back to one, the same way on every replica."""

import os
import posixpath
from collections.abc import Iterable

from remefs.journal.ancestry import Ancestry
from remefs.journal.contents import ContentMissing, Contents
from remefs.journal.journal import Journal, under
from remefs.journal.versions import DELETED, Content, Kind, Version, content_of, make_version, name_of
from remefs.layout import LEDGER, RECEIPTS, is_in, is_kept, is_safe, parent, split_base
from remefs.notes.merge import MergeConflict, merge, merge_rows
from remefs.notes.note import MARKDOWN
from remefs.patterns import regex
from remefs.vault.changes import Author

CONFLICT_COPY = regex(r"\.conflict-[0-9a-f]{8}(?=\.[^./]*$|$)")
_PROSE = (*MARKDOWN, ".txt", ".jsonl", ".ndjson", ".log", ".csv")
_LARGEST_MERGED = 64 << 20
_DEEPEST_BASE = 50
_MERGER = Author("", "merge")

# A file that was never on disk here, with no other head, and no file under its name.
_ALONE = """
superseded IS NULL AND digest IS NOT NULL
AND NOT EXISTS (SELECT 1 FROM files WHERE path = versions.path)
AND NOT EXISTS (SELECT 1 FROM versions AS v WHERE v.path = versions.path AND v.superseded IS NULL AND v.n != versions.n)
AND NOT EXISTS (
    SELECT 1 FROM versions AS v
    WHERE v.path > CAST(versions.path || '/' AS BLOB) AND v.path < CAST(versions.path || '0' AS BLOB)
)
"""


def conflict_path(path: str, digest: str) -> str:
    """Beside the file; or at the top of the vault, if a copy there would not be synced."""
    folder, name = posixpath.split(path)
    stem, ending = posixpath.splitext(name)
    copy = f"{_clipped(stem, 200)}.conflict-{digest[:8]}{_clipped(ending, 20)}"
    beside = posixpath.join(folder, copy)
    return beside if is_safe(beside) and is_kept(beside) else copy


def _is_rows(path: str) -> bool:
    """remefs's own lists, of which nobody could make use of a conflict copy."""
    inner = split_base(path)[1]
    return inner == LEDGER or is_in(inner, RECEIPTS)


def _clipped(text: str, size: int) -> str:
    return os.fsencode(text)[:size].decode(errors="ignore")


class _Combiner:
    """Works out what concurrent edits of one path come to."""

    def __init__(self, contents: Contents, family: Ancestry) -> None:
        self._contents = contents
        self._family = family
        self._bases: dict[tuple[str, ...], Content] = {}

    def combine(self, edits: list[Version], depth: int = 0) -> tuple[Content, list[Version]]:
        """The result, and the edits that could not be merged in. An edit beats a delete."""
        live = self._family.in_order([edit for edit in edits if edit.digest])
        if not live:
            return DELETED, []
        taken, content, losers = live[:1], content_of(live[0]), []
        for edit in live[1:] if depth < _DEEPEST_BASE else ():
            try:
                if edit.digest != content.digest:
                    base = self.base((version.id for version in taken), edit, depth)
                    content = self.three_way(edit.path, base, content, content_of(edit))
                taken.append(edit)
            except (MergeConflict, ContentMissing):
                losers.append(edit)
        return content, losers

    def base(self, ids: Iterable[str], edit: Version, depth: int = 0) -> Content:
        """What both sides started from."""
        common = self._family.common(ids, [edit.id])
        if (key := tuple(version.id for version in common)) not in self._bases:
            # A merge that was made of them is what the sides really saw: its edits may have left with a rename.
            # It also spares replicas that keep editing at once from redoing every earlier merge at each new one.
            merges = self._family.merges_of(common) if len(common) > 1 else []
            made = next((merged for merged in merges if not merged.digest or self._contents.has(merged.digest)), None)
            self._bases[key] = content_of(made) if made else self.combine(common, depth + 1)[0]
        return self._bases[key]

    def three_way(self, path: str, base: Content, first: Content, second: Content) -> Content:
        if max(base.size, first.size, second.size) > _LARGEST_MERGED:
            raise MergeConflict
        contents = self._contents
        old, one, other = (contents.read(side.digest) if side.digest else None for side in (base, first, second))
        try:
            merged = merge(old, one or b"", other or b"", prose=path.lower().endswith(_PROSE))
        except MergeConflict:
            if not _is_rows(path):
                raise
            merged = merge_rows(old, one or b"", other or b"")
        modified = max(first.modified, second.modified)
        return Content(*contents.store_bytes(merged, first.digest), modified, first.mode & second.mode)


class Resolver:
    """Merges rival versions. Call it inside a transaction. What it adds leaves the paths concerned unsettled."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def resolve(self, path: str) -> list[Version]:
        """The path's heads, which then all have the same content. Raises `ContentMissing` if it must wait."""
        heads = self._journal.heads(path)
        if self._journal.footprints.forgotten and len(heads) > 1:
            self._rejoin(path)
            heads = self._journal.heads(path)
        if len({head.digest for head in heads}) > 1:
            self._merge(path, heads)
            heads = self._journal.heads(path)
        return heads

    def uncontested(self, paths: list[str]) -> dict[str, list[Version]]:
        """The heads of those paths that are new here, and need neither `resolve` nor `make_way`."""
        journal = self._journal
        above = {""}
        for path in paths:
            while (path := parent(path)) not in above:
                above.add(path)
        if any(head.digest for folder in above for head in journal.heads(folder)):
            return {}
        heads = journal.select(f"path IN ({', '.join('?' * len(paths))}) AND {_ALONE}", *map(os.fsencode, paths))
        return {head.path: [head] for head in heads}

    def make_way(self, path: str) -> bool:
        """A name cannot be both a file and a folder: the file steps aside. Returns whether one did."""
        live = "superseded IS NULL AND digest IS NOT NULL"
        blockers = [path] if self._journal.select(f"path > ? AND path < ? AND {live} LIMIT 1", *under(path)) else []
        above = path
        while above := parent(above):
            blockers.append(above)
        for blocker in blockers:
            heads = self.resolve(blocker)
            if heads and heads[0].digest:
                self._copy_aside(heads[0])
                self._add(blocker, tuple(head.id for head in heads), DELETED, Kind.CARRIED)
                return True
        return False

    def _rejoin(self, path: str) -> None:
        """The file follows the versions that it once held, also if the journal lost them and has them back."""
        journal = self._journal
        family, disk = Ancestry(journal.versions_of(path)), journal.on_disk(path)
        forgotten = journal.footprints.forgotten
        held = {v for v in family.versions if name_of(v) in forgotten} - family.lineage(disk.versions)
        if not (held and disk.digest) or family.lineage(held) >= set(disk.versions):
            return
        held -= family.lineage(above for version in held for above in family.versions[version].parents)
        now = family.versions[disk.versions[0]]
        if now.kind == Kind.FOUND and any(family.versions[version].digest == now.digest for version in held):
            return  # It is only an old copy, which must not beat a deletion.
        stamp = journal.stamp(_MERGER)
        journal.add(make_version(path, (*disk.versions, *held), content_of(now), stamp), on_disk=disk.signature)

    def _merge(self, path: str, heads: list[Version]) -> None:
        family = Ancestry(self._journal.versions_of(path))
        parents = tuple(head.id for head in heads)
        edits = family.edits(parents)
        if done := [head for head in heads if family.edits([head.id]) == edits]:
            self._add(path, parents, content_of(done[0]), Kind.MERGE)
            return
        edits = _without_old_copies(family, edits)
        live = [edit for edit in edits if edit.digest]
        if any(not self._journal.contents.has(head.digest) for head in heads if head.digest):
            raise ContentMissing(f"part of {path} has not arrived")
        if any(not self._journal.contents.has(edit.digest or "") for edit in live):
            live = [head for head in heads if head.digest]  # The edits behind a merge have been collected.
        combiner = _Combiner(self._journal.contents, family)
        content, losers = combiner.combine(self._follow_rename(family, combiner, edits, live))
        for loser in losers:
            self._copy_aside(loser)
        self._add(path, parents, content, Kind.MERGE)

    def _follow_rename(
        self, family: Ancestry, combiner: _Combiner, edits: list[Version], live: list[Version]
    ) -> list[Version]:
        """Where one side renamed the file, the other's edits go with it. Returns those that stay."""
        moves = (self._journal.version(edit.link) for edit in edits if edit.link and not edit.digest)
        arrival = next((move for move in moves if move and move.digest and move.link in family.versions), None)
        if arrival is None or arrival.id in family.versions:
            return live
        staying = []
        for edit in live:
            base = combiner.base([arrival.link or ""], edit)
            try:
                if not base.digest or _was_replaced_since(family, edit, arrival.link or ""):
                    raise MergeConflict  # Another file of the same name.
                content = combiner.three_way(edit.path, base, content_of(arrival), content_of(edit))
                self._add(arrival.path, (arrival.id,), content, Kind.CARRIED)
            except (MergeConflict, ContentMissing):
                staying.append(edit)
        return staying

    def _copy_aside(self, version: Version) -> None:
        self._add(conflict_path(version.path, version.digest or ""), (), content_of(version), Kind.CARRIED, version.id)

    def _add(self, path: str, parents: tuple[str, ...], content: Content, kind: Kind, link: str | None = None) -> None:
        self._journal.add(make_version(path, parents, content, self._journal.stamp(_MERGER), kind, link, shared=True))


def _was_replaced_since(family: Ancestry, edit: Version, other: str) -> bool:
    """By a new file, or by one that was renamed over it. Two renames that cross would pass edits round for ever."""
    since = (family.versions[version] for version in family.lineage([edit.id]) - family.lineage([other]))
    return any(version.link or not version.digest for version in since)


def _without_old_copies(family: Ancestry, edits: list[Version]) -> list[Version]:
    """A replica that joins with an old copy of a file has not edited it, and must not bring it back."""
    kept = list(edits)
    for found in edits:
        if found.kind == Kind.FOUND:
            past = family.lineage(edit.id for edit in kept if edit is not found)
            if any(family.versions[version].digest == found.digest for version in past):
                kept.remove(found)
    return kept
