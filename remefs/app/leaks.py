"""Where transcripts hold secrets, for `remefs doctor`. No finding quotes one."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO

from remefs.errors import Unreadable
from remefs.index.reader import MAX_TEXT
from remefs.notes.credentials.hiding import Hider, find_secrets
from remefs.notes.encoding import as_typed, decode
from remefs.transcripts.records import is_json_lines, lines_of_file, lines_of_text
from remefs.vault.folder import Folder

_LINES_SHOWN = 10
_ADVICE = (
    "to remove a secret from the vault, its history and the bucket, run `remefs erase --text SECRET` for its lines, "
    "or `remefs erase PATH` for the whole transcript; then revoke it, since it may have been read"
)


def secrets_in_transcripts(folder: Folder, paths: Iterable[str]) -> list[str]:
    """A finding for each transcript that has any, and then what to do."""
    findings = []
    for path in paths:
        lines: dict[str, dict[int, None]] = defaultdict(dict)
        with contextlib.suppress(OSError, Unreadable), folder.reader(path) as file:  # Status names such a file.
            for number, kind in _secrets(path, file):
                lines[kind][number] = None
        if lines:
            places = "; ".join(f"{kind} at {_listed(list(numbers))}" for kind, numbers in lines.items())
            findings.append(f"secrets in {path}: {places}")
    return [*findings, _ADVICE] if findings else []


def _secrets(path: str, file: IO[bytes]) -> Iterator[tuple[int, str]]:
    start = file.read(8192)
    file.seek(0)
    if is_json_lines(path, start):
        is_wide = b"\0" in start[:4]
        for line in lines_of_text(decode(file.read(MAX_TEXT))) if is_wide else lines_of_file(file):
            kinds: list[str] = []
            Hider(kinds.append).json_text(line.text)
            yield from zip(itertools.repeat(line.number), kinds)
        return
    text, number, done = as_typed(decode(file.read(MAX_TEXT))), 1, 0
    for secret in find_secrets(text):
        number, done = number + text.count("\n", done, secret.start), secret.start
        yield number, secret.kind


def _listed(numbers: list[int]) -> str:
    more = f" and {len(numbers) - _LINES_SHOWN} more lines" if len(numbers) > _LINES_SHOWN else ""
    return ", ".join(f"L{number}" for number in numbers[:_LINES_SHOWN]) + more
