"""Sync through SeaweedFS beside rclone, with 30 ms added to each request. Requests are counted by the server."""

import dataclasses
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

from tests import s3
from tests.sync.bucket import Bucket
from tests.sync.clocked import HOUR, clocked

from ..bench import Bench
from ..latency import far_away
from ..product import KEYWORDS_ONLY, Mount, Remefs
from ..report import Peer, Row
from ..system import BenchError, progress, run, timed, until

_LATENCY = 0.03
_ROUNDS = 3
_ARRIVALS = 5
_URL, _THEIRS = f"s3://{s3.BUCKET}/remefs", f":s3:{s3.BUCKET}/rclone"
_QUICK, _FULL = ("sync", "--quick"), ("sync",)


@dataclass(frozen=True)
class Cost:
    seconds: float
    requests: int


Meter = Callable[..., Cost]


def measure(bench: Bench) -> Iterator[Row]:
    program = bench.tools / "rclone/bin/rclone"
    if not (program.exists() and s3.WEED.exists()):
        raise BenchError("it needs SeaweedFS and rclone, which scripts/bench installs if micromamba is on PATH")
    (folder := bench.scratch / "s3").mkdir()
    progress("starting SeaweedFS")
    with closing(s3.Server(folder)) as server, far_away(server.port, _LATENCY) as endpoint:
        remefs = dataclasses.replace(bench.remefs, env=s3.environment(endpoint))
        rclone, cost = partial(_rclone, program, endpoint, bench.scratch), partial(_cost, server)
        yield from first_copies(bench, remefs, rclone, cost)
        if s3.Prefix(server, "remefs").keys()[-bench.note_count :] != s3.Prefix(server, "rclone").keys():
            raise BenchError("remefs and rclone left different plain files in the bucket")
        yield from later_rounds(bench, remefs, rclone, cost)
        yield arrival(bench, remefs)
        yield idle_hour(bench, server)


def first_copies(bench: Bench, remefs: Remefs, rclone: Callable[..., object], cost: Meter) -> Iterator[Row]:
    """With no mount and no state, so remefs also reads every note into its history."""
    here, there = bench.copy_of_notes(bench.scratch / "here"), bench.scratch / "there"
    progress("uploading")
    theirs = cost(rclone, "sync", bench.notes, _THEIRS)
    ours = cost(remefs.command, "sync", "--vault", here, "-o", f"{KEYWORDS_ONLY},remote={_URL}")
    yield from _rows("first upload, 30 ms of latency", ours, theirs, "rclone sync", time_target=Fraction(1))
    progress("downloading")
    theirs = cost(rclone, "sync", _THEIRS, bench.scratch / "rclone")
    ours = cost(remefs.command, "sync", "--vault", _URL, "-o", f"{KEYWORDS_ONLY},workdir={there}")
    for copy in (there, bench.scratch / "rclone"):
        run("diff", "-rq", bench.notes / "daily", copy / "daily")
    yield from _rows("first download, 30 ms of latency", ours, theirs, "rclone sync", time_target=Fraction(1, 3))


def later_rounds(bench: Bench, remefs: Remefs, rclone: Callable[..., object], cost: Meter) -> Iterator[Row]:
    """`remefs sync --quick` is what a poll does, and has the targets. `remefs sync` also lists every key."""
    progress("timing rounds")
    note = min(bench.notes.rglob("*.md")).relative_to(bench.notes)
    bisync = partial(rclone, "bisync", bench.scratch / "rclone", _THEIRS, "--workdir", bench.scratch / "bisync")
    bisync("--resync")
    quiet = _median([cost(bisync) for _ in range(_ROUNDS)])
    changed = _median([cost(_after_a_change, bench.scratch / "rclone" / note, bisync) for _ in range(_ROUNDS)])
    with _mount(bench, remefs, "here", poll=0) as here, _mount(bench, remefs, "there", poll=0) as there:
        for mount in (here, there, here):
            remefs.command("sync", "--vault", mount.point)
            mount.wait()
        for words in (_QUICK, _FULL):
            name, judged = f"`remefs {' '.join(words)}`", words is _QUICK
            send, fetch = (partial(remefs.command, *words, "--vault", mount.point) for mount in (here, there))
            ours = _median([cost(send) for _ in range(_ROUNDS)])
            yield from _rows(f"no change, {name}", ours, quiet, "rclone bisync", most_requests=3 if judged else None)
            sent, fetched = [], []
            for _ in range(_ROUNDS):
                sent.append(cost(_after_a_change, here.point / note, send))
                fetched.append(cost(fetch))
                if (here.point / note).read_bytes() != (there.point / note).read_bytes():
                    raise BenchError(f"a change had not arrived after {name} on both machines")
                here.wait()
            targets = (Fraction(1, 5), 10) if judged else ()
            yield from _rows(f"one changed note sent, {name}", _median(sent), changed, "rclone bisync", *targets)
            if judged:
                yield from _rows(f"one changed note fetched, {name}", _median(fetched))


