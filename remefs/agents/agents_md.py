"""Any agent that reads AGENTS.md."""

import re
from pathlib import Path

from remefs.agents.base import Agent, VaultLink
from remefs.agents.plan import Plan
from remefs.errors import RemefsError
from remefs.vault.mounts import absolute

BEGIN = "<!-- remefs:begin (`remefs connect` rewrites this section) -->"
_END = "<!-- remefs:end -->"
_SECTION = re.compile(rf"(\r?\n)?^{re.escape(BEGIN)}.*?^{re.escape(_END)}(\r?\n)?", re.DOTALL | re.MULTILINE)


class AgentsMd(Agent):
    """Puts the guide into a marked section of the file."""

    name = "agents"

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> None:
        if link and link.token_file:
            raise RemefsError("the commands in AGENTS.md need the vault on this machine; use `remefs connect mcp`")
        file = plan.open(absolute(target or "AGENTS.md"))
        text = with_section(file.path, file.text or "", link.guide() if link else "")
        file.text = None if not text and (file.text is None or str(file.path) in plan.made) else text


def with_section(path: Path, text: str, body: str) -> str:
    """An empty `body` takes the section out, with the line end that was put before it."""
    if not text.count(BEGIN) == text.count(_END) == len(_SECTION.findall(text)) <= 1:
        raise RemefsError(f"{path}: the remefs:begin and remefs:end lines do not pair; nothing was changed")
    newline = "\r\n" if "\r\n" in text else "\n"
    section = f"{BEGIN}\n{body}{_END}\n".replace("\n", newline) if body else ""
    if not (old := _SECTION.search(text)):
        return text + newline + section if text and section else text + section
    before, after = text[: old.start()], text[old.end() :]
    if section or (after and not before.endswith("\n")):
        before += old[1] or ""
    return before + section + after
