"""Take the hashes of erased words out of capture's receipts and the dream's ledger, since they confirm a guess."""

import json
from collections.abc import Iterable
from typing import Any

from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.numbering import renumbered

_NO_OUTCOME = "-"
_WIDEST_SPAN = 1_000_000


class WordHashes:
    """How capture and the dream hash words. This one is for a vault that has neither."""

    def of_turns(self, source: str) -> Iterable[tuple[str, int, int]]:
        """The key, the first line and the last of each turn that a source has now."""
        return ()

    def of_statement(self, card: str, line: str) -> Iterable[str]:
        return ()


def mark_erased_turns(erasure: Erasure, receipts: Iterable[bytes], hashes: WordHashes) -> None:
    staying: dict[str, set[str]] = {}
    for row in filter(None, map(_receipt, receipts)):
        source = row["source"]
        if erasure.takes(source):
            staying[source] = set()
        elif not _is_cut(erasure, source, *row["lines"]):
            continue
        elif source not in staying:
            staying[source] = {
                key for key, *lines in hashes.of_turns(erasure.outer(source)) if not _is_cut(erasure, source, *lines)
            }
        erasure.mark_all(("key", key) for key in row["remarks"] if key not in staying[source])


def receipt_left(erasure: Erasure, line: str) -> str:
    """The rest of it stays, or the other turns would be captured again."""
    if not (row := _receipt(line)):
        return "" if erasure.holds(line) else line
    left = row | {
        "source": erasure.renamed(row["source"]),
        "lines": list(renumbered(erasure.numbering_of(row["source"]), *row["lines"]) or (0, 0)),
        "remarks": [key for key in row["remarks"] if not erasure.has("key", key)],
        "statements": [
            [erasure.renamed(card), seal, key]
            for card, seal, key in row["statements"]
            if not (erasure.takes(card) or erasure.has("at", card, f"^{seal}"))
        ],
    }
    if row.get("fingerprint") and erasure.has("held", row["source"]):
        left["fingerprint"] = ""
    return line if left == row else json.dumps(left)


def ledger_line_left(erasure: Erasure, line: str) -> str | None:
    """A line stays while its statement does, or the dream would make an erased claim again."""
    if line.startswith("#") or len(words := line.split()) < 2:
        return line
    statement, outcome, *evidence = words
    kept = [key for key in evidence if not erasure.has("key", key.removeprefix("+"))]
    if erasure.has("key", statement) or (evidence and not kept):
        return None
    left = [statement, _NO_OUTCOME if erasure.has("key", outcome) else outcome, *kept]
    return line if left == words else " ".join(left)


def _is_cut(erasure: Erasure, source: str, first: int, last: int) -> bool:
    lines = range(first, min(last, first + _WIDEST_SPAN) + 1)
    return erasure.has("cut", source) and any(erasure.has("at", source, line) for line in lines)


def _receipt(line: str | bytes) -> dict[str, Any] | None:
    try:
        row: dict[str, Any] = json.loads(line)
        first, last = row["lines"]
        texts = [
            row["source"],
            *row["remarks"],
            *(text for card, seal, key in row["statements"] for text in (card, seal, key)),
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return row if type(first) is type(last) is int and all(isinstance(text, str) for text in texts) else None
