"""What earlier dreams have dealt with: the files by the journal, and the units by the ledger."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator

from remefs.config.formats import refuse_newer
from remefs.dream.units import Unit
from remefs.errors import Unreadable
from remefs.journal.archive import Archive
from remefs.journal.changeset import Changeset
from remefs.journal.contents import ContentMissing
from remefs.journal.versions import FOLD
from remefs.layout import LEDGER
from remefs.notes.documents import EDITION
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import decode
from remefs.patterns import regex
from remefs.vault.changes import OUTSIDE

REJECTED, PASSED = "rejected", "-"
"""Besides these, an outcome is the id of a claim or of a proposal."""
_FORMAT = "# remefs dream 1\n"
_FEW = 200
# A proposal is left out: its file may have been lost too, and then its statement is to be judged again.
_SETTLED = regex(rf"^[0-9a-f]{{12}} (?:c[0-9a-f]{{8}}|{REJECTED}|{PASSED})(?: \+[0-9a-f]{{12}})+(?=\r?$)", re.MULTILINE)
# Under a name of its own since format 2, whose first dream must look at every note for twins.
_MEMO = "dreamt 2"
_FOLD_MEMO = "dreamt or folded"  # An erase drops every memo that starts with "dreamt".
_EDITION_MEMO = "edition of the readers"
# Otherwise SQLite takes the index of paths, and reads every version that there is.
_SINCE = "SELECT DISTINCT path FROM versions WHERE n IN (SELECT n FROM main.versions WHERE n > ?) AND change IS NOT ?"
_EVERYTHING = "SELECT path FROM files WHERE digest IS NOT NULL"
_NOT_BY_REMEFS = "path = ? AND (program = ? OR program LIKE 'another tool%')"


class ChangedFiles:
    """The files that have changed since the last dream; for a fold, since the last dream or fold."""

    def __init__(self, archive: Archive, *, fold: bool = False) -> None:
        journal = self._journal = archive.journal
        self._fold = fold
        archive.recorder.flush()
        with journal.lock:
            self._latest = next(iter(journal.rows("SELECT n, id FROM versions ORDER BY n DESC LIMIT 1")), (0, None))
            self._settled = not journal.value("SELECT 1 FROM unsettled")
            n, version, ledger, own = self._night = json.loads(journal.get(_MEMO) or "[0, 0, 0, 0]")
            # An undo, an erase or another machine's dream changes the ledger, and then every card is read.
            whole = self._is_in_history(n, version) and ledger == journal.on_disk(LEDGER).digest
            self.ledger_changed = not whole
            last = json.loads(journal.get(_FOLD_MEMO) or json.dumps([n, version, own]))
            self._last = (last[0], last[2]) if self._is_in_history(*last[:2]) else None
            self.fresh = sorted(journal.paths(_SINCE, *self._last) if self._last else journal.paths(_EVERYTHING))
            """Those that neither a dream nor a fold has seen as they are now."""
            stale = journal.paths(_EVERYTHING) if journal.get(_EDITION_MEMO) != str(EDITION) else []
            self.reread = sorted(set(filter(document_kind, stale)).difference(self.fresh if self._last else ()))
            """The documents that have not changed, and that other readers read when a dream last saw them."""
            # A fold does not read every card again, or it would at once redo a dream that someone has undone.
            self.paths = self.fresh
            self.edited: list[str] = []
            """Those that were there before, or that a fold wrote."""
            self.by_others = self.paths
            """Those that something other than this replica's folds has changed."""
            if not fold:
                self.paths = sorted(journal.paths(_SINCE, n, own) if whole else journal.paths(_EVERYTHING))
                not_folded = f"{_SINCE} AND NOT (own AND program = ?)"
                self.by_others = journal.paths(not_folded, n, own, FOLD) if whole else self.paths
                edited = f"{_SINCE} AND (parents != '' OR program = ?)"
                self.edited = journal.paths(edited, n, own, FOLD) if whole else []

    @property
    def has_history(self) -> bool:
        """Whether the files can be compared with what the last dream or fold saw."""
        return self._last is not None

    def earlier_text(self, path: str) -> str:
        """As the last dream or fold left the file. Empty if it was not there, or is no text, or history lacks it."""
        try:
            return decode(self._earlier(path))
        except Unreadable:
            return ""

    def only_grew(self, path: str) -> bool:
        """Whether it is known to have gained lines at its end, and no more."""
        earlier, now = self._earlier(path), self._journal.on_disk(path).digest
        with contextlib.suppress(ContentMissing):
            return bool(earlier.endswith(b"\n") and now and self._journal.contents.read(now).startswith(earlier))
        return False

    def _earlier(self, path: str) -> bytes:
        where = "path = ? AND (n <= ? OR change = ?) ORDER BY n DESC LIMIT 1"
        for version in self._journal.select(where, os.fsencode(path), *self._last) if self._last else ():
            with contextlib.suppress(ContentMissing):
                return self._journal.contents.read(version.digest) if version.digest else b""
        return b""

    def _is_in_history(self, n: int, version: str | None) -> bool:
        return bool(version == self._journal.value("SELECT id FROM versions WHERE n = ?", n))

    def harmed_ledgers(self) -> Iterator[str]:
        """What the ledger held each time before something other than remefs changed or removed it."""
        journal = self._journal
        for version in journal.select(_NOT_BY_REMEFS, LEDGER.encode(), OUTSIDE.program):
            for before in filter(None, map(journal.version, version.parents)):
                with contextlib.suppress(ContentMissing):
                    yield journal.contents.read(before.digest).decode(errors="replace") if before.digest else ""

    def dealt_with(self, change: str | None) -> None:
        """`change` is the dream's own."""
        ledger = self._journal.on_disk(LEDGER).digest
        if self._fold and not self.ledger_changed:  # The night is to look at the same files, but not at every card.
            self._journal.set(_MEMO, json.dumps([*self._night[:2], ledger, self._night[3]]))
        if self._settled:
            self._journal.set(_EDITION_MEMO, str(EDITION))
            self._journal.set(_FOLD_MEMO, json.dumps([*self._latest, change]))
            if not self._fold:
                self._journal.set(_MEMO, json.dumps([*self._latest, ledger, change]))


