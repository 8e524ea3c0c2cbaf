import argparse
from pathlib import Path

from learning.speed import time_searches
from learning.user import simulate

parser = argparse.ArgumentParser(prog="scripts/learn")
parser.add_argument("--embeddings", default="on")
parser.add_argument("--seeds", type=int, default=5)
parts = parser.add_subparsers(dest="part", required=True)
parts.add_parser("user", help="a simulated user gives feedback, true and at random")
parts.add_parser("speed", help="time searches with and without the log and a policy").add_argument("set", type=Path)
arguments = parser.parse_args()
if arguments.part == "user":
    simulate(arguments.embeddings, arguments.seeds)
else:
    time_searches(arguments.set, arguments.embeddings)
