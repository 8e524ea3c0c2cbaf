"""A note, a reply and a session that grow: the CPU time of ten times the work, beside that of the smaller job."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

from remefs.agents.recording import record
from remefs.client.transports import LocalTransport, open_local_transport
from remefs.context.window import Replay
from remefs.layout import MARKER
from remefs.spaces import ROOT, Space
from remefs.transcripts.chats import tool_call, tool_result
from remefs.vault.home import Home
from remefs.vault.space_folders import marker_text

from ..bench import Bench
from ..growth import SETTINGS, Job, journal_bytes, tenfold
from ..report import Row
from ..system import BenchError


def measure(bench: Bench) -> Iterator[Row]:
    jobs: list[tuple[Job, int, str]] = [
        (_appends_to_a_note, 1000, "appends to a note, each with a search"),
        (_appends_to_a_transcript, 1000, "appends to a transcript, each with a search"),
        (_hook_turns, 400, "hook turns with search and capture"),
    ]
    for job, steps, name in jobs:
        yield from tenfold(
            bench, job, steps, (f"{{}} {name}, CPU time", "s"), ("bytes of the journal after those", "count")
        )
    yield from tenfold(bench, _tool_calls, 1000, ("{} tool calls in one reply, for a window, CPU time", "s"))


def _turns(
    vault: Path, questions: list[str], write: Callable[[LocalTransport, int, str], object], space: Space = ROOT
) -> tuple[float, int]:
    with contextlib.closing(open_local_transport(str(vault), SETTINGS, "bench")) as owner:
        start, asker = time.process_time(), owner.entered(space) if space else owner
        for n, question in enumerate(questions):
            write(owner, n, f"We decided in meeting {n} that the team looks into {question.rstrip('?')}.")
            asker.call("search", query=question)
        taken = time.process_time() - start
    return taken, journal_bytes(vault)


def _appends_to_a_note(vault: Path, questions: list[str]) -> tuple[float, int]:
    return _turns(vault, questions, lambda owner, _, text: owner.call("add", text=text))


def _appends_to_a_transcript(vault: Path, questions: list[str]) -> tuple[float, int]:
    def append(owner: LocalTransport, _: int, text: str) -> None:
        owner.call("record", session="bench", messages=[{"role": "user", "content": text}])

    return _turns(vault, questions, append)


def _tool_calls(_: Path, questions: list[str]) -> list[float]:
    """Each call is on a line of its own, as Codex writes them."""
    calls = [tool_call(n, "search", {"query": question}) for n, question in enumerate(questions)]
    chats = [{"role": "assistant", "content": None, "tool_calls": [call]} for call in calls]
    chats += [tool_result(call["id"], "Nothing found.") for call in calls]
    start, replay = time.process_time(), Replay("session/bench.jsonl", 1_000_000)
    for line, chat in enumerate(chats, 1):
        replay.take(line, chat)
    replay.window()
    return [time.process_time() - start]


def _hook_turns(vault: Path, questions: list[str]) -> tuple[float, int]:
    """The hook's own code and the owner's, in one process. The session is in a project, as a coding agent's is."""
    transcript, project = vault.with_suffix(".jsonl"), ROOT.child("shop")
    (marker := vault / project.outer(MARKER)).parent.mkdir(parents=True)
    marker.write_text(marker_text("shop", project=True))

    def turn(owner: LocalTransport, n: int, text: str) -> None:
        with transcript.open("a") as file:
            for role, said in (("user", text), ("assistant", f"I have noted what meeting {n} decided.")):
                entry = {"type": role, "uuid": f"{role}-{n}", "sessionId": "bench", "timestamp": "2025-03-04T10:00:00Z"}
                file.write(json.dumps(entry | {"message": {"role": role, "content": said}}) + "\n")
        record(Home(vault), "session/claude_code/bench.jsonl", str(transcript), "", project)
        owner.connection.change("capture")

    with mock.patch.dict(os.environ, XDG_STATE_HOME=str(vault.with_suffix(".state"))):
        figures = _turns(vault, questions, turn, project)
    if not any((vault / project.folder).glob("daily/*/*.md")):
        raise BenchError("the hook's turns made no cards")
    return figures