class DreamLedger:
    """A synced file of hashes, which holds no words and is only appended to, as one changeset reads and extends it.

    A line is a unit's key, what became of the unit, and the keys of its evidence.
    """

    def __init__(self, changeset: Changeset, harmed: Iterable[str] = ()) -> None:
        """`harmed` are earlier texts of the ledger, from which lines may have been lost. Those are put back."""
        self._changeset = changeset
        self._text = changeset.read(LEDGER) or _FORMAT
        lost = dict.fromkeys(line for text in harmed for line in _SETTLED.findall(text))
        for line in self._text.split("\n") if lost else ():
            lost.pop(line, None)
        self._restored = bool(lost)
        self._text = self._text.removesuffix("\n") + "\n" + "".join(f"{line}\n" for line in lost)
        self._added: list[str] = []
        self._lookups = 0
        self._lines: dict[str, list[str]] = {}

    def refuse_if_newer(self) -> None:
        # A merge may have put another replica's first line anywhere.
        for found in re.findall(r"# remefs dream ([0-9]{1,9})", self._text):
            refuse_newer(LEDGER, int(found), 1)

    def has(self, key: str) -> bool:
        return bool(self._outcomes(key, f"\n{key} "))

    def outcomes_of(self, unit: Unit) -> set[str]:
        """What earlier dreams made of the unit's evidence."""
        return {outcome for cite in unit.evidence for outcome in self._outcomes(f"+{cite.key}", f" +{cite.key}")}

    def claims(self) -> set[str]:
        """The ids of those that it has an entry for."""
        return set(re.findall(r" (c[0-9a-f]{8})\b", self._text))

    def note(self, unit: Unit, outcome: str) -> None:
        self._added.append(" ".join((unit.key, outcome, *(f"+{cite.key}" for cite in unit.evidence))) + "\n")

    def save(self) -> None:
        if self._added or self._restored:
            self.refuse_if_newer()
            self._changeset.write(LEDGER, self._text + "".join(self._added))

    def _outcomes(self, key: str, needle: str) -> list[str]:
        # A day's few units are looked for in the text. Only many are worth parsing it for.
        self._lookups += 1
        if self._lookups == _FEW:
            for first, outcome, *evidence in (row for line in self._text.split("\n") if len(row := line.split()) > 1):
                for name in (first, *evidence):
                    self._lines.setdefault(name, []).append(outcome)
        if self._lookups >= _FEW:
            return self._lines.get(key, [])
        found, at = [], 0
        while (at := self._text.find(needle, at) + 1) > 0:
            start = self._text.rfind("\n", 0, at) + 1
            found += self._text[start : start + 60].split()[1:2]
        return found
