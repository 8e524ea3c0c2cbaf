"""One of the developer's machines: a replica that is open in this process, and a Claude Code that calls its hooks."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from remefs.agents.adapters import parse_event
from remefs.agents.hook import Hook
from remefs.rpc.connection import Connection
from remefs.vault.home import Home

from .talk import Turn

SETTINGS = {"embeddings": "off", "chat": "off", "capture": "manual", "dream": "off"}
"""Capture and the dream run when the simulation asks, since their timers know nothing of its date."""


def make_checkout(folder: Path) -> None:
    """As much of a clone as remefs reads."""
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
    (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = git@example.com:team/{folder.name}.git\n')
    (folder / "CLAUDE.md").write_text(f"# {folder.name}\n\n- Run the tests with pytest.\n- Keep functions short.\n")


class Machine:
    def __init__(self, vault: Path, remote: Path, logs: Path) -> None:
        """`logs` is where the agent writes its transcripts."""
        vault.mkdir()
        self.vault, self._logs = vault, logs
        self._settings = SETTINGS | {"remote": str(remote)}
        self._open()

    def _open(self) -> None:
        """As a command does, so that no round of sync starts unasked."""
        self._owner = Connection(Home(self.vault), self._settings, brief=True)

    def close(self) -> None:
        self._owner.close()

    @contextmanager
    def closed(self) -> Iterator[None]:
        self.close()
        yield
        self._open()

    def call(self, operation: str, **arguments: Any) -> Any:
        """It returns when the index has caught up, so that this work is not counted with the next step."""
        answer = self._owner.call(operation, **arguments)
        self._owner.call("wait_for_index", seconds=60)
        return answer

    def work(self, checkout: Path, turns: list[Turn], *, recall: bool) -> None:
        """One session. Each turn is recorded as it ends. With `recall`, its first prompt gets memory."""
        session = str(uuid.uuid4())
        transcript = self._logs / f"{session}.jsonl"
        common = {"session_id": session, "transcript_path": str(transcript), "cwd": str(checkout)}
        if recall:
            self._hook(common | {"hook_event_name": "UserPromptSubmit", "prompt": turns[0].prompt})
        parent = None
        for turn in turns:
            with transcript.open("a") as log:
                for role, content in _messages(turn):
                    time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
                    record = {"parentUuid": parent, "isSidechain": False, "cwd": str(checkout), "sessionId": session}
                    record |= {"type": role, "message": {"role": role, "content": content}}
                    print(json.dumps(record | {"uuid": (parent := str(uuid.uuid4())), "timestamp": time}), file=log)
            self._hook(common | {"hook_event_name": "Stop", "last_assistant_message": turn.reply})
        transcript.unlink()

    def _hook(self, event: dict[str, str]) -> None:
        Hook(Home(self.vault), *parse_event(event, "claude-code"), folders=[], daemon=["-c", ""]).answer()


def _messages(turn: Turn) -> Iterator[tuple[str, Any]]:
    yield "user", turn.prompt
    if turn.command:
        call = f"toolu_{uuid.uuid4().hex[:24]}"
        yield "assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": turn.command}}]
        yield "user", [{"type": "tool_result", "tool_use_id": call, "content": turn.output}]
    yield "assistant", [{"type": "text", "text": turn.reply}]
