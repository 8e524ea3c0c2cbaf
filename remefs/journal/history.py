"""Read the past: the changes made, a file's versions, and the vault as it was."""

import itertools
import json
import os
import sqlite3
from dataclasses import dataclass

from remefs.journal.ancestry import Ancestry
from remefs.journal.journal import Journal, under
from remefs.journal.resolver import CONFLICT_COPY
from remefs.journal.versions import Kind, Stamp, Version

Changes = list[tuple[Stamp, list["Step"]]]
_INSIDE = "(path = ? OR path > ? AND path < ?)"


@dataclass(frozen=True, slots=True)
class Step:
    """A version, beside the one that it replaced."""

    version: Version
    before: Version | None

    @property
    def action(self) -> str:
        version, before = self.version, self.before
        if version.kind == Kind.FOUND:
            return "found"
        if not version.digest:
            return "moved away" if version.link else "deleted"
        if before and before.path != version.path:
            return f"{'conflict copy of' if version.kind == Kind.CARRIED else 'moved from'} {before.path}"
        if version.kind != Kind.EDIT:
            return "merged"
        return "edited" if before and before.digest else "created"


class History:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def step(self, version: Version) -> Step:
        earlier = version.link if version.digest and version.link else next(iter(version.parents), None)
        return Step(version, self.journal.version(earlier) if earlier else None)

    def changes(self, path: str, since: float, limit: int) -> Changes:
        """The latest changes at or under `path`, newest first. A file is followed through its renames."""
        if self.is_file(path):
            versions = [version for version in self.lineage(path) if version.stamp.time >= since]
        else:
            latest = (
                f"SELECT change FROM versions WHERE time >= ? AND {_INSIDE}"
                " GROUP BY change ORDER BY max(time) DESC LIMIT ?"
            )
            inside = (os.fsencode(path), *under(path))
            where = f"change IN ({latest}) AND {_INSIDE} ORDER BY time DESC, n DESC"
            versions = self.journal.select(where, since, *inside, limit, *inside)
        grouped: dict[str, list[Version]] = {}
        for version in versions:
            grouped.setdefault(version.stamp.change, []).append(version)
        return [(group[0].stamp, list(map(self.step, group))) for group in itertools.islice(grouped.values(), limit)]

    def lineage(self, path: str) -> list[Version]:
        """Every version of a path, and of the paths that it was renamed from; newest first."""
        found = {version.id: version for version in self.journal.versions_of(path)}
        waiting = [version.link for version in found.values() if version.digest and version.link]
        families: dict[str, Ancestry] = {}
        while waiting:
            if (origin := self.journal.version(waiting.pop())) and origin.id not in found:
                if origin.path not in families:
                    families[origin.path] = Ancestry(self.journal.versions_of(origin.path))
                family = families[origin.path]
                earlier = [family.versions[version] for version in family.lineage([origin.id]) - found.keys()]
                found |= {version.id: version for version in earlier}
                waiting += [version.link for version in earlier if version.digest and version.link]
        sql = "SELECT id, n FROM versions WHERE id IN (SELECT value FROM json_each(?))"
        order = dict(self.journal.rows(sql, json.dumps([*found])))
        return sorted(found.values(), key=lambda version: -order[version.id])

    def conflict_copies(self) -> list[str]:
        sql = "SELECT path FROM files WHERE digest IS NOT NULL AND instr(path, CAST('.conflict-' AS BLOB))"
        try:
            return [path for path in self.journal.paths(sql) if CONFLICT_COPY.search(path)]
        except sqlite3.DatabaseError:  # Status asks, and must live to say that the journal is damaged.
            return []

    def is_file(self, path: str) -> bool:
        """Whether it is a file now, or once was and has never been a folder."""
        heads = self.journal.heads(path)
        return any(head.digest for head in heads) or bool(heads and not self.is_folder(path))

    def is_folder(self, path: str) -> bool:
        """Whether anything has ever been inside it."""
        return not path or bool(
            self.journal.value("SELECT 1 FROM versions WHERE path > ? AND path < ? LIMIT 1", *under(path))
        )

    def at(self, path: str, time: float) -> dict[str, Version]:
        """For each path at or under `path`, its last version by then. Deletions are among them."""
        latest = f"SELECT max(n) FROM versions WHERE time <= ? AND {_INSIDE} GROUP BY path"
        return {v.path: v for v in self.journal.select(f"n IN ({latest})", time, os.fsencode(path), *under(path))}

    def was_folder(self, path: str, time: float) -> bool:
        sql = (
            "SELECT 1 FROM (SELECT max(n), digest FROM versions WHERE path > ? AND path < ? AND +time <= ?"
            " GROUP BY path) WHERE digest IS NOT NULL LIMIT 1"
        )
        return not path or bool(self.journal.value(sql, *under(path), time))

    def file_at(self, path: str, time: float) -> Version | None:
        versions = self.journal.select("path = ? AND +time <= ? ORDER BY n DESC LIMIT 1", os.fsencode(path), time)
        return versions[0] if versions and versions[0].digest else None
