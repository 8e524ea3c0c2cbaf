"""Take a project's memory along when its checkout gets a remote, or another one."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence

from remefs.agents.projects import put_local, read_local
from remefs.spaces import Space
from remefs.vault.home import Home
from remefs.vault.projects import birthmark, git_folder, local_space, project_space


def follow_remote(home: Home, top: str, chats: Sequence[str], move: Callable[[Space, Space], None]) -> None:
    """`chats` are the folders of a space that hooks record in. If `move` raises, the next hook tries again."""
    if not (space := project_space(top)):
        return
    git = git_folder(top)
    note = f"checkouts/{hashlib.sha256(os.fsencode(git)).hexdigest()[:32]}"
    now = {"git": git, "birthmark": birthmark(git), "name": space.name}
    before = read_local(home, note) or {}
    if now.items() <= before.items():
        return
    if now["birthmark"] and before.get("birthmark") == now["birthmark"] and before.get("name"):
        old = Space.named(before["name"])
        if (home.root / old.folder).is_dir() and (old == local_space(git) or not _is_shared(home, old, git, chats)):
            move(old, space)
    put_local(home, note, json.dumps(now | {"was": before.get("name", "")}))


def _is_shared(home: Home, space: Space, git: str, chats: Sequence[str]) -> bool:
    """Whether another clone has used it, here or on another machine. That one may be another project by now."""
    notes = (read_local(home, f"checkouts/{name}") or {} for name in os.listdir(home.local / "checkouts"))
    if any(space.name in (note.get("name"), note.get("was")) and note.get("git") != git for note in notes):
        return True
    copies = (copy for folder in chats for copy in (home.root / space.outer(folder)).glob("*.jsonl"))
    return not all((home.local / "sessions" / copy.stem).exists() for copy in copies)
