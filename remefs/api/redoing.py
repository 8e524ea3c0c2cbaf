"""The owner's part in `remefs dream --redo`: commit what was made on a scratch copy."""

import contextlib
import hashlib
from pathlib import Path

from remefs.api.learning import erasures
from remefs.api.request import Request
from remefs.capture.receipts import parse_receipt
from remefs.dream.proposals import parse_proposal
from remefs.errors import Conflict, NotAllowed
from remefs.journal.changeset import Changeset
from remefs.layout import DREAMS, RECEIPTS, is_in, is_kept, is_safe
from remefs.notes.encoding import decode
from remefs.notes.statements import cited_paths
from remefs.vault.folder import Folder
from remefs.vault.modes import Provenance


def adopt_redo(request: Request, scratch: str, read: dict[str, str | None], erased_before: int) -> str | None:
    """`read` has the files that changed in `scratch`, each with the SHA-256 that it had. Returns the change."""
    app, folder = request.app, request.app.vault.folder
    if not all(is_safe(path) and is_kept(path) for path in read):
        raise NotAllowed("a redo changes only files that have a history")
    with app.dream_runner.turn, app.capture_worker.turn, app.archive.taking_in, app.archive.explaining():
        if erased_before != erasures(request):
            raise Conflict("something was erased during the redo, so nothing was changed; run it again")
        changeset, provenance = Changeset(app.archive.checkout), Provenance(folder)
        with contextlib.closing(Folder(Path(scratch))) as copy:
            for path, expected in read.items():
                changeset.read(path)  # First, so that the commit notices any edit after the check.
                if expected != (hashlib.sha256(folder.read(path)).hexdigest() if folder.find(path) else None):
                    raise Conflict(f"{path} changed during the redo, so nothing was changed; run it again")
                changeset.write(path, text := decode(copy.read(path)) if copy.find(path) else None)
                provenance.add(path, _sources(path, text or "", list(read)))
        return changeset.commit(request.by, provenance, defer=False)


def _sources(path: str, text: str, changed: list[str]) -> list[str]:
    """The files that its words come from. The copy has none of their modes."""
    if is_in(path, RECEIPTS):
        return [receipt.source for line in text.splitlines() if (receipt := parse_receipt(line.encode()))]
    if is_in(path, DREAMS):
        return proposal.sources if (proposal := parse_proposal(text)) else changed
    return changed if path.endswith(".yaml") else list(cited_paths(text))
