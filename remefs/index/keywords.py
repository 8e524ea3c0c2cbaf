"""Blocks by their terms, in tantivy.

A commit takes tens of milliseconds, so new blocks are searched in memory until a batch of them is sealed.
"""

import contextlib
import functools
import json
import math
import mmap
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import tantivy
from tantivy import FieldType, Occur, Query

from remefs.index.blocks import Draft
from remefs.index.scope import Scope, prefixes
from remefs.notes.encoding import clean

_LABEL_REPEATS = 3
_FEW_BLOCKS = 64
_WRITER_HEAP = 24_000_000
_FOOTER_MARK = (1337).to_bytes(4, "little")


class KeywordsFailed(Exception):
    """tantivy could not read or write its files."""


@dataclass
class Unsealed:
    path: str
    draft: Draft

    @property
    def words(self) -> str:
        return self.draft.words + f" {self.draft.label_words}" * _LABEL_REPEATS

    @functools.cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.words.split())

    @functools.cached_property
    def vocabulary(self) -> str:
        return _lines(self.counts)

    def is_in(self, scope: Scope) -> bool:
        overlaps = self.draft.last_day >= scope.since.toordinal() and self.draft.first_day <= scope.until.toordinal()
        return overlaps and scope.has_path(self.path) and scope.has_tags(self.draft.tags)


class Keywords:
    def __init__(self, folder: Path) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_unsigned_field("id", indexed=True, fast=True)
        builder.add_text_field("words", tokenizer_name="whitespace", index_option="freq")
        for name in ("folder", "exact_folder", "tag"):
            builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
        for name in ("first_day", "last_day", "echo"):
            builder.add_unsigned_field(name, fast=True)
        self._schema = builder.build()
        folder.mkdir(exist_ok=True)
        with _tantivy_errors():
            for file in folder.iterdir():
                _refuse_damaged(file)
            self._index = tantivy.Index(self._schema, str(folder))
            self._index.config_reader("manual")
            self._searcher = self._index.searcher()
        self._writer: tantivy.IndexWriter | None = None
        self.unsealed: dict[int, Unsealed] = {}
        self._vocabulary: str | None = None
        """The sealed terms, one a line, once a search has needed them."""

    @property
    def sealed_count(self) -> int:
        return self._searcher.num_docs

    def count(self, scope: Scope, required: Sequence[str] = ()) -> int:
        """How many blocks in the scope have all these terms. Removed blocks may still count."""
        if scope.whole and not required:
            return self.sealed_count + len(self.unsealed)
        return self._count_sealed(scope, required) + len(self._unsealed_in(scope, required))

    def within(self, scope: Scope, required: Sequence[str], among: list[int] | None = None) -> list[int]:
        """The blocks in a narrow scope that have all these terms."""
        with _tantivy_errors():
            query = self._query({}, scope, required)
            if among is not None:
                listed = Query.term_set_query(self._schema, "id", among)
                query = Query.boolean_query([(Occur.Must, query), (Occur.Must, listed)])
            most = max(1, self._count_sealed(scope, required) if among is None else len(among))
            found = [address for _, address in self._searcher.search(query, most, count=False).hits]
            sealed = [int(block) for block in self._searcher.fast_field_values("id", found) if block]
        unsealed = self._unsealed_in(scope, required).keys()
        return sorted([*sealed, *(unsealed if among is None else unsealed & set(among))])

    def frequency(self, term: str, scope: Scope | None = None) -> int:
        """How many blocks have the term. Removed blocks may still count."""
        if scope and not scope.whole:
            return self.count(scope, [term])
        with _tantivy_errors():
            sealed = self._searcher.doc_freq("words", term)
        return sealed + sum(term in block.counts for block in self.unsealed.values())

    def starting_with(self, prefix: str) -> dict[str, int]:
        with _tantivy_errors():
            found = dict(self._searcher.terms_with_prefix("words", prefix))
        start = f"\n{prefix}"
        blocks = [block for block in self.unsealed.values() if start in block.vocabulary]
        fresh = [term for block in blocks for term in block.counts if term.startswith(prefix)]
        return dict.fromkeys(fresh, 1) | found

    def matching(self, pattern: str) -> set[str]:
        """The terms in which a regular expression finds something. Removed blocks may still count."""
        if self._vocabulary is None:
            with _tantivy_errors():
                self._vocabulary = _lines(term for term, _ in self._searcher.terms_with_prefix("words", ""))
        wanted = re.compile(pattern, re.MULTILINE)
        return {
            lines[lines.rindex("\n", 0, match.start()) + 1 : lines.index("\n", match.end())]
            for lines in (self._vocabulary, *(block.vocabulary for block in self.unsealed.values()))
            for match in wanted.finditer(lines)
        }

    def search(self, weights: Mapping[str, float], scope: Scope, limit: int, required: Sequence[str] = ()) -> list[int]:
        """The best blocks. In a narrow scope those with none of the terms follow, for vectors to judge."""
        with _tantivy_errors():
            query = self._query(weights, scope, required)
            found = [address for _, address in self._searcher.search(query, limit, count=False).hits]
            if any(self._searcher.fast_field_values("echo", found)):
                # Cards that repeat their evidence must not take its places.
                found = [address for _, address in self._searcher.search(query, 4 * limit, count=False).hits]
                marked = list(zip(found, self._searcher.fast_field_values("echo", found), strict=True))
                found = [a for a, echo in marked if not echo][:limit] + [a for a, echo in marked[:limit] if echo]
            sealed = self._searcher.fast_field_values("id", found)
        return [int(block) for block in sealed if block] + self._search_unsealed(weights, scope, limit, required)

    def write(self, added: Mapping[int, Unsealed], dropped: list[int], *, drop_after: int | None = None) -> None:
        """Commit to disk. Searches may run meanwhile, and see nothing of it until `show`."""
        writer, self._writer = self._writer, None  # A writer that has failed is not used again.
        with _tantivy_errors():
            writer = writer or self._index.writer(_WRITER_HEAP, 1)
            if drop_after is not None:
                writer.delete_documents_by_query(self._range("id", drop_after + 1, None))
            for block, unsealed in added.items():
                writer.add_document(_document(block, unsealed))
            if dropped:
                writer.delete_documents_by_query(Query.term_set_query(self._schema, "id", dropped))
            writer.commit()
            self._index.reload()
        self._writer = writer

    def show(self, added: Mapping[int, Unsealed]) -> None:
        if self._vocabulary is not None and len(added) <= _FEW_BLOCKS:
            written = {term for block in added.values() for term in block.counts}
            with _tantivy_errors():
                self._vocabulary += _lines(term for term in written if not self._searcher.doc_freq("words", term))
        else:
            self._vocabulary = None
        self._searcher = self._index.searcher()
        for block in added:
            self.unsealed.pop(block, None)

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with contextlib.suppress(KeywordsFailed), _tantivy_errors():
                writer.wait_merging_threads()

    def _count_sealed(self, scope: Scope, required: Sequence[str]) -> int:
        with _tantivy_errors():
            return int(self._searcher.search(self._query({}, scope, required), 1).count)  # type: ignore[attr-defined]

    def _query(self, weights: Mapping[str, float], scope: Scope, required: Sequence[str]) -> Query:
        wanted = []
        for term, weight in weights.items():
            query = Query.term_query(self._schema, "words", term, "freq")
            wanted.append((Occur.Should, query if weight == 1 else Query.boost_query(query, weight)))
        places = {"folder": scope.folders, "exact_folder": tuple(map(clean, scope.access.folders))}
        limits = [Query.term_set_query(self._schema, field, names) for field, names in places.items() if names]
        limits += [Query.term_query(self._schema, "tag", tag, "basic") for tag in scope.tags]
        limits += [Query.term_query(self._schema, "words", term, "basic") for term in required]
        if scope.dated:
            limits.append(self._range("last_day", scope.since.toordinal(), None))
            limits.append(self._range("first_day", None, scope.until.toordinal()))
        return Query.boolean_query(wanted + [(Occur.Must, Query.const_score_query(limit, 0.0)) for limit in limits])

    def _range(self, name: str, low: int | None, high: int | None) -> Query:
        return Query.range_query(self._schema, name, FieldType.Unsigned, low, high)

    def _unsealed_in(self, scope: Scope, required: Sequence[str]) -> dict[int, Unsealed]:
        having = {n: block for n, block in self.unsealed.items() if all(term in block.counts for term in required)}
        return having if scope.whole else {n: block for n, block in having.items() if block.is_in(scope)}

    def _search_unsealed(
        self, weights: Mapping[str, float], scope: Scope, limit: int, required: Sequence[str]
    ) -> list[int]:
        blocks = [(block, unsealed.counts) for block, unsealed in self._unsealed_in(scope, required).items()]
        scores = dict.fromkeys(() if scope.whole else (block for block, _ in blocks), 0.0)
        for term, weight in weights.items():
            having = [(block, counts[term]) for block, counts in blocks if term in counts]
            for block, count in having:
                rarity = math.log(1 + len(blocks) / len(having))
                scores[block] = scores.get(block, 0.0) + weight * rarity * count / (count + 1.2)
        return sorted(scores, key=lambda block: (scores[block], block), reverse=True)[:limit]


