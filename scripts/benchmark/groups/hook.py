"""The prompt hook as a whole process, with no mount, beside ripgrep."""

import json
import os
import signal
from collections.abc import Iterator
from fractions import Fraction
from statistics import median

from .. import live
from ..bench import Bench
from ..product import KEYWORDS_ONLY
from ..report import Peer, Row
from ..system import BenchError, progress, timed, until

_PROMPTS = 60


def measure(bench: Bench) -> Iterator[Row]:
    vault = bench.copy_of_notes(bench.scratch / "vault")
    replies: list[str] = []

    def prompt(text: str) -> None:
        event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "bench", "prompt": text})
        replies.append(bench.remefs.command("hook", "--vault", vault, "-o", KEYWORDS_ONLY, given=event))

    progress("indexing in the background owner")
    prompt(bench.questions[-1])
    until((vault / ".remefs/local/socket").exists, "the background owner", 60)
    owner = json.loads(bench.remefs.command("status", "--json", "--vault", vault))["pid"]
    try:
        bench.remefs.command("wait", "--vault", vault)
        live.scan(bench)
        replies.clear()
        # In turns, so that a busy spell of the machine slows both.
        ours, scans = zip(
            *((timed(prompt, text), live.scan(bench)) for text in bench.questions[:_PROMPTS]), strict=True
        )
    finally:
        os.kill(owner, signal.SIGTERM)
        until(lambda: not (vault / ".remefs/local/keeper").read_text(), "the background owner to end", 60)
    recalled = sum("daily/" in reply for reply in replies)
    progress(f"{recalled} of {len(replies)} prompts recalled a note")
    if 2 * recalled < len(replies):
        raise BenchError("most prompts recalled no note")
    yield Row("the prompt hook, a whole process", median(ours), Peer("rg", median(scans)), Fraction(2))
