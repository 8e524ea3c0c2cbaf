"""`kill -9` the daemon, again and again, while it writes, indexes, captures, dreams, syncs and erases."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .ordeal import Ordeal, Plan

_ERASE_EVERY = 10
_AIMS = ("digest", "", "daily", "", ".remefs/local/staging", "", "")
"""Folders whose first change sets off the kill, so that it lands inside a dream's, a capture's or a sync's commit."""
_PATIENCE = 6.0


def run(folder: Path, plan: Plan) -> dict[str, object]:
    ordeal = Ordeal(folder, folder, plan)
    with ordeal.running():
        for number in ordeal.rounds():
            if number % _ERASE_EVERY == 1:
                _kill_in_an_erase(ordeal)
            else:
                with ordeal.load.running():
                    _await_a_moment(ordeal, _AIMS[number % len(_AIMS)])
                    ordeal.victim.kill()
                ordeal.victim.mount()
            ordeal.audit()
    return ordeal.figures()


def _await_a_moment(ordeal: Ordeal, aim: str) -> None:
    time.sleep(ordeal.chance.uniform(0.05, 0.2 if aim else 1.2))
    if aim:
        folders = [above for above, _, _ in os.walk(ordeal.victim.source / aim)]
        before, deadline = _times(folders), time.monotonic() + _PATIENCE
        while _times(folders) == before and time.monotonic() < deadline:
            time.sleep(0.001)
        ordeal.tally[f"kills as {aim} changed"] += _times(folders) != before


def _times(folders: list[str]) -> list[int]:
    try:
        return [os.stat(folder).st_mtime_ns for folder in folders]
    except FileNotFoundError:
        return []


def _kill_in_an_erase(ordeal: Ordeal) -> None:
    victim, secret = ordeal.victim, ordeal.load.plant_secret()
    note = victim.source / "secrets.md"
    with ThreadPoolExecutor(1) as pool, ordeal.load.running():
        erase = pool.submit(victim.run, "erase", "--text", secret, "--yes", check=False)
        while secret in note.read_text() and not erase.done():
            time.sleep(0.002)
        begun = secret not in note.read_text()
        time.sleep(ordeal.chance.uniform(0, 0.1))
        ordeal.tally["kills in an erase"] += not erase.done()
        victim.kill()
    erase.result()
    victim.mount()
    ordeal.load.erased += [secret] * begun
