"""Nearest neighbours among all vectors, in hnswlib."""

import contextlib
import threading
import zlib
from pathlib import Path

import hnswlib
import numpy as np

from remefs.index.blocks import MAX_PASSAGES
from remefs.models.embedder import Vectors

_LINKS, _BUILD_BREADTH, _SEARCH_BREADTH = 16, 80, 64
_VECTORS_A_STEP = 2000


class Nearest:
    """Holds groups of vectors, one group for each block's text. hnswlib allows one call at a time."""

    def __init__(self, size: int, saved: Path | None = None) -> None:
        self._graph = hnswlib.Index("ip", size)
        self._lock = threading.Lock()
        if saved:
            self._graph.load_index(str(saved), allow_replace_deleted=True)
        else:
            self._graph.init_index(1024, _LINKS, _BUILD_BREADTH, allow_replace_deleted=True)
        self._graph.set_num_threads(1)
        self.unsaved = 0

    @property
    def count(self) -> int:
        """Vectors, with the removed ones whose room has not been used again."""
        return int(self._graph.element_count)

    def groups(self) -> set[int]:
        """Removed groups may be among them."""
        with self._lock:
            return {label // MAX_PASSAGES for label in self._graph.get_ids_list()}

    def add(self, group: int, vectors: Vectors) -> None:
        for n, vector in enumerate(vectors):
            if not vector.any():
                continue
            with self._lock:
                if self._graph.element_count >= self._graph.max_elements:
                    self._graph.resize_index(self._graph.max_elements * 5 // 4 + 1024)
                self._graph.add_items(vector[None], [group * MAX_PASSAGES + n], replace_deleted=True)
        self.unsaved += len(vectors)

    def remove(self, group: int) -> None:
        with self._lock:
            for n in range(MAX_PASSAGES):
                with contextlib.suppress(RuntimeError):
                    self._graph.mark_deleted(group * MAX_PASSAGES + n)

    def search(self, vector: Vectors, limit: int) -> list[int]:
        """The groups of the `limit` nearest vectors, nearest first."""
        with self._lock:
            # A search of fixed breadth misses more and more as the graph grows.
            self._graph.set_ef(max(_SEARCH_BREADTH, self.count // _VECTORS_A_STEP))
            limit = min(limit, self.count)
            while limit:
                try:
                    labels, _ = self._graph.knn_query(vector, limit)
                    return list(dict.fromkeys((labels[0] // np.uint64(MAX_PASSAGES)).tolist()))
                except RuntimeError:  # Fewer than that can be reached.
                    limit //= 2
        return []

    def save(self, file: Path) -> None:
        """Call it from the one thread that adds and removes. Searches go on meanwhile."""
        self._graph.save_index(str(file))
        self.unsaved = 0
        if file.stat().st_size != self._graph.index_file_size():  # hnswlib ignores failed writes.
            file.unlink()


def checksum(file: Path) -> int | None:
    """hnswlib trusts its file and would crash on a damaged one, so the file is checked first."""
    if not file.is_file():
        return None
    total = 0
    with file.open("rb") as data:
        while chunk := data.read(1 << 20):
            total = zlib.crc32(chunk, total)
    return total
