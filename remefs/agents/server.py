"""How an agent's MCP server opens its vault, and the hooks for a vault that is behind `remefs serve`.

For those, a folder of this machine stands in for the vault: sessions are copied there as usual, and then sent on.
"""

import contextlib
import fcntl
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from remefs.agents.base import CodingAgent, HookEvent
from remefs.agents.hook import Hook
from remefs.agents.projects import instructions_for, space_of_project
from remefs.client.transports import LocalTransport, Transport, open_transport
from remefs.errors import NotAllowed, NotFound, RemefsError, cause
from remefs.notes.credentials.hiding import hide
from remefs.spaces import ROOT, Space
from remefs.transcripts.messages import Message
from remefs.transcripts.reading import read_messages
from remefs.vault.folder import Folder
from remefs.vault.home import Home, write_state
from remefs.vault.projects import project_space
from remefs.vault.space_folders import name_of

_BATCH = 100


def token_file(url: str, agent: str, target: str) -> Path:
    """One for each connection, since two agents may have the tokens of two people."""
    whose = json.dumps([url, agent, os.getcwd() if target == "project" else target.removeprefix("user")])
    return user_state_path("remefs") / "servers" / hashlib.sha256(whose.encode()).hexdigest()[:16] / "token"


def read_token(file: str | Path) -> str:
    try:
        return Path(file).read_text("utf-8-sig", "replace").strip()
    except OSError as error:
        raise RemefsError(f"cannot read the server's token ({cause(error)}); run `remefs connect` again") from None


def save_token(file: Path, token: str) -> None:
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    write_state(file, f"{token}\n")
    file.chmod(0o600)


def open_for_agent(
    source: str, settings: Mapping[str, str], space: Space, folder: str | None, token_file: str | None
) -> Transport:
    """For `remefs mcp`. Given a `folder` and no `space`, it keeps to the space that a hook there would choose."""
    vault = open_transport(source, settings, "remefs mcp", read_token(token_file) if token_file else None, space)
    if space or folder is None:
        return vault
    if isinstance(vault, LocalTransport):
        return _in_project(vault, space_of_project(vault.connection.home, folder))
    _make_project(vault, project := project_space(os.path.abspath(folder)) or ROOT)
    return _in_project(vault, project)


def _make_project(server: Transport, project: Space, **more: Any) -> None:
    """Before any write, which would make it a person's space. A limited token may not, and an older server cannot."""
    if project and not server.access.limited:
        with contextlib.suppress(NotAllowed, NotFound):
            server.call("project", id=project.ids[0], **more)


def _in_project(server: Transport, project: Space) -> Transport:
    """A token may be limited to a space. Its projects are then below that."""
    if not project or server.access.folders:
        return server
    return server.entered(server.access.space.child(project.ids[0]))


class ServerHook(Hook):
    """Recalls from a server, and sends it what was said. What cannot be sent now goes with a later turn."""

    def __init__(
        self, url: str, token: Path, settings: Mapping[str, str], agent: CodingAgent, event: HookEvent, space: Space
    ) -> None:
        super().__init__(Home(token.parent), agent, event, [], [], space)
        self._url, self._token, self._settings, self._fixed = url, token, settings, space

    @cached_property
    def _server(self) -> Transport:
        return open_transport(self._url, self._settings, "remefs hook", read_token(self._token), self._fixed)

    def _within(self, space: Space) -> Transport:
        return self._server if self._fixed else _in_project(self._server, space)

    def _copy_instructions(self) -> None:
        _make_project(self._server, self._space, instructions=instructions_for(self._space, self._cwd))

    def _record_prompt(self) -> None:
        with self._locked():
            super()._record_prompt()

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """No hook may add to a copy while another sends and removes it."""
        with open(self._home.root / "lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _record_broken_turn(self, space: Space) -> None:
        with self._locked():
            super()._record_broken_turn(space)

    def _move(self, old: Space, new: Space) -> None:
        """Only the server's owner may move a space."""

    def _directions(self) -> str:
        return ""

    def _ask(self, given: dict[str, Any]) -> str:
        return str(self._within(self._space).call("context", **given | {"query": hide.text(given["query"])})["text"])

    def _record(self) -> None:
        root, sessions = self._home.root, self._agent.sessions
        with self._locked():
            self._copy()
            # The newest first, so that one which the server refuses holds up no later one.
            for copy in sorted(root.glob(f"**/{sessions}/*.jsonl"), key=os.path.getmtime, reverse=True):
                path = str(copy.relative_to(root))
                self._send(copy, self._named(Space.of(path)), f"{sessions}/{copy.name}")

    def _named(self, space: Space) -> Space:
        with contextlib.closing(Folder(self._home.root)) as folder:
            return Space.named(name_of(folder, space)) if space else ROOT

    def _send(self, copy: Path, space: Space, path: str) -> None:
        """After each batch, a line that is only a number says how many of the copy's messages have gone."""
        lines = copy.read_text("utf-8", "replace").split("\n")
        messages, sent = list(_said(lines)), max(map(int, filter(str.isdecimal, lines)), default=0)
        _make_project(self._server, space)
        for start in range(sent, len(messages), _BATCH):
            batch = messages[start : start + _BATCH]
            self._within(space).call("record", session=path, messages=batch)
            with open(copy, "a") as file:
                file.write(f"\n{start + len(batch)}\n")
        copy.unlink()


def _said(lines: list[str]) -> Iterator[dict[str, Any]]:
    """As the server takes it. Codex writes a message in each of two channels, and only the first is given."""
    last: Message | None = None
    for line in lines:
        try:
            messages = read_messages(json.loads(line), None)
        except ValueError:
            continue
        for message in messages:
            if last and last.channel != message.channel and last.text == message.text:
                last = None
                continue
            last, time = message, {"timestamp": message.time.isoformat()} if message.time else {}
            role = "assistant" if message.by_machine or message.of_subagent else "user"
            yield {"role": role, "content": message.text} | time
