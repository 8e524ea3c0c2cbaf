"""When each agent's events last reached a hook, and what `remefs doctor` makes of that."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from remefs.agents.adapters import CODING_AGENTS
from remefs.agents.base import CodingAgent
from remefs.errors import RemefsError, cause
from remefs.notes.quoting import inert

_WORK = {"prompt": "recalled", "record": "recorded"}


def note_arrival(agent: str, vault: str, kind: str, problem: str = "") -> None:
    with contextlib.suppress(OSError):
        (file := _file(agent, vault, kind)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(problem, "utf-8", "replace")


def forget_arrivals(agent: str, vault: str) -> None:
    for kind in ("start", *_WORK):
        with contextlib.suppress(OSError):
            _file(agent, vault, kind).unlink()


def findings() -> Iterator[tuple[str, str]]:
    for agent in CODING_AGENTS.values():
        try:
            vaults = dict.fromkeys(words[0] for scope in agent.scopes if (words := agent.hook_arguments(scope)))
        except (RemefsError, OSError) as error:
            yield "warn", f"{agent.name}: {inert(cause(error))}"
            continue
        if not vaults and agent.own_folder().is_dir():
            yield "warn", f"{agent.name} is not connected; run `remefs connect {agent.name}`"
        for vault in vaults:
            verdict, state = _finding(agent, vault)
            yield verdict, inert(f"{agent.name} is connected to {vault}, {state}")


def _finding(agent: CodingAgent, vault: str) -> tuple[str, str]:
    files = {work: file for kind, work in _WORK.items() if (file := _file(agent.name, vault, kind)).exists()}
    times = {work: f"{datetime.fromtimestamp(file.stat().st_mtime):%Y-%m-%d %H:%M}" for work, file in files.items()}
    for work, file in files.items():
        if problem := file.read_text("utf-8", "replace"):
            return "warn", f"but nothing was {work} at {times[work]}: {problem}"
    if not files:
        return "warn", f"but no event has arrived; {agent.next_step}. Then send it a prompt"
    if missing := [work for work in _WORK.values() if work not in files]:
        return "warn", f"but nothing has been {missing[0]} yet; if a turn has ended, {agent.next_step}"
    return "ok", f"and events arrive: it last recalled at {times['recalled']}, and recorded at {times['recorded']}"


def _file(agent: str, vault: str, kind: str) -> Path:
    """Not by platformdirs, whose import every prompt would wait for."""
    state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser()
    return state / "remefs/events" / f"{agent}-{hashlib.sha256(os.fsencode(vault)).hexdigest()[:16]}-{kind}"
