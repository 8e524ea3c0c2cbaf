"""Git's files as it lays them out, and sessions of Claude Code in them."""

import json

from remefs.vault.projects import project_space
from tests.agents.events import hook, line
from tests.support import put


def repository(folder, url=None):
    put(folder, ".git/HEAD", "ref: refs/heads/main\n")
    put(folder, ".git/config", "[core]\n\tbare = false\n" + (f'[remote "origin"]\n\turl = {url}\n' if url else ""))
    return folder


def space_of(folder):
    return project_space(str(folder))


def transcript(folder, *said):
    return "".join(line("user", text, f"{folder.name}-{text}", cwd=str(folder)) for text in said)


def chat(vault, folder, session, *said):
    file = folder.parent / f"{session}.jsonl"
    file.write_text(transcript(folder, *said))
    hook(vault, "Stop", cwd=str(folder), session_id=session, transcript_path=str(file))


def told(vault, folder, name="SessionStart", **fields):
    answer = hook(vault, name, cwd=str(folder), session_id=f"new-{folder.name}", **fields)
    return json.loads(answer)["hookSpecificOutput"]["additionalContext"] if answer else ""