def _lines(terms: Iterable[str]) -> str:
    return "\n".join(["", *terms, ""])


def _refuse_damaged(file: Path) -> None:
    """tantivy ends each file with a checksum and never checks it, so damage would only make notes go missing."""
    if file.stat().st_size < 8:
        return
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[-4:] != _FOOTER_MARK:  # Left by a crash and not in use, or else tantivy refuses it.
            return
        end = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
        if json.loads(data[end:-8]).get("crc") != zlib.crc32(memoryview(data)[:end]):
            raise KeywordsFailed(f"{file.name} is damaged")


def _document(block: int, unsealed: Unsealed) -> tantivy.Document:
    document = tantivy.Document()
    document.add_unsigned("id", block)
    document.add_text("words", unsealed.words)
    for folder in prefixes([unsealed.path]):
        document.add_text("folder", folder)
    for folder in prefixes([unsealed.path], fold=False):
        document.add_text("exact_folder", folder)
    for tag in prefixes(unsealed.draft.tags):
        document.add_text("tag", tag)
    document.add_unsigned("echo", unsealed.draft.echo)
    document.add_unsigned("first_day", unsealed.draft.first_day)
    document.add_unsigned("last_day", unsealed.draft.last_day)
    return document


@contextlib.contextmanager
def _tantivy_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in Rust arrives as a BaseException of a class that cannot be imported.
        if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
            raise KeywordsFailed(str(error)) from error
        raise
