"""Play the chat, and look at both windows wherever a model would be called."""

import json
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from remefs.api.operations import perform
from remefs.app.wiring import App
from remefs.vault.access import Caller
from remefs.vault.changes import this_process
from windowing.chat import Fact, Turn


def size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


@dataclass
class Tally:
    calls: int = 0
    largest: int = 0
    changes: int = 0
    """Calls whose prefix did not start with the one before."""
    found: list[Fact] = field(default_factory=list)
    missed: list[Fact] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    _prefix: list[Any] = field(default_factory=list)

    def note(self, messages: list[Any], stable: int, asks: Fact | None) -> None:
        self.calls += 1
        self.largest = max(self.largest, size(messages))
        self.changes += messages[: len(self._prefix)] != self._prefix
        self._prefix = messages[:stable]
        if asks:
            shown = any(asks.told in str(message["content"]) for message in messages)
            (self.found if shown else self.missed).append(asks)


def play(service: App, turns: Iterable[Turn], budget: int) -> tuple[Tally, Tally]:
    """remefs's window, and one that drops the oldest messages."""
    ours, sliding, kept, caller = (
        Tally(),
        Tally(),
        deque[tuple[Any, int]](),
        Caller(this_process("window"), is_program=True),
    )
    system = {"role": "system", "content": "You are a careful assistant for a developer's work and home life."}
    unsent = [system]
    for turn in turns:
        for new in ([turn.user], turn.rest[:-1]):
            if not new:
                continue
            asks, unsent = turn.asks if new[0] is turn.user else None, unsent + new
            perform(service, caller, "record", session="chat", messages=unsent)
            while (
                asks and not service.status_reporter.progress().idle
            ):  # Turns come faster here than they can be embedded.
                time.sleep(0.01)
            start = time.perf_counter()
            window = perform(service, caller, "window", session="chat", budget=budget)
            ours.seconds.append(time.perf_counter() - start)
            ours.note(window["messages"], window["stable"], asks)
            ours.largest = max(ours.largest, len(window["text"].encode()))
            kept.extend((message, size(message) + 2) for message in unsent if message is not system)
            while kept and (sum(n for _, n in kept) > 4 * budget - size([system]) or kept[0][0]["role"] == "tool"):
                kept.popleft()
            sliding.note([system, *(message for message, _ in kept)], len(kept) + 1, asks)
            unsent = []
        unsent = turn.rest[-1:]
    return ours, sliding