def arrival(bench: Bench, remefs: Remefs) -> Row:
    progress("timing arrivals")
    with _mount(bench, remefs, "here", poll=1) as here, _mount(bench, remefs, "there", poll=1) as there:

        def write_then_find(word: str) -> None:
            (here.point / f"daily/{word}.md").write_text(f"The password is {word}.\n")
            until(lambda: f"daily/{word}.md" in there.search(word), "a note to arrive", patience=60)

        here.wait()
        there.wait()
        times = []
        for n in range(_ARRIVALS):
            time.sleep(1 + n / _ARRIVALS)  # Each write meets the other machine's poll at another moment.
            times.append(timed(write_then_find, f"quokka{n}"))
    return Row(f"written here, found there, `poll=1`, slowest of {_ARRIVALS}", max(times), target=Fraction(2))


def idle_hour(bench: Bench, server: s3.Server) -> Row:
    """The hour that follows a use, with default settings. Only the clock is simulated."""
    progress("counting an idle hour")
    env = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with (
        patch.dict(os.environ, env | s3.environment(server.endpoint), clear=True),
        clocked(bench.scratch / "there", Bucket(), remote=_URL) as mount,
    ):
        mount.run(HOUR)
        mount.loop.note_use()
        requests = _cost(server, mount.run, HOUR).requests
        if mount.loop.error:
            raise BenchError(f"the idle replica could not sync: {mount.loop.error}")
    return Row("requests in an idle hour", requests, target=Fraction(60), unit="count")


def _mount(bench: Bench, remefs: Remefs, name: str, poll: int) -> AbstractContextManager[Mount]:
    options = f"{KEYWORDS_ONLY},poll={poll},scan=86400,workdir={bench.scratch / name}"
    return remefs.mount(_URL, bench.scratch / f"{name}-mnt", options)


def _rclone(program: Path, endpoint: str, home: Path, *words: str | Path) -> None:
    settings = {"PROVIDER": "SeaweedFS", "ENDPOINT": endpoint, "NO_CHECK_BUCKET": "true"}
    settings |= {"ACCESS_KEY_ID": s3.KEY, "SECRET_ACCESS_KEY": s3.SECRET}
    env = {f"RCLONE_S3_{name}": value for name, value in settings.items()} | s3.environment(endpoint)
    run(program, *words, "--checksum", "--fast-list", "--config", os.devnull, env=env | {"HOME": str(home)})


def _after_a_change(note: Path, sync: Callable[[], object]) -> None:
    with note.open("a") as file:
        file.write(f"Looked at again at {time.time()}.\n")
    sync()


def _cost(server: s3.Server, action: Callable[..., object], *arguments: object) -> Cost:
    os.sync()
    before = server.requests()
    return Cost(timed(action, *arguments), server.requests() - before)


def _median(costs: list[Cost]) -> Cost:
    """The median time, and the most requests."""
    return Cost(median(cost.seconds for cost in costs), max(cost.requests for cost in costs))


def _rows(
    name: str,
    ours: Cost,
    theirs: Cost | None = None,
    peer: str = "",
    time_target: Fraction | None = None,
    most_requests: int | None = None,
) -> Iterator[Row]:
    yield Row(name, ours.seconds, theirs and Peer(peer, theirs.seconds), time_target)
    if most_requests:
        yield Row(f"{name}: requests", ours.requests, target=Fraction(most_requests), unit="count")
    else:
        yield Row(f"{name}: requests", ours.requests, theirs and Peer(peer, theirs.requests), unit="count")
