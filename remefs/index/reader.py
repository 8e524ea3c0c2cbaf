"""Read one file into an entry for the catalog."""

import hashlib
import logging
import os
from collections.abc import Callable
from datetime import date

from remefs.errors import Unreadable, cause
from remefs.index.blocks import draft_blocks
from remefs.index.catalog import Entry
from remefs.index.names import name_codes
from remefs.notes.encoding import refuse_binary
from remefs.notes.note import read_note
from remefs.vault.folder import ABSENT, Folder, lasting_signature

log = logging.getLogger(__name__)

MAX_TEXT = 16 * 1024 * 1024


class Unchanged(Exception):
    """The file's content is indexed already."""


def read_entry(folder: Folder, path: str, is_known: Callable[[bytes, str], bool]) -> Entry | None:
    """None if the file is gone. `is_known(digest, signature)` spares the work for content that is indexed."""
    seen = ""
    try:
        with folder.reader(path) as file:
            status = os.fstat(file.fileno())
            seen = lasting_signature(status)
            data = file.read(8192)
            refuse_binary(data)
            if status.st_size > MAX_TEXT:
                raise Unreadable(f"text over {MAX_TEXT >> 20} MiB: stored, not indexed; split the file")
            data += file.read(max(0, status.st_size - len(data)))
    except ABSENT:
        return None
    except Unreadable as error:
        return Entry(seen, problem=str(error))
    except OSError as error:
        return Entry("", problem=f"cannot be read: {cause(error)}")
    changed_on = date.fromtimestamp(min(max(status.st_mtime, 0), 1e11))
    digest = hashlib.sha256(data).digest()[:16] + changed_on.toordinal().to_bytes(4)
    if is_known(digest, seen):
        raise Unchanged
    try:
        note = read_note(path, data)
        names = name_codes((*note.names, *note.passages[0].headings[:1]))
        return Entry(seen, digest, draft_blocks(note, changed_on), note.links, note.tags, note.problem, names)
    except Exception as error:  # A fault of ours with one file must not stop the others.
        log.exception("cannot index %r", path)
        return Entry(seen, problem=f"stored, not indexed: {cause(error)}")
