import argparse
from pathlib import Path

from learning.sets import compare

parser = argparse.ArgumentParser(prog="scripts/learn")
parser.add_argument("--embeddings", default="on")
parser.add_argument("--seeds", type=int, default=5)
parts = parser.add_subparsers(dest="part", required=True)
parts.add_parser("sets", help="train on some sets and score on the others").add_argument("sets", nargs="+", type=Path)
arguments = parser.parse_args()
compare(arguments.sets, arguments.embeddings, arguments.seeds)
