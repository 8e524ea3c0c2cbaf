"""The examples of the owner's taste that the dream follows on this machine."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path

from remefs.errors import cause
from remefs.journal.erase.erasure import Erasure
from remefs.nlp.likeness import Example
from remefs.vault.home import write_state

FILE, _FORMAT = "taste.json", 1


class TasteStore:
    def __init__(self, local: Path) -> None:
        self._file = local / FILE
        self.examples: tuple[Example, ...] = ()
        self.problem: str | None = None
        try:
            with contextlib.suppress(FileNotFoundError):
                self.examples = _parse(self._file.read_bytes())
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            self.problem = f"the dream uses its defaults, since {self._file} is unreadable ({cause(error)})"
            self.problem += "; `remefs learn` makes it again"

    def adopt(self, examples: Sequence[Example]) -> None:
        """None at all is the defaults."""
        if examples:
            write_state(self._file, json.dumps({"format": _FORMAT, "examples": examples}) + "\n")
        else:
            self._file.unlink(missing_ok=True)
        self.examples, self.problem = tuple(examples), None

    def holds(self, erasure: Erasure) -> bool:
        return any(erasure.holds(text) for example in self.examples for text in example.texts)

    def scrub(self, erasure: Erasure) -> None:
        """An example may be a rewording of what is erased, and names no source, so all of them go."""
        self.adopt(())


def _parse(data: bytes) -> tuple[Example, ...]:
    row = json.loads(data)
    if row["format"] != _FORMAT:
        raise ValueError(f"it has format {row['format']}")
    examples = tuple(Example(tuple(map(str, texts)), bool(refused)) for texts, refused in row["examples"])
    if any(len(example.texts) not in (1, 2) for example in examples):
        raise ValueError("an example is neither a statement nor a pair")
    return examples
