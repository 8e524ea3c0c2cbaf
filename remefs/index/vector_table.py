"""The vectors in the catalog, as bytes, and the queue of blocks that have none yet."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from remefs.index.blocks import texts_to_embed
from remefs.index.store import Store
from remefs.models.embedder import Vectors


def pack(vectors: Vectors) -> bytes:
    """A byte for each number, then a 32-bit scale for each vector."""
    scales = (np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12) / 127).astype(np.float32)
    return np.hstack([np.rint(vectors / scales).astype(np.int8), scales.view(np.int8)]).tobytes()


def unpack(data: bytes, size: int) -> Vectors:
    rows = np.frombuffer(data, np.int8).reshape(-1, size + 4)
    vectors = rows[:, :size].astype(np.float32)
    vectors *= rows[:, size:].copy().view(np.float32)
    return vectors


def blank(count: int, size: int) -> bytes:
    return bytes(count * (size + 4))


def _is_alike(kept: bytes | None, sample: Vectors) -> bool:
    return kept is not None and len(kept) == sample.nbytes and float(np.frombuffer(kept, np.float32) @ sample) > 0.98


class VectorTable:
    def __init__(self, store: Store) -> None:
        self._store = store

    def model(self) -> str | None:
        """Whose vectors these are."""
        with self._store.lock:
            model: str | None = self._store.catalog.get("model")
            return model

    def is_current(self, model: str, sample: Vectors) -> bool:
        """A service can put another model behind the same name, so what it answers is compared too."""
        with self._store.lock:
            return self.model() == model and _is_alike(self._store.catalog.get("sample"), sample)

    def shelf_of(self, model: str, sample: Vectors) -> int | None:
        rows = self._all("SELECT id, sample FROM shelves WHERE model = ?", model)
        return next((shelf for shelf, kept in rows if _is_alike(kept, sample)), None)

    def switch_to(self, model: str, sample: Vectors) -> None:
        """Shelve the vectors in use, and take down those that this model has made before."""
        with self._store.writing() as catalog:
            db, wanted = catalog.db, self.shelf_of(model, sample)
            if self.model() == model:  # It was swapped behind its name, so the latest vectors may be the new model's.
                db.execute("DELETE FROM vectors WHERE id > ?", (catalog.get("vouched"),))
            if self.model() and catalog.get("sample"):
                row = (self.model(), catalog.get("sample"))
                shelf = db.execute("INSERT INTO shelves VALUES (NULL, ?, ?)", row).lastrowid
                db.execute("INSERT INTO shelved SELECT ?, text_digest, data FROM vectors", (shelf,))
            db.execute("DELETE FROM vectors")
            db.execute("INSERT INTO vectors SELECT NULL, text_digest, data FROM shelved WHERE shelf = ?", (wanted,))
            db.execute("DELETE FROM shelved WHERE shelf = ?", (wanted,))
            db.execute("DELETE FROM shelves WHERE id NOT IN (SELECT shelf FROM shelved)")
            db.execute("DELETE FROM unembedded")
            db.execute(
                "INSERT OR IGNORE INTO unembedded SELECT text_digest, last_day, passages FROM blocks"
                " WHERE NOT echo AND text_digest NOT IN (SELECT text_digest FROM vectors)"
            )
            catalog.set("model", model)
            catalog.set("sample", sample.tobytes())
            catalog.set("nearest", None)

    def vouch(self) -> None:
        """Record that the model in use made every vector so far."""
        with self._store.writing() as catalog:
            catalog.set("vouched", catalog.db.execute("SELECT coalesce(max(id), 0) FROM vectors").fetchone()[0])

    def pending(self) -> int:
        return int(self._all("SELECT total(passages) FROM unembedded")[0][0])

    def waiting_blocks(self, at_most: int) -> int:
        return int(self._all("SELECT count(*) FROM (SELECT 1 FROM unembedded LIMIT ?)", at_most)[0][0])

    def next_unembedded(self) -> tuple[bytes, list[str]] | None:
        """The digest and texts of the newest block that has no vectors."""
        rows = self._all(
            "SELECT u.text_digest, rows, text FROM unembedded AS u CROSS JOIN blocks AS b"
            " ON b.id = (SELECT id FROM blocks WHERE text_digest = u.text_digest)"
            " ORDER BY u.last_day DESC, u.rowid DESC LIMIT 1"
        )
        return next(((digest, texts_to_embed(packed, text)) for digest, packed, text in rows), None)

    def add(self, text_digest: bytes, vectors: Vectors) -> int | None:
        """The new group's id, or None if its text has gone meanwhile."""
        with self._store.writing() as catalog:
            if not catalog.db.execute("DELETE FROM unembedded WHERE text_digest = ?", (text_digest,)).rowcount:
                return None
            return catalog.db.execute("INSERT INTO vectors VALUES (NULL, ?, ?)", (text_digest, pack(vectors))).lastrowid

    def sweep(self) -> list[int]:
        """Remove the groups that no block uses, and return their ids."""
        with self._store.writing() as catalog:
            catalog.db.execute(
                "DELETE FROM orphans WHERE EXISTS (SELECT 1 FROM blocks WHERE text_digest = orphans.text_digest)"
            )
            unused = "WHERE text_digest IN (SELECT text_digest FROM orphans)"
            catalog.db.execute(f"DELETE FROM shelved {unused}")
            rows = catalog.db.execute(f"DELETE FROM vectors {unused} RETURNING id").fetchall()
            catalog.db.execute("DELETE FROM orphans")
        return [group for (group,) in rows]

    def groups(self) -> set[int]:
        return {group for (group,) in self._all("SELECT id FROM vectors")}

    def read(self, group: int, size: int) -> Vectors:
        return unpack(b"".join(data for (data,) in self._all("SELECT data FROM vectors WHERE id = ?", group)), size)

    def blocks(self, groups: Iterable[int], each: int = -1) -> list[int]:
        """In the groups' order, and at most `each` of the blocks that share one text."""
        rows = self._all(
            "SELECT b.id FROM json_each(?) AS wanted CROSS JOIN vectors AS v ON v.id = wanted.value CROSS JOIN blocks"
            " AS b ON b.id IN (SELECT id FROM blocks WHERE text_digest = v.text_digest ORDER BY last_day DESC LIMIT ?)",
            json.dumps(list(groups)),
            each,
        )
        return [block for (block,) in rows]

    def of_blocks(self, blocks: list[int]) -> list[tuple[int, int, bytes, bytes]]:
        """For those that have vectors: the block, its group, its rows and its packed vectors."""
        return self._all(
            "SELECT b.id, v.id, rows, data FROM json_each(?) AS wanted CROSS JOIN blocks AS b ON b.id = wanted.value"
            " CROSS JOIN vectors AS v ON v.text_digest = b.text_digest",
            json.dumps(blocks),
        )

    def _all(self, sql: str, *values: object) -> list[Any]:
        with self._store.lock:
            return self._store.catalog.db.execute(sql, values).fetchall()
