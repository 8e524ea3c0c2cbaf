"""What a group of measures is given."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from .product import Remefs


@dataclass(frozen=True)
class Bench:
    remefs: Remefs
    notes: Path  # a plain folder that holds daily/; never written to
    note_count: int
    seed: int
    questions: list[str]
    scratch: Path  # empty, and removed when the group ends
    kept: Path  # outlives the run under --work, and belongs to these notes alone
    tools: Path  # where peers are installed

    def copy_of_notes(self, target: Path) -> Path:
        """Make `target` a copy of the notes, unless it exists. An interrupted copy never takes that name."""
        if not target.exists():
            shutil.copytree(self.notes, self.scratch / "copying").rename(target)
        return target
