"""Try to break remefs through real mounts. Each trial prints its figures, or the promise that was broken."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import agents, crashes, damage, full_disk
from .replica import Fault, say
from .trial import Plan

_OUTER = "TRIAL_OUTER_MOUNTS"


def main() -> None:
    parser = argparse.ArgumentParser("scripts/trials", description=__doc__)
    trials = parser.add_subparsers(required=True)

    many = trials.add_parser("agents", help=agents.__doc__)
    many.add_argument("--agents", type=int, default=agents.Plan.agents)
    many.add_argument("--seconds", type=float, default=agents.Plan.seconds)
    many.add_argument("--queries", type=int, default=agents.Plan.queries, help="go on until so many are done")
    many.add_argument("--at-most", type=float, default=agents.Plan.at_most, metavar="SECONDS")
    many.set_defaults(run=lambda at, a: agents.run(at, agents.Plan(a.agents, a.seconds, a.queries, a.at_most)))

    for name, trial in (("crashes", crashes), ("full-disk", full_disk), ("damage", damage)):
        command = trials.add_parser(name, help=trial.__doc__)
        command.add_argument("--rounds", type=int, default=Plan.rounds)
        command.add_argument("--seed", type=int, default=0, help="of the work and the faults; timing is the machine's")
        command.add_argument("--at-most", type=float, default=Plan.at_most, metavar="SECONDS")
        command.set_defaults(run=lambda at, a: a.trial.run(at, Plan(a.rounds, a.seed, a.at_most)), trial=trial)

    arguments = parser.parse_args()
    if getattr(arguments, "trial", None) is full_disk:
        _isolate()
    folder = Path(tempfile.mkdtemp(prefix="remefs-trial-"))
    try:
        print(json.dumps(arguments.run(folder, arguments), indent=2))
    except Fault as fault:
        say(f"{fault}\nThe vaults are kept in {folder}")
        sys.exit(1)
    shutil.rmtree(folder)


def _isolate() -> None:
    """Start again in a namespace, where any user may mount a small disk and nobody else sees it."""
    mounts = os.readlink("/proc/self/ns/mnt")
    if os.environ.get(_OUTER, mounts) == mounts:
        unshare = ["unshare", "--mount", "--propagation=private", *["--map-root-user"] * bool(os.geteuid())]
        os.execvpe("unshare", [*unshare, *sys.orig_argv], os.environ | {_OUTER: mounts})
    # The namespace's copies of other mounts would keep their daemons alive.
    subprocess.run(["umount", "--all", "--lazy", "--types", "fuse.remefs"], capture_output=True)


main()
