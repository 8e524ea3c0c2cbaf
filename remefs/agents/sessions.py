"""Which checkout a session works in, turn by turn."""

import contextlib
import json
import os
from dataclasses import asdict, dataclass, replace
from pathlib import PurePath

from remefs.agents.base import HookEvent
from remefs.agents.projects import put_local, read_local
from remefs.errors import RemefsError
from remefs.spaces import ROOT, Space
from remefs.vault.home import Home
from remefs.vault.projects import checkout_of, project_space

_DEPENDENCIES = frozenset(
    {"node_modules", "site-packages", "vendor", "third_party", "_deps", ".venv", ".cargo", ".pub-cache", ".cache"}
)


@dataclass(frozen=True)
class Session:
    """What this machine notes of a session between its hooks."""

    top: str = ""
    """Of the checkout that the turn belongs to. Empty until the session has entered one."""
    name: str = ""
    """Of that checkout's space, for when the checkout is gone."""
    first: str = ""
    """The first checkout, whose instructions the agent has loaded."""
    briefed: str = ""
    """The space whose rules the agent was given last."""

    @property
    def space(self) -> Space:
        return Space.named(self.name) if self.name else ROOT

    def after(self, event: HookEvent) -> "Session":
        """Only the user's prompt moves it on: within a turn, the agent may look into any checkout."""
        top, found = self.top, checkout_of(event.cwd)
        opens_a_turn = event.kind != "record" and not event.after_compaction
        if found and (not top or (opens_a_turn and not _is_dependency(found, top))):
            top = found
        space = project_space(top) if checkout_of(top) == top else None
        return replace(self, top=top, name=space.name if space else self.name, first=self.first or top)

    def save(self, home: Home, id: str) -> None:
        put_local(home, f"sessions/{id}", json.dumps(asdict(self)))


def load_session(home: Home, id: str) -> Session | None:
    """None if no hook has noted it. A note that an erase has emptied starts afresh."""
    if (noted := read_local(home, f"sessions/{id}")) is None:
        return None
    with contextlib.suppress(TypeError, RemefsError):
        session = Session(**noted)
        return replace(session, name=session.space.name)
    return Session()


def _is_dependency(checkout: str, project: str) -> bool:
    """A checkout inside the project's, such as a submodule, or in a package manager's folder."""
    shared = os.path.commonpath([checkout, project])
    return shared == project or not _DEPENDENCIES.isdisjoint(PurePath(checkout).relative_to(shared).parts)
