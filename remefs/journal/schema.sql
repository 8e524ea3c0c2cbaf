CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Paths are bytes, since a file's name need not be UTF-8. A row outlives its content, so ancestry is never lost.
CREATE TABLE versions (
    n INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    path BLOB NOT NULL,
    parents TEXT NOT NULL,
    digest TEXT,  -- NULL for a deletion
    size INTEGER NOT NULL,
    modified REAL NOT NULL,
    mode INTEGER NOT NULL,
    link TEXT,
    kind TEXT NOT NULL,
    change TEXT NOT NULL,
    time REAL NOT NULL,
    machine TEXT NOT NULL,
    user TEXT NOT NULL,
    program TEXT NOT NULL,
    own INTEGER NOT NULL,  -- made on this replica
    superseded REAL,  -- when its first child came, by this machine's clock; NULL for a head
    segment TEXT  -- where the bucket has it
);
CREATE INDEX versions_by_path ON versions (path, superseded);
CREATE INDEX versions_by_time ON versions (time);
CREATE INDEX versions_by_segment ON versions (segment);

CREATE TABLE pieces (
    digest TEXT NOT NULL UNIQUE,
    base TEXT,
    anchor TEXT NOT NULL,
    size INTEGER NOT NULL,
    segment TEXT,
    data BLOB NOT NULL
);
CREATE INDEX pieces_by_segment ON pieces (segment);

-- The versions that each file on disk stands on. The next edit names them as its parents.
CREATE TABLE files (path BLOB PRIMARY KEY, versions TEXT NOT NULL, digest TEXT, signature TEXT NOT NULL) WITHOUT ROWID;

-- Paths whose heads may differ from the disk. One that is arriving waits for the rest of the pull that brought it.
CREATE TABLE unsettled (path BLOB PRIMARY KEY, arriving INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;

-- The order of every erase that has been applied.
CREATE TABLE erasures (id TEXT PRIMARY KEY, record TEXT NOT NULL);
-- What erased lines and paths are known by, until the files and the bucket are rid of them. `erasure` is set on those
-- that an order of this replica carries.
CREATE TABLE traces (secret TEXT PRIMARY KEY, record TEXT NOT NULL, erasure TEXT);

-- The rest is used by sync.
CREATE TABLE waiting (id TEXT PRIMARY KEY, record TEXT NOT NULL, segment TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE replicas (id TEXT PRIMARY KEY, etag TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE segments (
    name TEXT PRIMARY KEY,
    replica TEXT NOT NULL,
    size INTEGER NOT NULL,
    replaces TEXT NOT NULL,
    stale INTEGER NOT NULL DEFAULT 0  -- it holds content that has been collected
);
CREATE TABLE garbage (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE mirror (
    path BLOB PRIMARY KEY,
    version TEXT,
    etag TEXT NOT NULL,
    segment TEXT,
    gone INTEGER NOT NULL DEFAULT 0  -- another tool deleted it with many more, and a person has yet to agree
) WITHOUT ROWID;
CREATE INDEX mirror_gone ON mirror (path) WHERE gone;
CREATE INDEX mirror_by_segment ON mirror (segment);
CREATE TABLE owed (path BLOB PRIMARY KEY) WITHOUT ROWID;
