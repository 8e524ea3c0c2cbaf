"""CLAUDE.md, MEMORY.md and their like: whose they are, and what they say."""

import os
import re
from pathlib import Path

from remefs.capture.imports.copies import Report
from remefs.capture.imports.memories import Memories, Owner, points, remembered
from remefs.notes.encoding import decode
from remefs.patterns import regex
from remefs.spaces import Space
from remefs.transcripts.records import working_folder
from remefs.vault.projects import checkout_of, local_space, past_project_space, project_space

_RULES = ("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md")
_AGENTS_FOLDERS = (".claude", ".codex", ".gemini", ".config/opencode", ".openclaw/workspace")
_OUR_SECTION = regex(r"^<!-- remefs:begin.*?(?:^<!-- remefs:end -->|\Z)", re.DOTALL | re.MULTILINE)


def is_instructions(file: Path) -> bool:
    is_topic = file.suffix.lower() == ".md" and _claude_project(file)
    return file.name.lower() in (*_RULES, "memory.md") or bool(is_topic)


def in_instructions(file: Path, name: str, report: Report) -> Memories:
    owner = owner_of(file, name)
    text = _OUR_SECTION.sub(lambda ours: "\n" * ours[0].count("\n"), decode(file.read_bytes()))
    top = checkout_of(str(file.parent)) if owner.space and not _claude_project(file) else None
    within = os.path.relpath(file.parent.resolve(), top) if top else "."
    scope = "" if within.startswith(".") else f" (in {within}/)"
    kind = "preference" if file.name.lower() in _RULES else ""
    items = [item for point in points(text, report) for item in remembered(point + scope, kind=kind)]
    return Memories(file.name if kind else "MEMORY.md", str(file.resolve()), 0, items, owner)


def owner_of(file: Path, name: str) -> Owner:
    """One that is found deep in a folder, and in no repository, is not taken for the user's word on all their work."""
    folder = file.parent
    homes = [Path.home() / own for own in _AGENTS_FOLDERS]
    homes += [Path(moved) for key in ("CLAUDE_CONFIG_DIR", "CODEX_HOME") if (moved := os.environ.get(key))]
    if project := _claude_project(file):
        space = _space_of_chats(project)
    elif folder.resolve() in [home.resolve() for home in homes]:
        space = None
    else:
        space = project_space(str(folder)) or (local_space(str(folder)) if "/" in name else None)
    return Owner(space, is_project=True) if space else Owner()


def _claude_project(file: Path) -> Path | None:
    """Claude Code keeps what it remembers of a project in `projects/NAME/memory/`, beside that project's chats."""
    project = file.parent.parent
    is_one = file.parent.name == "memory" and re.match("(?:[A-Z]-)?-", project.name)
    return project if is_one else None


def _space_of_chats(project: Path) -> Space | None:
    for chat in sorted(project.glob("*.jsonl")):
        with chat.open("rb") as data:
            if cwd := working_folder(data):
                return past_project_space(cwd)
    found = _folder_named(project.name, Path("/"))
    return project_space(str(found)) if found else local_space(project.name)


def _folder_named(name: str, within: Path) -> Path | None:
    """For memory that has outlived its chats. The name is a path, with `-` for all but letters and digits."""
    if not name:
        return within
    for child in sorted(within.glob("*/")):
        step = re.sub("[^A-Za-z0-9]", "-", f"/{child.name}")
        if f"{name}-".startswith(f"{step}-") and (found := _folder_named(name[len(step) :], child)):
            return found
    return None
