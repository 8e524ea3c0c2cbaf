"""Answer one hook event of an agent's. The user waits for this on every prompt, so it imports little."""

import contextlib
import json
import os
import re
import shlex
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from remefs.agents.adapters import CODING_AGENTS
from remefs.agents.base import CodingAgent, HookEvent
from remefs.agents.projects import can_have_spaces, copy_instructions, loaded_copies, make_project
from remefs.agents.remotes import follow_remote
from remefs.agents.sessions import Session, load_session
from remefs.context.asking import HOOK_BUDGET, query_for
from remefs.errors import NotAllowed, RemefsError
from remefs.layout import DAILY, SPACES
from remefs.rpc.wire import Client, OwnerGone
from remefs.spaces import ROOT, Space
from remefs.vault.access import Access, Caller
from remefs.vault.changes import this_process
from remefs.vault.home import Home
from remefs.vault.projects import project_space

_WAIT_FOR_A_START = 4.0


class Hook:
    """Records a session, or recalls memory for it."""

    def __init__(
        self,
        home: Home,
        agent: CodingAgent,
        event: HookEvent,
        folders: Sequence[str],
        daemon: Sequence[str],
        space: Space = ROOT,
    ) -> None:
        """Only `folders` are recalled from, if there are any. `daemon` is the command of a background owner.

        Given neither folders nor a `space`, it takes the space of the project that each turn is in.
        """
        self._home, self._agent, self._event, self._folders, self._daemon = home, agent, event, folders, daemon
        session = self._id = _file_name(event.session)
        self._path = f"{agent.sessions}/{session}.jsonl"
        self._space, self._chose = space, False
        self._cwd, self._loads = event.cwd, agent.loads
        self._compacted = home.local / "compacted" / session

    def answer(self) -> str:
        """What to print."""
        entered = self._enter()
        if self._event.after_compaction:
            with contextlib.suppress(OSError):
                self._compacted.parent.mkdir(0o700, parents=True, exist_ok=True)
                self._compacted.touch()
        if self._event.kind == "record":
            self._record()
            return ""
        if self._event.kind == "prompt" and self._event.messages and self._home.in_vault:
            self._record_prompt()
        starting = entered or self._event.kind == "start"
        if starting and self._space and self._home.in_vault:
            self._copy_instructions()
        context = self._recall(standing=starting)
        if starting and self._space and self._chose and self._agent.has_skill:
            context = f"{context}\n{self._directions()}".strip()
        return context and self._agent.format_reply(self._event, context)

    def _enter(self) -> bool:
        """Settle the space, and make it if need be. True if the agent has yet to be given its rules."""
        home, fixed = self._home, self._space
        if not can_have_spaces(home):
            if fixed:
                raise RemefsError(
                    f"{home.root} has a {SPACES}/ folder of its own; rename it, or connect without --space"
                )
            return False
        entered = not (fixed or self._folders) and self._follow_session()
        if home.in_vault:
            make_project(home, self._space)
        elif not (fixed or (home.root / self._space.folder).exists()):
            self._space = ROOT
        self._chose = self._space != fixed
        return entered

    def _follow_session(self) -> bool:
        home, event, noted = self._home, self._event, load_session(self._home, self._id)
        if not noted and (home.root / self._path).exists():
            return False  # It is older than the spaces, and `remefs spaces sort` moves it whole.
        before = noted or Session()
        now = before.after(event)
        if event.kind != "record":
            now = replace(now, briefed=now.name)
        if home.in_vault:
            if before.name and before.top != now.top and before.name != now.name:
                self._record_broken_turn(before.space)
            follow_remote(home, now.top, [agent.sessions for agent in CODING_AGENTS.values()], self._move)
            if now != noted:
                now.save(home, self._id)
        self._space, self._cwd = now.space, now.top
        if now.top != now.first and now.space != project_space(now.first):
            self._loads = ()
        return bool(noted) and now.briefed != before.briefed

    def _copy_instructions(self) -> None:
        copy_instructions(self._home, self._space, self._cwd)

    def _record_prompt(self) -> None:
        """No transcript will have it."""
        self._copy()

    def _record_broken_turn(self, space: Space) -> None:
        """A turn that the user broke off has not been recorded yet."""
        from remefs.agents.recording import record

        record(self._home, self._path, self._event.transcript, "", space, until=self._event.cwd)

    def _move(self, old: Space, new: Space) -> None:
        """The owner refuses if `new` has a memory of its own. Both then stay as they are."""
        with contextlib.closing(self._client() or self._new_owner()) as client:
            try:
                client.call("move_space", Caller(this_process("remefs hook"), Access()), old=[old.name], new=[new.name])
            except OwnerGone:
                raise
            except RemefsError:
                return

    def _directions(self) -> str:
        """The agent's guide is the same in every project, so it cannot name this one's space."""
        days = shlex.quote(str(self._home.root / self._space.outer(DAILY)))
        return f"This project's space in remefs: add `--space {self._space.name}` to a command, and save in {days}."

    def _copy(self) -> None:
        import tempfile

        from remefs.agents.recording import record

        event = self._event
        with tempfile.TemporaryFile("w+") as handed:  # It has no name, since its secrets are not masked yet.
            handed.writelines(f"{json.dumps(message)}\n" for message in event.messages)
            handed.seek(0)
            transcript = f"/dev/fd/{handed.fileno()}" if event.messages else event.transcript
            record(self._home, self._path, transcript, event.text if event.kind == "record" else "", self._space)

    def _record(self) -> None:
        if not self._home.in_vault:
            raise RemefsError(f"{self._home.root} is read-only, so nothing is recorded")
        self._copy()
        if client := self._client():
            client.close()
        else:
            self._start_daemon()

    def _recall(self, *, standing: bool) -> str:
        starting = self._event.kind == "start"
        query = os.path.basename(self._event.cwd.rstrip("/")) if starting else self._event.text
        given = {
            "query": query_for(query),
            "budget": HOOK_BUDGET,
            "standing": standing,
            # Until a compaction, the agent still has everything that the session's transcript holds.
            "skip": "" if self._compacted.exists() else self._path,
        }
        if self._space:
            given["loaded"] = loaded_copies(self._cwd, self._loads)
        with contextlib.suppress(OwnerGone):
            return self._ask(given)
        return self._ask(given)

    def _ask(self, given: dict[str, Any]) -> str:
        with contextlib.closing(self._client() or self._new_owner()) as client:
            access = Access(tuple(self._folders), write=False, space=self._space)
            caller = Caller(this_process("remefs hook"), access, is_program=True)
            try:
                answer = client.call("context", caller, **given)
            except NotAllowed:
                if not self._chose:
                    raise
                # A vault that is open with only= serves no space. Its root holds nothing of any.
                answer = client.call("context", caller._replace(access=Access(write=False)), **given)
        return str(answer["text"])

    def _client(self) -> Client | None:
        try:
            return Client(self._home.socket)
        except OSError:
            return None

    def _new_owner(self) -> Client:
        """A small vault is indexed within the wait. A large one answers from what it has so far."""
        deadline, pid = time.monotonic() + _WAIT_FOR_A_START, self._start_daemon()
        while not (client := self._client()):
            if pid and (ended := os.waitpid(pid, os.WNOHANG))[0]:
                if ended[1]:
                    raise RemefsError(f"cannot open {self._home.root}; see {self._home.log}")
                pid = 0  # Another hook's is starting.
            if time.monotonic() > deadline:
                raise RemefsError(f"{self._home.root} is still opening, so nothing is recalled this time")
            time.sleep(0.02)
        client.call("wait_for_index", seconds=max(0.0, deadline - time.monotonic()))
        return client

    def _start_daemon(self) -> int:
        """It holds none of the hook's pipes, or the agent would wait for it."""
        if pid := os.fork():
            return pid
        try:
            os.setsid()
            os.chdir("/")
            null = os.open(os.devnull, os.O_RDWR)
            for fd in range(3):
                os.dup2(null, fd)
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))
            os.execv(sys.executable, [sys.executable, *self._daemon])
        finally:
            os._exit(1)


def _file_name(session: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", session):
        return session
    import hashlib

    return hashlib.sha256(session.encode(errors="backslashreplace")).hexdigest()[:32]
