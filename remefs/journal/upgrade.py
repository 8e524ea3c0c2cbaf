"""Bring a journal of format 1 to format 2. Only erases are stored differently."""

import sqlite3

from remefs.journal.versions import name_of

_UPGRADE = """
BEGIN;
INSERT OR REPLACE INTO meta SELECT 'erase cut short', 1 FROM erasures WHERE reached IS NOT NULL;
INSERT OR REPLACE INTO meta SELECT 'erasing', '{"reached": 0, "uncut": []}' FROM erasures WHERE reached IS NOT NULL;
INSERT OR REPLACE INTO meta SELECT 'litter', 1 FROM erasures;
ALTER TABLE erasures RENAME TO old_erasures;
CREATE TABLE erasures (id TEXT PRIMARY KEY, record TEXT NOT NULL);
INSERT INTO erasures SELECT id, '{"format": 2, "legacy": true}' FROM old_erasures;
CREATE TABLE traces (secret TEXT PRIMARY KEY, record TEXT NOT NULL, erasure TEXT);
DROP TABLE old_erasures;
DROP TABLE unscrubbed;
DROP TABLE scrubbed;
UPDATE meta SET value = names(value) WHERE key = 'forgotten';
PRAGMA user_version = 2;
COMMIT;
"""


def upgrade(db: sqlite3.Connection) -> None:
    """The old orders held hashes of the erased words, so their pages are overwritten."""
    db.create_function("names", 1, lambda ids: " ".join(map(name_of, ids.split())))
    db.executescript(
        f"PRAGMA secure_delete = ON; {_UPGRADE} PRAGMA secure_delete = OFF; PRAGMA wal_checkpoint(TRUNCATE);"
    )
