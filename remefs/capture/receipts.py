"""What has been captured. Receipts are synced files, so no machine captures anything twice."""

import codecs
import json
import re
from dataclasses import asdict, dataclass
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


class Receipts:
    """The receipts of every source, since a chat that is copied, renamed or repeated is still the same chat."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._files: dict[str, tuple[str, dict[int, Receipt]]] = {}
        self._formats: dict[str, int] = {}
        self.remarks: set[str] = set()
        self.statements: set[str] = set()

    def of(self, source: str) -> list[Receipt]:
        return list(self._files.get(receipts_path(source), ("", {}))[1].values())

    def refuse_if_newer(self, source: str) -> None:
        """To pass over such receipts would capture the source twice."""
        refuse_newer(path := receipts_path(source), self._formats.get(path), FORMAT)

    def sources(self) -> dict[str, list[Receipt]]:
        return {found[0].source: found for _, lines in self._files.values() if (found := list(lines.values()))}

    def refresh(self, only: str | None = None) -> None:
        """Read what has changed: all of the receipts, or those of one source."""
        paths = [receipts_path(only)] if only else {*self._files, *dict(self._folder.walk(RECEIPTS, bool))}
        shrank = False
        for path in paths:
            status, (seen, old) = self._folder.find(path), self._files.get(path, ("", {}))
            if seen != (now := signature(status) if status else ""):
                data = self._folder.read(path).removeprefix(codecs.BOM_UTF8) if status else b""
                self._formats[path] = max(map(int, _FORMAT_OF_A_LINE.findall(data)), default=FORMAT)
                lines = data.splitlines()
                new = {hash(line): receipt for line in lines if (receipt := old.get(hash(line)) or parse_receipt(line))}
                self._files[path] = now, new
                shrank |= not old.keys() <= new.keys()
                for key in new.keys() - old.keys():
                    self.note(new[key])
        if shrank:
            self.recount()

    def recount(self) -> None:
        self.remarks, self.statements = set(), set()
        for _, lines in self._files.values():
            for receipt in lines.values():
                self.note(receipt)

    def note(self, receipt: Receipt) -> None:
        self.remarks.update(receipt.remarks)
        self.statements.update(key for _, _, key in receipt.statements)


def surplus(receipts: list[Receipt]) -> list[Receipt]:
    """Where two replicas captured the same remarks, the receipts that give way. Both choose the same ones."""
    keys = [key for receipt in receipts for key in receipt.remarks]
    if len(keys) == len(set(keys)):
        return []
    covered, beaten = set[str](), []
    for receipt in sorted(receipts, key=lambda r: (r.verbatim, -len(r.remarks), r.line())):
        if covered.isdisjoint(receipt.remarks):
            covered.update(receipt.remarks)
        else:
            beaten.append(receipt)
    return beaten
