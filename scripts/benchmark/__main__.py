"""Measure remefs beside its peers on generated notes, and print a Markdown table."""

import argparse
import signal
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from . import corpus, report
from .bench import Bench
from .groups import (
    appends,
    dream,
    erase,
    history,
    hook,
    million,
    mount,
    reme,
    scale,
    screenshots,
    spaces,
    sync,
    sync_traffic,
    vectors,
    year,
)
from .product import Remefs
from .report import Row
from .system import BenchError, progress

CHECKOUT = Path(__file__).resolve().parents[2]
PROGRAM = CHECKOUT / ".venv/bin/remefs"

GROUPS: dict[str, Callable[[Bench], Iterable[Row]]] = {
    "mount": mount.measure,
    "reme": reme.measure,
    "sync": sync.measure,
    "sync-traffic": sync_traffic.measure,
    "dream": dream.measure,
    "erase": erase.measure,
    "history": history.measure,
    "appends": appends.measure,
    "hook": hook.measure,
    "screenshots": screenshots.measure,
    "vectors": vectors.measure,
    "scale": scale.measure,
    "million": million.measure,
    "spaces": spaces.measure,
    "year": year.measure,
}
_ON_REQUEST = ("screenshots", "vectors", "scale", "million", "spaces", "year")
DEFAULT_GROUPS = [name for name in GROUPS if name not in _ON_REQUEST]


def group_names(text: str) -> list[str]:
    names = list(GROUPS) if text == "all" else text.split(",")
    if unknown := [name for name in names if name not in GROUPS]:
        raise argparse.ArgumentTypeError(f"no group is called {unknown[0]!r}; choose from {', '.join(GROUPS)}")
    return names


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    top.add_argument("--notes", type=positive, default=10_000, metavar="N", help="notes of 2 KB (default: 10000)")
    top.add_argument("--seed", type=int, default=1, help="picks the notes and the questions (default: 1)")
    top.add_argument(
        "--only",
        type=group_names,
        default=DEFAULT_GROUPS,
        metavar="GROUP,...",
        help=f"all, or any of {', '.join(GROUPS)} (default: {','.join(DEFAULT_GROUPS)})",
    )
    top.add_argument("--vectors", action="store_true", help="add the vectors group, which embeds every passage first")
    top.add_argument("--work", type=Path, metavar="DIR", help="keep the notes, their vectors and the year here")
    return top


def measure_speed(args: argparse.Namespace, remefs: Remefs) -> bool:
    """Run the chosen groups, and say whether all ran. One that fails does not cost the others their rows."""
    rows: list[Row] = []
    complete = True
    with ExitStack() as stack:
        work = (args.work or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="remefs-bench-")))).resolve()
        kept = work / corpus.identity(args.notes, args.seed)
        kept.mkdir(parents=True, exist_ok=True)
        notes = corpus.ensure_notes(kept / "notes", args.notes, args.seed)
        questions = corpus.questions(min(200, max(20, args.notes)), args.seed)
        for name in dict.fromkeys([*args.only, *(["vectors"] if args.vectors else [])]):
            with tempfile.TemporaryDirectory(prefix=f"{name}-", dir=work) as scratch:
                bench = Bench(remefs, notes, args.notes, args.seed, questions, Path(scratch), kept, CHECKOUT / ".tools")
                try:
                    for row in GROUPS[name](bench):
                        rows.append(row)
                except (BenchError, OSError) as error:
                    progress(f"the {name} group failed: {error}")
                    complete = False
    print(f"{args.notes:,} notes of about 2 KB, seed {args.seed}. Times are wall-clock; the targets are for 10,000.\n")
    print(report.speed_table(rows))
    print(f"\n{report.hardware()}")
    return complete


def main() -> int:
    args = parser().parse_args()
    # Unwind on SIGTERM as on Ctrl-C, so that no mount or server is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    remefs = Remefs(PROGRAM)
    try:
        return 0 if measure_speed(args, remefs) else 1
    except (BenchError, OSError) as error:
        progress(str(error))
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
