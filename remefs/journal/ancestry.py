"""Questions about the family tree of one path's versions. Pure."""

from collections.abc import Iterable
from functools import cached_property

from remefs.journal.versions import Kind, Version


class Ancestry:
    def __init__(self, versions: Iterable[Version]) -> None:
        """Parents must come before their children."""
        self.versions = {version.id: version for version in versions}

    def lineage(self, ids: Iterable[str]) -> set[str]:
        """These versions and all that they descend from."""
        seen: set[str] = set()
        waiting = list(ids)
        while waiting:
            if (version := waiting.pop()) not in seen and version in self.versions:
                seen.add(version)
                waiting.extend(self.versions[version].parents)
        return seen

    def edits(self, ids: Iterable[str]) -> list[Version]:
        """The latest real edits behind these versions.

        Merges are looked through, so a result depends on which edits are known and not on the order they came in.
        """
        return self._latest(self.lineage(ids))

    def common(self, one: Iterable[str], other: Iterable[str]) -> list[Version]:
        """The latest real edits that both sides descend from."""
        return self._latest(self.lineage(one) & self.lineage(other))

    def in_order(self, edits: list[Version]) -> list[Version]:
        """Sorted by where their lines of descent part, so that two sides keep their order as each goes on editing."""
        depths = self._depths
        return sorted(edits, key=lambda edit: sorted((depths[v], v) for v in self._real(self.lineage([edit.id]))))

    def merges_of(self, edits: list[Version]) -> list[Version]:
        """The merges that were made of just these edits; first any that left no file."""
        ids = {edit.id for edit in edits}
        known = self.lineage(ids)
        merges = (self.versions[merge] for merge, merged in self._merged.items() if ids <= merged <= known)
        return sorted(merges, key=lambda merge: (merge.digest or "", merge.id))

    @cached_property
    def _depths(self) -> dict[str, int]:
        depths: dict[str, int] = {}
        for version in self.versions.values():
            above = max((depths.get(parent, 0) for parent in version.parents), default=0)
            depths[version.id] = above + (version.kind != Kind.MERGE)
        return depths

    @cached_property
    def _merged(self) -> dict[str, set[str]]:
        merged: dict[str, set[str]] = {}
        for version in self.versions.values():
            if version.kind == Kind.MERGE:
                merged[version.id] = {edit for parent in version.parents for edit in merged.get(parent, [parent])}
        return merged

    def _real(self, ids: set[str]) -> set[str]:
        return {version for version in ids if self.versions[version].kind != Kind.MERGE}

    def _latest(self, ids: set[str]) -> list[Version]:
        real = self._real(ids)
        earlier = self.lineage(parent for version in real for parent in self.versions[version].parents)
        return [self.versions[version] for version in sorted(real - earlier)]
