"""Replicas that work and sync while everything fails around them. A seed decides all that happens.

Every line written is unique, so it can be looked for at the end. `scripts/simulate` runs this module.
"""

import argparse
import contextlib
import os
import random
import shutil
import sys
import tempfile
import traceback
import zlib
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from remefs_backends.store import Changed, StoreError

from remefs.errors import RemefsError
from remefs.journal.checkout import Edit
from remefs.journal.recorder import Recorder
from remefs.journal.versions import DELETED
from remefs.sync.deletes import gone_from_bucket, held_deletes
from remefs.sync.format import INDEX, decode_head, decode_segment, read_head_key, segment_key
from remefs.vault.installer import Installer
from tests.sync.bucket import CONDITIONS, Bucket
from tests.sync.machine import AGENT, DAY, Crash, Machine, settle

LOG = "log.md"
"""It is only ever appended to."""
PATHS = ("a.md", "b.md", "box/c.md", "box", "box/c.md/d.md", "data.yaml")
_NAMES = "ABCDE"
_STEPS = (10, 15, 20, 25, 30, 60)
_IN_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


def lines_of(*contents):
    return [line for data in contents for line in data.decode().splitlines()]


class Simulation:
    def __init__(self, seed, root, say=lambda *_: None):
        self.random = rng = random.Random(seed)
        self.say = say
        self.root = root
        self.now = 1.7e9
        self.bucket = Bucket(rng.choice(CONDITIONS), hashed_etags=rng.random() < 0.7, keeps_tags=rng.random() < 0.85)
        self.days = rng.choice((0, 0, 0, 30))
        self.faults = rng.choice((0, 0.02, 0.05, 0.12))
        self.overlap = rng.choice((0, 0.04, 0.1))
        self.paths = rng.sample(PATHS, rng.randint(1, len(PATHS)))
        self.actions = {
            self.sync: 9,
            self.append_to_log: rng.choice((1, 3, 9)),
            self.append: 2,
            self.edit: rng.choice((1, 4)),
            self.remove: rng.choice((0, 1, 2)),
            self.rename: rng.choice((0, 1, 2)),
            self.another_tool: rng.choice((0, 0, 2)),
            self.crash: self.faults * 5,
            self.cut_off: self.faults * 5,
            self.copy: rng.choice((0, 0, 0.5)),
            self.lose_journal: rng.choice((0, 0, 0, 0, 1)),
            self.erase_text: (erase_coordinator := rng.choice((0, 0.5, 1, 2))),
            self.erase_path: erase_coordinator / 2,
            self.say_it_again: erase_coordinator,
            self.join: rng.choice((0, 0.5)),
            self.let_weeks_pass: 1.5 * bool(self.days),
        }
        self.machines = []
        self.busy = []
        self.offline = set()
        self.late = []
        self.looked = {}
        self.written, self.logged = set(), []
        self.removed = set()
        """Lines that someone saw and took out."""
        self.overrun = {}
        """For each plain file, the lines that a request without a condition wrote over, unseen."""
        self.from_tools = set()
        self.erased, self.copied_out = set(), set()
        """Lines that an erase was shown; and those of them that it was not asked to take from some other place."""
        self.happened = Counter()

    def run(self):
        """Raises `AssertionError` if the replicas do not agree in the end, or a line is lost."""
        self.say(f"store {self.bucket.conditions}, tags {self.bucket.keeps_tags}, history_days {self.days}")
        with contextlib.ExitStack() as stack:
            for patcher in self._patches():
                stack.enter_context(patcher)
            stack.callback(lambda: [machine.kill() for machine in self.machines])
            for _ in range(self.random.choice((3, 3, 3, 3, 4, 5))):
                self._add_machine()
            for _ in range(self.random.choice(_STEPS)):
                self._step()
            self._check(self._calm_down())

    # What people and programs do.

    def sync(self, machine):
        full, thorough = self.random.random() < 0.3, self.random.random() < 0.8
        self.say(machine.root.name, "syncs", "in full" * full)
        with self._running(machine), contextlib.suppress(StoreError):
            machine.sync(full=full, thorough=thorough)

    def append_to_log(self, machine):
        lines = self._new_lines(machine.root.name)
        self.logged.append(lines)
        self._write(machine.append, machine, LOG, lines)

    def append(self, machine):
        if self._make_room(machine, path := self.random.choice(self.paths)):
            self._write(machine.append, machine, path, self._new_lines(machine.root.name))

    def edit(self, machine):
        if path := self._some_file(machine):
            self._write(machine.write, machine, path, self._edited(machine.read(path).splitlines(), machine.root.name))

    def remove(self, machine):
        if path := self._some_file(machine):
            self._remove(machine, path)

    def rename(self, machine):
        old, new = self._some_file(machine), self.random.choice(PATHS)
        if not old or f"{old}/".startswith(f"{new}/") or new.startswith(f"{old}/") or not self._make_room(machine, new):
            return
        self.say(machine.root.name, "renames", old, "to", new)
        if (machine.root / new).exists():
            self.removed.update(machine.read(new).splitlines())
        elif machine not in self.busy and self.random.random() < 0.4:
            with self._running(machine), contextlib.suppress(RemefsError):
                content = machine.archive.checkout.current(old)
                edits = [Edit(old, DELETED, content.digest), Edit(new, content, None, moved_from=old)]
                machine.archive.checkout.commit(edits, AGENT)
            return
        machine.rename(old, new)

    def another_tool(self, _):
        key = self.random.choice(self.paths)
        lines = lines_of(self.bucket.read(key))
        self.removed |= self.overrun.get(key, set())
        if self.random.random() < 0.2:
            self.say("a tool deletes", key)
            self.removed.update(lines)
            self.bucket.delete(key)
        else:
            known = set(self.written)
            lines = self._edited(lines, "tool")
            self.from_tools |= self.written - known
            self.say("a tool puts", key, lines)
            self.bucket.put(key, "".join(f"{line}\n" for line in lines).encode())

    def crash(self, machine):
        if machine not in self.busy:
            with self._running(machine):
                raise Crash

    def copy(self, machine):
        if not self.busy and len(self.machines) < len(_NAMES):
            self.say(machine.root.name, "is copied")
            self.happened["copied"] += 1
            machine.archive.recorder.flush()
            self._add_machine(copy_of=machine)

    def lose_journal(self, machine):
        if not self.busy:
            self.say(machine.root.name, "loses its journal")
            self.happened["lost journal"] += 1
            machine.lose_journal()

    def erase_text(self, machine):
        if self._may_erase(machine) and (seen := sorted(set(lines_of(*self._history(machine))))):
            phrase = self.random.choice(seen).split()[0]
            self._erase(machine, {line for line in seen if phrase in line}, text=phrase)

    def erase_path(self, machine):
        if not self._may_erase(machine) or not (seen := set(lines_of(*self._history(machine)))):
            return
        path = self.random.choice(self.paths)
        erasure, going, staying = machine.archive.eraser.aim(path, None), set(), set()
        for version in machine.journal.select("digest IS NOT NULL"):
            goes = erasure.takes(version.path) or erasure.has("version", version.id)
            if machine.journal.contents.has(version.digest):
                (going if goes else staying).update(lines_of(machine.journal.contents.read(version.digest)))
            elif goes:  # Its lines go too, and which they were is known only to other replicas.
                self.copied_out |= self.written - seen
        if erasure.marks and going:
            self.copied_out |= going & staying
            self._erase(machine, going, path=path)

    def say_it_again(self, machine):
        """The words of an erased line, in a new one. The machine may not have heard of the erase yet."""
        if self.erased and machine not in self.busy:
            machine.archive.recorder.flush()
            self.logged.append(lines := [f"{self.random.choice(sorted(self.erased)).split()[0]} {len(self.written)}"])
            self.written.update(lines)
            self._write(machine.append, machine, LOG, lines)

    def join(self, _):
        """A folder that has files of its own, perhaps at an erased path and with erased words."""
        if not self.busy and len(self.machines) < len(_NAMES):
            file = self.root / (name := _NAMES[len(self.machines)]) / self.random.choice(self.paths)
            lines = [*self._new_lines(name), *(f"{line} {name}" for line in sorted(self.erased)[:1])]
            self.say(name, "joins with", file.name, lines)
            self.written.update(lines)
            self.happened["joined"] += 1
            file.parent.mkdir(parents=True)
            file.write_text("".join(f"{line}\n" for line in lines))
            os.utime(file, (self.now - 500 * DAY,) * 2)
            self._add_machine()

    def _may_erase(self, machine):
        return not self.busy and not machine.journal.is_incomplete

    def _history(self, machine):
        machine.archive.eraser.finish()
        machine.archive.recorder.flush()
        return machine.history()

    def _erase(self, machine, lines, **what):
        self.say(machine.root.name, "erases", what, sorted(lines))
        self.erased |= lines
        self.happened["erased"] += 1
        with self._running(machine):
            machine.erase(**what)

    def cut_off(self, machine):
        self.offline ^= {machine}

    def let_weeks_pass(self, machine):
        self.now += 20 * DAY
        if machine not in self.busy:
            self.happened["collected"] += (dropped := machine.archive.collect())
            self.say(machine.root.name, "collects", dropped)

    def _step(self):
        if self.late and self.random.random() < 0.25:
            self._land_late()
        machine = self.random.choice(self.machines)
        [action] = self.random.choices(list(self.actions), list(self.actions.values()))
        if action != self.sync or machine not in self.busy:
            action(machine)

    def _new_lines(self, writer):
        lines = [f"{writer}{len(self.written) + n:03}" for n in range(self.random.choice((1, 1, 2)))]
        self.written.update(lines)
        return lines

    def _edited(self, lines, writer):
        start = self.random.randint(0, len(lines))
        end = start + self.random.choice((0, 1, 1, 2))
        self.removed.update(lines[start:end])
        return lines[:start] + (self._new_lines(writer) if self.random.random() < 0.8 else []) + lines[end:]

    def _write(self, how, machine, path, lines):
        self.say(machine.root.name, f"{how.__name__}s", path, lines)
        how(path, "".join(f"{line}\n" for line in lines))

    def _remove(self, machine, path):
        self.say(machine.root.name, "removes", path)
        self.removed.update(machine.read(path).splitlines())
        machine.remove(path)

    def _some_file(self, machine):
        paths = [path for path in machine.paths() if not path.startswith("log.")]
        return self.random.choice(paths) if paths else None

    def _make_room(self, machine, path):
        """Now and then, remove the files that keep `path` from being one. Returns whether it can be."""
        blockers = [other for other in machine.paths() if other.startswith(f"{path}/") or path.startswith(f"{other}/")]
        if blockers and self.random.random() < 0.6:
            return False
        for blocker in blockers:
            self._remove(machine, blocker)
        for folder, _, _ in os.walk(machine.root / path, topdown=False):
            os.rmdir(folder)
        return True

    # What goes wrong.

    @contextlib.contextmanager
    def _running(self, machine):
        self.busy.append(machine)
        try:
            yield
        except Crash:
            self.say(machine.root.name, "crashes")
            self._restart(machine)
        finally:
            self.busy.pop()

    def _restart(self, machine):
        self.busy[-1] = None  # Starting is left in peace.
        machine.kill()
        if (file := machine.root / self.random.choice(PATHS)).is_file():
            lines = self._new_lines(machine.root.name)
            self.say(machine.root.name, "appends in the source folder to", file.name, lines)
            with file.open("a") as out:
                out.writelines(f"{line}\n" for line in lines)
            os.utime(file, (now := machine.clock(), now))
        machine.start()

    def _carry(self, machine, request):
        if isinstance(sys.exception(), Crash):  # A `finally` that a dead process would not have reached.
            raise Crash
        self._meanwhile()
        if machine in self.offline:
            raise StoreError("unreachable")
        fault = None
        if self.random.random() < self.faults:
            fault = self.random.choice(("503", "lost reply", "late", "retried", "crash", "crash after", "crash, late"))
            self.happened[fault] += 1
        self.say(f"    {machine.root.name} {request.verb} {request.key} {fault or ''}")
        expected = self.looked.get((machine, request.key)) if request.expect is None else request.expect
        if fault in ("late", "crash, late"):
            self.late += [(request, expected)] * request.writes
        elif fault in ("lost reply", "retried", "crash after"):
            with contextlib.suppress(Changed, StoreError):
                self._land(request, expected)
        if fault not in (None, "retried"):
            raise Crash if "crash" in fault else StoreError(fault)
        if request.verb == "head":
            self.looked[machine, request.key] = self.bucket.etag(request.key)
        return self._land(request, expected)

    def _land(self, request, expected):
        there = self.bucket.objects.get(request.key)
        reply = request.land()
        if request.writes and request.key in PATHS and there and there.etag != expected:
            assert request.expect is None and expected is not None, f"{request.key} was overwritten without a look"
            self.overrun.setdefault(request.key, set()).update(lines_of(there.data))
        return reply

    def _land_late(self):
        request, expected = self.late.pop(self.random.randrange(len(self.late)))
        self.say(f"    a late {request.verb} of {request.key} lands")
        with contextlib.suppress(Changed, StoreError):
            self._land(request, expected)

    def _meanwhile(self):
        if len(self.busy) < 3 and self.random.random() < self.overlap:
            self.happened["overlap"] += 1
            self._step()

    def _maybe_crash_in_checkout(self):
        if self.busy and self.busy[-1] and self.random.random() < self.faults / 2:
            self.happened["crash in checkout"] += 1
            raise Crash

    def _add_machine(self, copy_of=None):
        root = self.root / _NAMES[len(self.machines)]
        if copy_of:
            shutil.copytree(copy_of.root, root)
        skew = self.random.choice((0, 3, -DAY, DAY, 400 * DAY))
        machine = Machine(root, self.bucket, skew=skew, days=self.days, now=self._tick)
        machine.line.carry = lambda request: self._carry(machine, request)
        machine.on_progress = self._meanwhile
        self.machines.append(machine)

    def _tick(self):
        self.now += 0.01
        return self.now

    def _patches(self):
        record, ids = Recorder._record, random.Random(self.random.random())

        def or_crash(install):
            def crashing(*arguments):
                self._maybe_crash_in_checkout()
                result = install(*arguments)
                self._maybe_crash_in_checkout()
                return result

            return crashing

        def record_in_order(recorder, paths, *arguments, **options):
            record(recorder, sorted(paths), *arguments, **options)

        clock = SimpleNamespace(time=lambda: self.now, monotonic=lambda: self.now)
        return [
            patch("secrets.token_hex", lambda size: ids.randbytes(size).hex()),
            *(patch(f"remefs.journal.{module}.time", clock) for module in ("recorder", "pending", "guard")),
            patch.object(Recorder, "_record", record_in_order),
            *(patch.object(Installer, name, or_crash(getattr(Installer, name))) for name in ("install", "add")),
            patch("remefs.sync.outbox._MANY", self.random.choice((2, 4, 32))),
            patch("remefs.sync.outbox.SEGMENT_SIZE", self.random.choice((1500, 8 << 20, 8 << 20))),
        ]

    # What must hold.

    def _calm_down(self):
        self.say("all is calm")
        self.faults = self.overlap = 0
        self.offline.clear()
        while self.late:
            self._land_late()
        for machine in self.machines:
            machine.archive.recorder.flush()
            if held_deletes(machine.journal) or gone_from_bucket(machine.journal):
                machine.sync(deletes="allow")
        return settle(*self.machines)

    def _check(self, files):
        self.say(files)
        present = Counter(lines_of(*files.values()))
        assert present.keys() <= self.written, f"nobody wrote {present.keys() - self.written}"
        # Without conditions, a tool's file can be written over between a replica's look and its write.
        expected = (
            self.written
            - self.erased
            - self.copied_out
            - self.from_tools.intersection(set().union(*self.overrun.values()))
        )
        assert not (lost := expected - self.removed - present.keys()), f"lost from the vault: {sorted(lost)}"
        self._check_erased(present)
        listed = {
            segment_key(read_head_key(key), segment.name)
            for key in self.bucket.keys(f"{INDEX}replica-")
            for segment in decode_head(self.bucket.read(key))
        }
        for machine in self.machines:
            own = segment_key(machine.replica.id, "")
            assert set(self.bucket.keys(own)) == {key for key in listed if key.startswith(own)}, "segments are astray"
        if self.happened["collected"] or self.happened["lost journal"]:
            return  # Part of history has gone, and an edit whose base went with it may have become a conflict copy.
        log = lines_of(files.get(LOG, b""))
        logged = [kept for lines in self.logged if (kept := [line for line in lines if line not in self.erased])]
        assert sorted(log) == sorted(line for lines in logged for line in lines), "the log lacks or repeats"
        for lines in logged:
            assert log[log.index(lines[0]) :][: len(lines)] == lines, f"{lines} were parted in the log"
        # A tool can take its line out again before any replica has looked.
        lost = expected - self.from_tools - set(lines_of(*self.random.choice(self.machines).history()))
        assert not lost, f"lost from history: {sorted(lost)}"

    def _check_erased(self, present):
        erased = self.erased - self.copied_out
        assert not (back := erased & present.keys()), f"erased, and back in the vault: {sorted(back)}"
        for machine in self.machines:
            pieces = [zlib.decompress(data) for (data,) in machine.journal.rows("SELECT data FROM pieces")]
            assert not (back := erased.intersection(lines_of(*pieces))), f"in {machine.root.name}'s history: {back}"
            assert not machine.archive.journal.value("SELECT 1 FROM traces"), f"{machine.root.name} keeps traces"
        for key in self.bucket.keys(".remefs/log/"):
            pieces = decode_segment(key.rpartition("/")[2], self.bucket.read(key)).pieces
            back = erased.intersection(lines_of(*(zlib.decompress(piece.data) for piece in pieces)))
            assert not back, f"in the bucket's history: {sorted(back)}"


def simulate(seed, say=lambda *_: None):
    with tempfile.TemporaryDirectory(prefix="remefs-simulation-", dir=_IN_MEMORY) as root:
        simulation = Simulation(seed, Path(root), say)
        simulation.run()
    return simulation


def main():
    parser = argparse.ArgumentParser("scripts/simulate", description="Run seeds of the sync simulation.")
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int, help="with 1, every step is printed")
    options = parser.parse_args()
    failed = 0
    for seed in range(options.first, options.first + options.count):
        try:
            simulate(seed, print) if options.count == 1 else simulate(seed)
        except Exception as error:
            failed += 1
            print(f"seed {seed}:", traceback.format_exc() if options.count == 1 else repr(error), flush=True)
    print(f"{options.count} seeds from {options.first}: {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
