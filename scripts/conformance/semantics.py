"""Run file system suites that you have built on remefs and on bindfs, and list where remefs does worse."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from .mounts import bindfs_mount, remefs_mount

Results = dict[str, str | None]
"""Each check, and why it failed if it did."""
_TAP = re.compile(r"^(not )?ok (\d+)(.*)", re.MULTILINE)


def _run(folder: Path, *words: str | Path) -> subprocess.CompletedProcess[str]:
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
    return subprocess.run(words, cwd=folder, text=True, errors="replace", timeout=3600, **output)


def _failure(done: subprocess.CompletedProcess[str]) -> str | None:
    return f"status {done.returncode}: {done.stdout[-500:]}" if done.returncode else None


def pjdfstest(checkout: Path, folder: Path) -> Results:
    def one(script: Path) -> Results:
        name, place = script.relative_to(checkout / "tests"), Path(tempfile.mkdtemp(dir=folder))
        place.chmod(0o755)
        output = _run(place, "sh", script).stdout
        checks = {f"{name} {n}": why if bad and "# TODO" not in why else None for bad, n, why in _TAP.findall(output)}
        return checks or {str(name): f"it reported nothing: {output[-500:]}"}

    with ThreadPoolExecutor(3) as pool:  # They sleep for much of the time.
        files = pool.map(one, sorted(checkout.glob("tests/*/*.t")))
        return {name: why for checks in files for name, why in checks.items()}


def fsx(program: Path, operations: int, folder: Path) -> Results:
    """On a note, which is indexed and kept as it changes, and on a file that is not."""
    with tempfile.TemporaryDirectory() as logs:
        return {
            name: _failure(_run(folder, program, "-q", f"-N{operations}", f"-S{seed}", f"-P{logs}", name))
            for seed, name in enumerate(("note.md", "data.bin"), 1)
        }


def fsstress(program: Path, operations: int, folder: Path) -> Results:
    # Its `sync` would flush every disk of the machine.
    words = ("-d", folder, "-p4", f"-n{operations // 4}", "-s1", "-fsync=0")
    return {"runs": _failure(_run(folder, program, *words)), "cleans up": _failure(_run(folder, "sh", "-c", "rm -r *"))}


def compare(name: str, suite: Callable[[Path], Results], ours: Path, theirs: Path) -> bool:
    """Whether remefs passes all that bindfs does."""
    for point in (ours, theirs):
        (point / name).mkdir()
        (point / name).chmod(0o755)
    mine, peer = suite(ours / name), suite(theirs / name)
    passed = [f"{sum(why is None for why in each.values())} of {len(each)}" for each in (mine, peer)]
    print(f"{name}: remefs passes {passed[0]}, bindfs {passed[1]}")
    for check in mine | peer:
        failures = {"remefs": mine.get(check, "not run"), "bindfs": peer.get(check, "not run")}
        if failed := [who for who, why in failures.items() if why is not None]:
            print(f"  {' and '.join(failed)}: {check} {failures[failed[0]]}", flush=True)
    return all(mine.get(check, "not run") is None for check, why in peer.items() if why is None)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/semantics", description=__doc__)
    parser.add_argument("--pjdfstest", type=Path, metavar="FOLDER", help="a built checkout of pjd/pjdfstest")
    parser.add_argument("--fsx", type=Path, metavar="PROGRAM", help="ltp/fsx of xfstests")
    parser.add_argument("--fsstress", type=Path, metavar="PROGRAM", help="ltp/fsstress of xfstests")
    parser.add_argument("-n", type=int, default=10_000, metavar="OPERATIONS", help="of each run of fsx and fsstress")
    given = parser.parse_args()
    programs = [given.pjdfstest and given.pjdfstest / "pjdfstest", given.fsx, given.fsstress]
    if not any(programs):
        parser.error("name a suite")
    for program in filter(None, programs):
        if not program.is_file() or not os.access(program, os.X_OK):
            parser.error(f"{program} is not a program; build it first")
    if os.geteuid():
        parser.error("the suites act as several users, so run this as root")
    suites = {
        "fsx": given.fsx and partial(fsx, given.fsx.resolve(), given.n),
        "fsstress": given.fsstress and partial(fsstress, given.fsstress.resolve(), given.n),
        "pjdfstest": given.pjdfstest and partial(pjdfstest, given.pjdfstest.resolve()),
    }
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        top.chmod(0o755)
        with (
            remefs_mount(top / "a", top / "remefs", "allow_other") as ours,
            bindfs_mount(top / "b", top / "bindfs") as b,
        ):
            verdicts = [compare(name, suite, ours, b) for name, suite in suites.items() if suite]
        log = top / "a/.remefs/local/log"
        if log.exists() and "Traceback" in (text := log.read_text()):
            print(f"remefs logged an error:\n{text[-5000:]}")
            return 1
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
