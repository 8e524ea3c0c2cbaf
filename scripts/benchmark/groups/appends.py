"""A note, a reply and a session that grow: the CPU time of ten times the work, beside that of the smaller job."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path
from unittest import mock

from remefs.agents.recording import record
from remefs.client.transports import LocalTransport, open_local_transport
from remefs.context.window import Replay
from remefs.transcripts.chats import tool_call, tool_result
from remefs.vault.home import Home

from ..bench import Bench
from ..report import Peer, Row
from ..system import progress

_Job = Callable[[Path, list[str]], float]


def measure(bench: Bench) -> Iterator[Row]:
    jobs: list[tuple[str, int, _Job]] = [
        ("appends to a note, each with a search", 100, _appends_to_a_note),
        ("appends to a transcript, each with a search", 100, _appends_to_a_transcript),
        ("tool calls in one reply, for a window", 100, _tool_calls),
        ("hook turns with search and capture", 40, _hook_turns),
    ]
    for n, (name, few, job) in enumerate(jobs):
        progress(name)
        # The first run only loads what the others use.
        _, small, large = (
            job(bench.scratch / f"{n}-{count}", list(islice(cycle(bench.questions), count)))
            for count in (5, few, 10 * few)
        )
        yield Row(f"{10 * few:,} {name}, CPU time", large, Peer(f"{few} of them", small), Fraction(12))


def _turns(vault: Path, questions: list[str], write: Callable[[LocalTransport, int, str], object]) -> float:
    settings = {"embeddings": "off", "capture": "manual"}
    with contextlib.closing(open_local_transport(str(vault), settings, "bench")) as owner:
        start = time.process_time()
        for n, question in enumerate(questions):
            write(owner, n, f"We decided in meeting {n} that the team looks into {question.rstrip('?')}.")
            owner.call("search", query=question)
        return time.process_time() - start


def _appends_to_a_note(vault: Path, questions: list[str]) -> float:
    return _turns(vault, questions, lambda owner, _, text: owner.call("add", text=text))


def _appends_to_a_transcript(vault: Path, questions: list[str]) -> float:
    def append(owner: LocalTransport, _: int, text: str) -> None:
        owner.call("record", session="bench", messages=[{"role": "user", "content": text}])

    return _turns(vault, questions, append)


def _tool_calls(_: Path, questions: list[str]) -> float:
    """Each call is on a line of its own, as Codex writes them."""
    calls = [tool_call(n, "search", {"query": question}) for n, question in enumerate(questions)]
    chats = [{"role": "assistant", "content": None, "tool_calls": [call]} for call in calls]
    chats += [tool_result(call["id"], "Nothing found.") for call in calls]
    start, replay = time.process_time(), Replay("session/bench.jsonl", 1_000_000)
    for line, chat in enumerate(chats, 1):
        replay.take(line, chat)
    replay.window()
    return time.process_time() - start


def _hook_turns(vault: Path, questions: list[str]) -> float:
    """The hook's own code and the owner's, in one process."""
    transcript = vault.with_suffix(".jsonl")

    def turn(owner: LocalTransport, n: int, text: str) -> None:
        with transcript.open("a") as file:
            for role, said in (("user", text), ("assistant", f"I have noted what meeting {n} decided.")):
                entry = {"type": role, "uuid": f"{role}-{n}", "sessionId": "bench", "timestamp": "2025-03-04T10:00:00Z"}
                file.write(json.dumps(entry | {"message": {"role": role, "content": said}}) + "\n")
        record(Home(vault), "session/claude_code/bench.jsonl", str(transcript), "")
        owner.connection.change("capture")

    with mock.patch.dict(os.environ, XDG_STATE_HOME=str(vault.with_suffix(".state"))):
        return _turns(vault, questions, turn)
