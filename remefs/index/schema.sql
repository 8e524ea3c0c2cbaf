CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Paths are bytes, since a file's name need not be UTF-8. A base is the way to the file's space, such as spaces/a/.
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,
    link_key TEXT NOT NULL,
    signature TEXT NOT NULL,
    digest BLOB,  -- NULL if the file is not indexed
    tags TEXT NOT NULL,
    problem TEXT,
    bookmark TEXT,  -- where to go on reading a long transcript
    base TEXT NOT NULL
);
CREATE INDEX files_by_link_key ON files (link_key, base);
CREATE INDEX files_with_problems ON files (problem, digest IS NULL, path) WHERE problem IS NOT NULL;

-- Ids only ever rise, so one number says which blocks tantivy has.
CREATE TABLE blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file INTEGER NOT NULL,
    position INTEGER NOT NULL,
    digest BLOB NOT NULL,
    text_digest BLOB NOT NULL,
    first_day INTEGER NOT NULL,
    last_day INTEGER NOT NULL,
    passages INTEGER NOT NULL,
    last_line INTEGER NOT NULL,
    echo INTEGER NOT NULL,
    rows BLOB NOT NULL,
    codes BLOB NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX blocks_by_file ON blocks (file, position, last_line, digest);
CREATE INDEX blocks_by_text ON blocks (text_digest, last_day, passages);

-- Blocks that are gone here and not yet gone from tantivy.
CREATE TABLE dropped (block INTEGER PRIMARY KEY);

CREATE TABLE links (
    file INTEGER NOT NULL,
    line INTEGER NOT NULL,
    target TEXT NOT NULL,
    anchor TEXT NOT NULL,
    markdown INTEGER NOT NULL,
    link_key TEXT NOT NULL,
    base TEXT NOT NULL
);
CREATE INDEX links_by_file ON links (file, line);
CREATE INDEX links_by_link_key ON links (link_key, base, anchor);

CREATE TABLE claims (
    file INTEGER NOT NULL,
    line INTEGER NOT NULL,
    id TEXT NOT NULL,
    status TEXT NOT NULL,
    kind TEXT NOT NULL,
    tags TEXT NOT NULL,
    seen INTEGER NOT NULL,
    written TEXT NOT NULL
);
CREATE INDEX claims_by_file ON claims (file, line);
CREATE INDEX claims_by_id ON claims (id);
CREATE INDEX claims_by_age ON claims (status, kind, seen);

-- The lines that superseded claims cite. Here the base comes before the link_key.
CREATE TABLE overruled (
    file INTEGER NOT NULL,
    line INTEGER NOT NULL,
    link_key TEXT NOT NULL,
    first_cited INTEGER NOT NULL,
    last_cited INTEGER NOT NULL
);
CREATE INDEX overruled_by_file ON overruled (file);
CREATE INDEX overruled_by_link_key ON overruled (link_key, first_cited, last_cited, file, line);

-- The line on which each message of a long transcript first stands.
CREATE TABLE said (file INTEGER, key INTEGER, line INTEGER NOT NULL, PRIMARY KEY (file, key)) WITHOUT ROWID;

CREATE TABLE names (name BLOB, base TEXT, file INTEGER, PRIMARY KEY (name, base, file)) WITHOUT ROWID;
CREATE INDEX names_by_file ON names (file);

-- Vectors are kept by the text that they stand for, so a rename costs none.
CREATE TABLE IF NOT EXISTS vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text_digest BLOB NOT NULL UNIQUE,
    data BLOB NOT NULL
);
-- The vectors of models that are not in use now. They cost money or hours, and their model may be back.
CREATE TABLE IF NOT EXISTS shelves (id INTEGER PRIMARY KEY, model TEXT NOT NULL, sample BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS shelved (
    shelf INTEGER NOT NULL,
    text_digest BLOB NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (text_digest, shelf)
);
CREATE TABLE unembedded (text_digest BLOB PRIMARY KEY, last_day INTEGER NOT NULL, passages INTEGER NOT NULL);
CREATE INDEX unembedded_by_day ON unembedded (last_day);
CREATE TABLE orphans (text_digest BLOB PRIMARY KEY) WITHOUT ROWID;

CREATE TRIGGER block_added AFTER INSERT ON blocks WHEN NOT new.echo BEGIN
    INSERT OR IGNORE INTO unembedded SELECT new.text_digest, new.last_day, new.passages
    WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE text_digest = new.text_digest);
END;

CREATE TRIGGER block_removed AFTER DELETE ON blocks BEGIN
    INSERT INTO dropped VALUES (old.id);
    INSERT OR IGNORE INTO orphans SELECT text_digest FROM vectors WHERE text_digest = old.text_digest;
    INSERT OR IGNORE INTO orphans SELECT text_digest FROM shelved WHERE text_digest = old.text_digest;
    DELETE FROM unembedded WHERE text_digest = old.text_digest
    AND NOT EXISTS (SELECT 1 FROM blocks WHERE text_digest = old.text_digest);
END;
