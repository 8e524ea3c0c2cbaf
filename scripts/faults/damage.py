"""Kill the daemon under work, and damage its journal or other state before the next mount."""

import random
import time
from collections.abc import Callable
from pathlib import Path

from .trial import Plan, Trial

_PAGE = 4096
_JOURNAL = ".remefs/local/journal.db"


def _truncate(file: Path, chance: random.Random) -> None:
    file.write_bytes((data := file.read_bytes())[: chance.randrange(len(data) + 1)])


def _garble(file: Path, chance: random.Random) -> None:
    data = bytearray(file.read_bytes())
    for _ in range(chance.choice([1, 1, 4])):
        start = chance.randrange(len(data) // _PAGE + 1) * _PAGE
        data[start : start + _PAGE] = chance.randbytes(len(data[start : start + _PAGE]))
    file.write_bytes(data)


def _delete(file: Path, _: random.Random) -> None:
    file.unlink()


_HARMS: dict[str, Callable[[Path, random.Random], None]] = {"cut": _truncate, "garbled": _garble, "lost": _delete}
_JOURNALS = [(file, harm) for harm in ("garbled", "lost", "cut") for file in (_JOURNAL, f"{_JOURNAL}-wal")]
_OTHERS = (
    ".remefs/dream/seen.txt",
    *(f".remefs/local/{name}" for name in ("experience.jsonl", "policy.json", "hooks.db", "night.json", "format")),
    "metadata/remefs/catalog.db",
    "metadata/remefs/catalog.db-wal",
    "metadata/remefs/keywords/meta.json",
)


def run(folder: Path, plan: Plan) -> dict[str, object]:
    trial = Trial(folder, folder, plan)
    trial.tolerated = ("has been started again", "search uses its defaults")
    victim, chance = trial.victim, trial.chance
    with trial.running():
        for number in trial.rounds():
            trial.load.hook()
            if number % 4 == 3:  # Else all that is recent would be in the WAL, which hides damage to the main file.
                victim.umount()
                victim.mount()
            with trial.load.running():
                time.sleep(chance.uniform(0.3, 1.2))
                victim.kill()
            (victim.local / "policy.json").write_text('{"format": 1, "favoured": ["digest"]}\n')
            others = [(name, chance.choice(list(_HARMS))) for name in _OTHERS if chance.random() < 0.4]
            for name, harm in [_JOURNALS[number % len(_JOURNALS)], *others]:
                if (file := victim.source / name).exists():
                    _HARMS[harm](file, chance)
                    trial.tally[f"{file.name} {harm}" if name.startswith(_JOURNAL) else file.name] += 1
            victim.mount()
            trial.audit()
    return trial.figures()
