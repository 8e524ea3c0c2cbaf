"""Clear the state folders of all that remefs does not use: old logs, drafts, and a sync tool's copies."""

import contextlib
import os
import re
import shutil
from pathlib import Path

from remefs.patterns import regex
from remefs.vault.home import Home

_IN_USE = regex(
    r"""\.gitignore | format | lock | keeper | socket | log | footprints | erasures | displaced | compacted
    | sessions | checkouts | spaces
    | experience\.jsonl | (options|night|spent|policy|taste)\.json | journal\.condemned
    | (journal|hooks|imports|catalog)\.db(-wal|-shm|-journal)? | keywords | texts | nearest\.bin""",
    re.VERBOSE,
)
_OF_THE_INDEX = regex(r"\.?[\w-]+(\.\d+)?(\.[a-z]+)?")


def clear_strays(home: Home) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.truncate(home.log, 0)  # It is open for appending.
    for folder in (home.local, home.derived):
        _clear(folder, _IN_USE)
        for copy in folder.parent.glob(f"{folder.name}[ .(_-]*") if home.in_vault else ():
            if (copy / ".gitignore").exists():  # A note of the user's has no such file.
                _remove(copy)
    for name in ("keywords", "texts"):
        _clear(home.derived / name, _OF_THE_INDEX)


def _clear(folder: Path, wanted: re.Pattern[str]) -> None:
    for entry in list(folder.iterdir()) if folder.is_dir() else ():
        if not wanted.fullmatch(entry.name):
            _remove(entry)


def _remove(entry: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        shutil.rmtree(entry)
    else:
        entry.unlink(missing_ok=True)
