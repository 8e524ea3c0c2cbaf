"""Try to break remefs through real mounts. Each trial prints its figures, or the promise that was broken."""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from . import agents
from .replica import Fault, say


def main() -> None:
    parser = argparse.ArgumentParser("scripts/trials", description=__doc__)
    trials = parser.add_subparsers(required=True)

    many = trials.add_parser("agents", help=agents.__doc__)
    many.add_argument("--agents", type=int, default=agents.Plan.agents)
    many.add_argument("--seconds", type=float, default=agents.Plan.seconds)
    many.add_argument("--queries", type=int, default=agents.Plan.queries, help="go on until so many are done")
    many.add_argument("--at-most", type=float, default=agents.Plan.at_most, metavar="SECONDS")
    many.set_defaults(run=lambda at, a: agents.run(at, agents.Plan(a.agents, a.seconds, a.queries, a.at_most)))

    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="remefs-trial-"))
    try:
        print(json.dumps(arguments.run(folder, arguments), indent=2))
    except Fault as fault:
        say(f"{fault}\nThe vaults are kept in {folder}")
        sys.exit(1)
    shutil.rmtree(folder)


main()
