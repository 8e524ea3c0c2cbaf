"""`kill -9` the daemon, again and again, while it writes, indexes, captures, dreams, syncs and erases."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .trial import Plan, Trial

_ERASE_EVERY = 10
_AIMS = ("digest", "", "daily", "", ".remefs/local/staging", "", "")
"""Folders whose first change sets off the kill, so that it lands inside a dream's, a capture's or a sync's commit."""
_PATIENCE = 6.0


def run(folder: Path, plan: Plan) -> dict[str, object]:
    trial = Trial(folder, folder, plan)
    with trial.running():
        for number in trial.rounds():
            if number % _ERASE_EVERY == 1:
                _kill_in_an_erase(trial)
            else:
                with trial.load.running():
                    _await_a_moment(trial, _AIMS[number % len(_AIMS)])
                    trial.victim.kill()
                trial.victim.mount()
            trial.audit()
    return trial.figures()


def _await_a_moment(trial: Trial, aim: str) -> None:
    time.sleep(trial.chance.uniform(0.05, 0.2 if aim else 1.2))
    if aim:
        folders = [above for above, _, _ in os.walk(trial.victim.source / aim)]
        before, deadline = _times(folders), time.monotonic() + _PATIENCE
        while _times(folders) == before and time.monotonic() < deadline:
            time.sleep(0.001)
        trial.tally[f"kills as {aim} changed"] += _times(folders) != before


def _times(folders: list[str]) -> list[int]:
    try:
        return [os.stat(folder).st_mtime_ns for folder in folders]
    except FileNotFoundError:
        return []


def _kill_in_an_erase(trial: Trial) -> None:
    victim, secret = trial.victim, trial.load.plant_secret()
    note = victim.source / "secrets.md"
    with ThreadPoolExecutor(1) as pool, trial.load.running():
        erase = pool.submit(victim.run, "erase", "--text", secret, "--yes", check=False)
        while secret in note.read_text() and not erase.done():
            time.sleep(0.002)
        begun = secret not in note.read_text()
        time.sleep(trial.chance.uniform(0, 0.1))
        trial.tally["kills in an erase"] += not erase.done()
        victim.kill()
    erase.result()
    victim.mount()
    trial.load.erased += [secret] * begun
