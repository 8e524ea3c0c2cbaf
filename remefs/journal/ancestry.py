"""Questions about the family tree of one path's versions. Pure."""

from collections.abc import Iterable

from remefs.journal.versions import Kind, Version


class Ancestry:
    def __init__(self, versions: Iterable[Version]) -> None:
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

    def _latest(self, ids: set[str]) -> list[Version]:
        real = {version for version in ids if self.versions[version].kind != Kind.MERGE}
        earlier = self.lineage(parent for version in real for parent in self.versions[version].parents)
        return [self.versions[version] for version in sorted(real - earlier)]
