"""Fill the vault's disk under work, perhaps restart on it, and free it again."""

import errno
import os
import subprocess
import time
from pathlib import Path

from .replica import require
from .trial import Plan, Trial

_MIB = 1 << 20


def run(folder: Path, plan: Plan) -> dict[str, object]:
    (disk := folder / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={32 + plan.rounds}m", "none", disk], check=True)
    trial = Trial(folder, disk, plan)
    trial.tolerated = ("in a temporary folder until remount", "`remefs capture` tries again")
    try:
        with trial.running():
            for number in trial.rounds():
                _round(
                    trial, disk / "filler", ("killed while full", "stayed mounted", "unmounted while full")[number % 3]
                )
            trial.victim.run("capture")  # By itself it would try again only after half a minute or more.
    except BaseException:
        subprocess.run(["cp", "-a", disk / "victim", folder])  # The disk ends with this process.
        raise
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
    return trial.figures()


def _round(trial: Trial, filler: Path, kind: str) -> None:
    victim, chance = trial.victim, trial.chance
    with trial.load.running():
        time.sleep(chance.uniform(0, 0.4))
        _fill(filler, spare=chance.choice([0, 0, 4, 16, 64, 256]) * 1024)
        time.sleep(chance.uniform(0.3, 1.2))
        if kind == "killed while full":
            victim.kill()
    if kind != "stayed mounted":
        if victim.pid:
            victim.umount()
        _fill(filler, spare=0)
        victim.mount()
    trial.load.hook(check=False)
    if mine := [mark for mark in trial.load.appended if mark not in trial.load.from_peer]:
        path, _ = trial.load.appended[mine[-1]]
        require(victim.finds(mine[-1], path) or victim.says_it_is_behind(), f"on a full disk, search missed {mine[-1]}")
    filler.unlink()
    trial.tally[kind] += 1
    trial.audit()


def _fill(filler: Path, spare: int) -> None:
    with filler.open("ab", buffering=0) as file:
        try:
            while file.write(bytes(_MIB)):
                pass
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        file.truncate(max(0, os.fstat(file.fileno()).st_size - spare))
