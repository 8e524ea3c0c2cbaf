"""What has been captured. Receipts are synced files, so no machine captures anything twice."""

import codecs
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any

from remefs.config.formats import refuse_newer
from remefs.layout import RECEIPTS, receipts_path
from remefs.notes.statements import EXTRACTIVE
from remefs.vault.folder import Folder, signature

FORMAT = 1
_FORMAT_OF_A_LINE = re.compile(rb'"format": ?([0-9]{1,9})')


@dataclass(frozen=True, slots=True)
class Receipt:
    """One span of one source. A span with nothing worth a card has one too."""

    source: str
    lines: tuple[int, int]
    writer: str
    remarks: tuple[str, ...]
    """Their keys."""
    statements: tuple[tuple[str, str, str], ...]
    """For each, its card, its seal and its key."""
    offset: int = 0
    fingerprint: str = ""
    """Where the span's last line starts in a long transcript, and a check of what is above."""
    skills: tuple[str, ...] = ()
    """The names of those that the model was given."""

    @property
    def verbatim(self) -> bool:
        """Whether its extractor only picked sentences. The format has no field for that but the name."""
        return self.writer == EXTRACTIVE

    def line(self) -> bytes:
        row = {key: value for key, value in asdict(self).items() if value or key != "skills"}
        return json.dumps({"format": FORMAT, **row}).encode() + b"\n"


def parse_receipt(line: bytes) -> Receipt | None:
    """A line that is damaged only costs capturing its span again."""
    try:
        row: dict[str, Any] = json.loads(line)
        if row["format"] != FORMAT:
            return None
        first, last = map(int, row["lines"])
        statements = tuple((str(card), str(seal), str(key)) for card, seal, key in row["statements"])
        rest = int(row.get("offset", 0)), str(row.get("fingerprint", "")), tuple(map(str, row.get("skills", ())))
        remarks = tuple(map(str, row["remarks"]))
        return Receipt(str(row["source"]), (first, last), str(row["writer"]), remarks, statements, *rest)
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
        return None


@dataclass(slots=True)
class _Filed:
    """One file of receipts, as it was last read."""

    signature: str = ""
    size: int = 0
    hashed: int | None = hash(b"")
    """Of its bytes, so that only what is appended need be read. None if its last line has no end."""
    format: int = FORMAT
    receipts: dict[int, Receipt] = field(default_factory=dict)
    """By the hash of their lines."""


class Receipts:
    """The receipts of every source, since a chat that is copied, renamed or repeated is still the same chat."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._files: dict[str, _Filed] = {}
        self.remarks: set[str] = set()
        self.statements: set[str] = set()

    def of(self, source: str) -> list[Receipt]:
        return list(self._filed(source).receipts.values())

    def refuse_if_newer(self, source: str) -> None:
        """To pass over such receipts would capture the source twice."""
        refuse_newer(receipts_path(source), self._filed(source).format, FORMAT)

    def sources(self) -> dict[str, list[Receipt]]:
        return {found[0].source: found for filed in self._files.values() if (found := list(filed.receipts.values()))}

    def refresh(self, only: str | None = None) -> None:
        """Read what has changed: all of the receipts, or those of one source."""
        self._read([receipts_path(only)] if only else {*self._files, *dict(self._folder.walk(RECEIPTS, bool))})

    def source_of(self, path: str) -> str | None:
        """Read one file of receipts again, and say whose they are. None if it no longer tells."""
        self._read([path])
        named = (receipt.source for receipt in self._files.get(path, _Filed()).receipts.values())
        return next((source for source in named if receipts_path(source) == path), None)

    def _read(self, paths: Iterable[str]) -> None:
        shrank = False
        for path in paths:
            status, old = self._folder.find(path), self._files.get(path) or _Filed()
            if old.signature != (now := signature(status) if status else ""):
                data = self._folder.read(path).removeprefix(codecs.BOM_UTF8) if status else b""
                filed = self._files[path] = old if hash(data[: old.size]) == old.hashed else _Filed()
                self._take(filed, data, old)
                filed.signature = now
                shrank |= filed is not old and not old.receipts.keys() <= filed.receipts.keys()
        if shrank:
            self.recount()

    def _filed(self, source: str) -> _Filed:
        return self._files.get(receipts_path(source)) or _Filed()

    def _take(self, filed: _Filed, data: bytes, old: _Filed) -> None:
        added = data[filed.size :]
        filed.format = max([filed.format, *map(int, _FORMAT_OF_A_LINE.findall(added))])
        for line in added.splitlines():
            if receipt := old.receipts.get(hash(line)) or parse_receipt(line):
                filed.receipts[hash(line)] = receipt
                self.note(receipt)
        filed.size, filed.hashed = len(data), hash(data) if data.endswith(b"\n") else None

    def recount(self) -> None:
        self.remarks, self.statements = set(), set()
        for filed in self._files.values():
            for receipt in filed.receipts.values():
                self.note(receipt)

    def note(self, receipt: Receipt) -> None:
        self.remarks.update(receipt.remarks)
        self.statements.update(key for _, _, key in receipt.statements)


def cards_of(receipts: list[Receipt]) -> set[str]:
    return set(map(itemgetter(0), chain.from_iterable(map(attrgetter("statements"), receipts))))


def surplus(receipts: list[Receipt]) -> list[Receipt]:
    """Where two replicas captured the same remarks, the receipts that give way. Both choose the same ones."""
    keys = list(chain.from_iterable(map(attrgetter("remarks"), receipts)))
    if len(keys) == len(set(keys)):
        return []
    covered, beaten = set[str](), []
    for receipt in sorted(receipts, key=lambda r: (r.verbatim, -len(r.remarks), r.line())):
        if covered.isdisjoint(receipt.remarks):
            covered.update(receipt.remarks)
        else:
            beaten.append(receipt)
    return beaten
