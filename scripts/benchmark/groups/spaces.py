"""A shop of many buyers, each with a space, beside a shop of a hundred. Each has a process, and they take turns."""

import multiprocessing
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from fractions import Fraction
from multiprocessing.managers import BaseManager
from pathlib import Path
from statistics import median

from remefs import Memory
from remefs.app.memory import Rooted
from remefs.app.space_changes import CAPTURED, DREAMT, FOLDED, SpaceChanges
from remefs.app.wiring import App
from remefs.layout import MARKER
from remefs.vault.home import Home
from remefs.vault.space_folders import marker_text

from .. import corpus
from ..bench import Bench
from ..product import Remefs
from ..report import Peer, Row
from ..system import BenchError, Process, progress, timed

_FEW, _MESSAGES, _ORIGINALS = 100, 20, 20
_ASKED, _CHANGED, _NIGHTS = 40, 10, 3
_OPTIONS = {"embeddings": "off", "capture": "manual", "dream": "off"}
_BUYERS = "spaces/shop/spaces"
_TOWNS = ("Porto", "Lyon", "Graz", "Leeds")


def measure(bench: Bench) -> Iterator[Row]:
    """There are as many buyers as `--notes` says."""
    said = corpus.questions(1000, bench.seed)
    _write_originals(originals := bench.scratch / "originals", said)
    with ExitStack() as stack:
        shops = []
        for name, count in (("few", _FEW), ("many", bench.note_count)):
            progress(f"writing and indexing {count:,} spaces")
            manager = stack.enter_context(_Manager(ctx=multiprocessing.get_context("spawn")))
            shops.append(shop := manager.Shop(bench.remefs, bench.scratch / name, count, said))  # type: ignore[attr-defined]
            stack.callback(shop.close)
            shop.fill(originals)
        yield from compare(*shops)


def compare(few: "Shop", many: "Shop") -> Iterator[Row]:
    def row(name: str, step: Callable[[Shop, int], float], rounds: int, target: Fraction | None = None) -> Row:
        progress(name)
        theirs, ours = map(median, zip(*((step(few, n), step(many, n)) for n in range(rounds)), strict=True))
        return Row(name, ours, Peer(f"at {_FEW} spaces,", theirs), target)

    yield row("start to first answer in a space", lambda shop, _: shop.start(), 1)
    yield row("start until every file is compared, CPU time", lambda shop, _: shop.settle(), 1)
    yield row("first search in a space", lambda shop, n: shop.search(n, warm=False), _ASKED, Fraction(2))
    yield row("next search there", lambda shop, n: shop.search(n, warm=True), _ASKED, Fraction(2))
    yield row("the owner's search of all spaces", lambda shop, n: shop.search_all(n), _ASKED)
    yield row("`remefs status`", lambda shop, _: shop.status(), 5)
    yield row("a night with no change, CPU time", lambda shop, n: shop.night(n, 0), _NIGHTS)
    busy = f"a night with {_CHANGED} changed spaces, CPU time"
    yield row(busy, lambda shop, n: shop.night(n, _CHANGED), _NIGHTS, Fraction(2))
    yield Row("peak memory with spaces", many.peak_mib(), target=Fraction(1024), unit="MiB")


def _write_originals(vault: Path, said: list[str]) -> None:
    """A few buyers, captured and dreamt. Every other is a copy of one of them."""
    progress(f"dreaming {_ORIGINALS} spaces")
    with Memory.open(vault, **_OPTIONS) as owner:
        owner.space("shop").write_memory("Returns are free for thirty days.", path="resource/policy.md")
        for n in range(_ORIGINALS):
            lines = [*said[n * _MESSAGES :][: _MESSAGES - 2], f"I live in {_TOWNS[n % 4]}.", "I prefer blue shirts."]
            owner.space("shop").space(f"b{n}").write_memory([{"role": "user", "content": line} for line in lines])
        owner.compact_memory()


class Shop:
    """Each step returns the seconds that it took."""

    def __init__(self, remefs: Remefs, vault: Path, count: int, said: list[str]) -> None:
        self._remefs, self._vault, self._count, self._said = remefs, vault, count, said
        self._stack = ExitStack()

    def fill(self, originals: Path) -> None:
        """History is marked as captured and dreamt, as the originals were."""
        shutil.copytree(originals / "spaces", self._vault / "spaces")
        for n in range(_ORIGINALS, self._count):
            shutil.copytree(originals / f"{_BUYERS}/b{n % _ORIGINALS}", folder := self._vault / f"{_BUYERS}/b{n}")
            (folder / MARKER).write_text(marker_text(f"b{n}"))
        (home := Home(self._vault)).acquire()
        with closing(App(home, _OPTIONS, brief=True)) as app:
            app.archive.catch_up()
            app.engine.wait_idle(None)
            changes = SpaceChanges(Rooted(app.vault, app.archive, app.engine))
            for name in (CAPTURED, FOLDED, DREAMT):
                changes.save_place(name, changes.latest())

    def start(self) -> float:
        began, self._started = time.perf_counter(), time.process_time()
        self._owner = self._stack.enter_context(Memory.open(self._vault, **_OPTIONS))
        self._buyer(0).query_memory(self._said[0])
        return time.perf_counter() - began

    def settle(self) -> float:
        self._remefs.command("wait", "--vault", self._vault)
        return time.process_time() - self._started

    def search(self, n: int, *, warm: bool) -> float:
        buyer = self._buyer(n := 1 + n * self._count // _ASKED)
        first, second = self._said[n % _ORIGINALS * _MESSAGES :][:2]
        if warm:
            _search(buyer, first)
        return timed(_search, buyer, second)

    def search_all(self, n: int) -> float:
        return timed(_search, self._owner, self._said[n])

    def status(self) -> float:
        return timed(self._remefs.command, "status", "--vault", self._vault)

    def night(self, n: int, changed: int) -> float:
        for k in range(changed):
            buyer = self._buyer((n + k * _NIGHTS) * self._count // (changed * _NIGHTS))
            buyer.write_memory([{"role": "user", "content": "I am allergic to wool."}])
        began = self.settle()
        report = str(self._owner.compact_memory())
        if changed and f"Dreamt {changed} spaces" not in report:
            raise BenchError(f"the night was to dream {changed} spaces, and said: {report}")
        return self.settle() - began

    def peak_mib(self) -> float:
        return Process(os.getpid()).peak_mib()

    def close(self) -> None:
        self._stack.close()

    def _buyer(self, n: int) -> Memory:
        return self._owner.space("shop").space(f"b{n}")


class _Manager(BaseManager):
    """Runs a shop in a process of its own."""


_Manager.register("Shop", Shop)


def _search(memory: Memory, question: str) -> None:
    if not (reply := memory.query_memory(question)).hits or "incomplete" in " ".join(reply.notices):
        raise BenchError(f"the reply to {question!r} is empty or incomplete")
