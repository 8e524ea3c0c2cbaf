"""A subindex's vectors. They are copied from the main index, and compared with a question one by one."""

import dataclasses
from typing import NamedTuple, cast

import numpy as np

from remefs.errors import ModelUnavailable
from remefs.index.nearest import Nearest
from remefs.index.store import Store
from remefs.index.vector_table import VectorTable, unpack
from remefs.index.vectors import A_MOMENT, LoadedModel, VectorIndex
from remefs.models.embedder import Vectors
from remefs.vault.subvault import Sight

_WHOSE = ("model", "sample")
_AT_ONCE = 1000
_SCANNED = 2000
"""Blocks. With more, the root asks the main index's graph."""
_WAITING = "SELECT text_digest FROM unembedded"


class _Place(NamedTuple):
    """How far vectors have been copied. Within an epoch, ids only rise."""

    epochs: tuple[int, int]
    block: int
    """The subindex's last."""
    vector: int
    """The main index's last."""


class SubVectors:
    """Stands in for `VectorIndex` in a search, and for its `Nearest`."""

    def __init__(self, store: Store, main: Store, whole: VectorIndex, sight: Sight) -> None:
        self.table = VectorTable(store)
        self._store = store
        self._main = main
        self._whole = whole
        self._is_root = sight == Sight()
        self._copied: _Place | None = None

    @property
    def model(self) -> LoadedModel | None:
        model = self._whole.model
        if not model or model.embedder.identity != self.table.model():
            return None
        return dataclasses.replace(model, nearest=cast(Nearest, self))

    @property
    def behind(self) -> bool:
        return self.table.waiting_blocks(A_MOMENT) == A_MOMENT

    def catch_up(self) -> None:
        """Copy those that the main index has made since."""
        with self._store.writing() as catalog, self._main.lock:
            db, main = catalog.db, self._main.catalog
            if any(catalog.get(key) != main.get(key) for key in _WHOSE):
                db.execute("DELETE FROM vectors")
                db.execute(
                    "INSERT OR IGNORE INTO unembedded SELECT text_digest, last_day, passages FROM blocks WHERE NOT echo"
                )
                for key in _WHOSE:
                    catalog.set(key, main.get(key))
                self._copied = None
            state = _Place(
                (self._store.epoch, self._main.epoch),
                db.execute("SELECT coalesce(max(id), 0) FROM blocks").fetchone()[0],
                main.db.execute("SELECT coalesce(max(id), 0) FROM vectors").fetchone()[0],
            )
            wanted = self._worth_asking_for(state) if state != self._copied else []
            has_orphans = db.execute("SELECT 1 FROM orphans LIMIT 1").fetchone()
        for start in range(0, len(wanted), _AT_ONCE):
            self._copy(wanted[start : start + _AT_ONCE])
        self._copied = state
        if has_orphans:
            self.table.sweep()

    def _worth_asking_for(self, now: _Place) -> list[tuple[bytes]]:
        """Of the texts that lack vectors, those that are new here or newly embedded there. Or all, if that is less."""
        db, last = self._store.catalog.db, self._copied
        if not last or last.epochs != now.epochs:
            return db.execute(_WAITING).fetchall()
        made = max(0, now.vector - last.vector)
        if len(waiting := db.execute(f"{_WAITING} LIMIT ?", (made + 1,)).fetchall()) <= made:
            return waiting
        theirs = self._main.catalog.db.execute("SELECT text_digest FROM vectors WHERE id > ?", (last.vector,))
        ours = db.execute("SELECT text_digest FROM blocks WHERE id > ?", (last.block,))
        new = dict.fromkeys([*theirs, *ours])
        return [digest for digest in new if db.execute(f"{_WAITING} WHERE text_digest = ?", digest).fetchone()]

    def _copy(self, digests: list[tuple[bytes]]) -> None:
        with self._store.writing() as catalog, self._main.lock:
            db, main = catalog.db, self._main.catalog
            for digest in digests if all(catalog.get(key) == main.get(key) for key in _WHOSE) else ():
                if found := main.db.execute("SELECT data FROM vectors WHERE text_digest = ?", digest).fetchone():
                    db.execute("INSERT INTO vectors VALUES (NULL, ?, ?)", (*digest, *found))
                    db.execute("DELETE FROM unembedded WHERE text_digest = ?", digest)

    def search(self, vector: Vectors, limit: int) -> list[int]:
        """The groups of the `limit` nearest vectors, nearest first."""
        is_large = self._is_root and self._store.keywords.sealed_count > _SCANNED
        return (self._by_the_main_graph(vector, limit) if is_large else []) or self._scan(vector, limit)

    def _by_the_main_graph(self, vector: Vectors, limit: int) -> list[int]:
        """Only for the root, whose caller may see every space. Empty if their passages take most of the places."""
        model = self._whole.model
        near = model.nearest.search(vector, 2 * limit) if model else []
        own: list[int] = []
        with self._store.lock, self._main.lock:
            for group in near:
                for digest in self._main.catalog.db.execute("SELECT text_digest FROM vectors WHERE id = ?", (group,)):
                    rows = self._store.catalog.db.execute("SELECT id FROM vectors WHERE text_digest = ?", digest)
                    own += [found for (found,) in rows]
        return own[:limit] if 2 * len(own) >= len(near) else []

    def _scan(self, vector: Vectors, limit: int) -> list[int]:
        width, groups, similarities = len(vector) + 4, list[int](), []
        with self._store.lock:
            rows = self._store.catalog.db.execute("SELECT id, data FROM vectors ORDER BY text_digest")
            while some := rows.fetchmany(_AT_ONCE):
                if any(len(data) % width for _, data in some):
                    raise ModelUnavailable("the model's vectors changed size")
                vectors = unpack(b"".join(data for _, data in some), len(vector))
                groups += [group for group, data in some for _ in range(len(data) // width)]
                similarities.append(np.where(vectors.any(axis=1), np.einsum("ij,j->i", vectors, vector), -np.inf))
        similarity = np.concatenate(similarities) if similarities else np.zeros(0)
        nearest = np.argsort(-similarity, kind="stable")[:limit].tolist()
        return list(dict.fromkeys(groups[n] for n in nearest if similarity[n] > -np.inf))
