"""Collect the contents of versions that were replaced longer ago than the history is kept."""

from remefs.journal.journal import Journal

_DAY = 86400

# A version that is unsent, or on a path that waits for a merge, may still be needed as a base; so may its parents.
_UNREACHED = """
WITH RECURSIVE reached (digest) AS (
    SELECT digest FROM versions WHERE superseded IS NULL OR superseded > :cutoff
        OR path IN (SELECT path FROM unsettled)
        OR :shared AND path IN (SELECT path FROM versions WHERE segment IS NULL)
    UNION
    SELECT base FROM pieces JOIN reached USING (digest)
)
SELECT rowid, segment FROM pieces WHERE digest NOT IN (SELECT digest FROM reached WHERE digest IS NOT NULL)
"""


def collect(journal: Journal, days: float) -> int:
    """Returns how many pieces were dropped. No content may be on its way into the journal meanwhile."""
    if not days:
        return 0
    with journal.writing():
        if journal.value("SELECT 1 FROM waiting"):
            return 0
        limits = {"cutoff": journal.clock() - days * _DAY, "shared": journal.get("vault") is not None}
        unreached = journal.db.execute(_UNREACHED, limits).fetchall()
        journal.db.executemany("DELETE FROM pieces WHERE rowid = ?", [(row,) for row, _ in unreached])
        journal.db.executemany("UPDATE segments SET stale = 1 WHERE name = ?", {(name,) for _, name in unreached})
    return len(unreached)
