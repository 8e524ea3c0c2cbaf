"""Which files an export holds."""

import stat
from collections.abc import Callable

from remefs.errors import RemefsError
from remefs.index.graph import Edge
from remefs.layout import EVIDENCE, STATE, holds_kept, is_kept
from remefs.notes.note import is_markdown
from remefs.vault.folder import Folder


def select_files(folder: Folder, tops: list[str], links_in: Callable[[str], list[Edge]]) -> list[str]:
    """The files at or under `tops`, the vault's settings, and the evidence and attachments that they lead to."""
    chosen: set[str] = set()
    for top in (*(tops or [""]), STATE):
        found = folder.find(top)
        if found is None and top != STATE:
            raise RemefsError(f"there is no {top} in the vault")
        paths = [top] if found and stat.S_ISREG(found.st_mode) else [path for path, _ in folder.walk(top, holds_kept)]
        if top not in ("", STATE) and not any(map(is_kept, paths)):
            raise RemefsError(f"{top} holds nothing that is exported; copy it with cp")
        chosen.update(filter(is_kept, paths))
    waiting = list(chosen) if tops else []
    while waiting:
        for target in {edge.target for edge in links_in(waiting.pop()) if edge.target} - chosen:
            if target.partition("/")[0] in EVIDENCE or not is_markdown(target):
                chosen.add(target)
                waiting.append(target)
    return sorted(chosen)
