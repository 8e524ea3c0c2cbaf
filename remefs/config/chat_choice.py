"""Which coding agent a vault may use as its chat model. It is kept outside the vault, so that no copy brings it."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_state_path

from remefs.errors import RemefsError, cause

AGENTS = ("claude-code", "codex", "gemini", "opencode")


def choice_file(root: Path) -> Path:
    """It holds one of `AGENTS`."""
    return user_state_path("remefs") / "chat" / hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:16]


def chosen_agent(root: Path) -> str:
    """One of `AGENTS`, or `off`."""
    file = choice_file(root)
    try:
        name = file.read_text("utf-8-sig", "replace").strip().lower() or "off"
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return "off"
    except OSError as error:
        raise RemefsError(f"{file}: {cause(error)}") from None
    if name not in ("off", *AGENTS):
        raise RemefsError(f"{file} must hold one of {', '.join(AGENTS)}; delete it to use no agent as the chat model")
    return name
