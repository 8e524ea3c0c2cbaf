"""`scripts/fuzz`: each target gets damaged input for half of its time, and stretched input for the rest."""

import argparse
import os
import random
import resource
import signal
import sys
import time
import traceback

from tests.fuzz.mutations import stretched
from tests.fuzz.targets import TARGETS

MEMORY, SECONDS_AN_INPUT = 3 << 30, 5
_SMALL, _TIMES = 4000, 4


class TooSlow(BaseException):
    """Not an `Exception`, which the code under trial might catch."""


class Trial:
    def __init__(self, feed):
        self._feed = feed
        self.inputs = 0
        self.faults = {}
        """The shortest input for each place that failed."""

    def cost(self, text, shown=None):
        """Seconds of processor time, or 0 if it failed."""
        self.inputs += 1
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, SECONDS_AN_INPUT)
        try:
            self._feed(text)
        except (Exception, TooSlow) as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name != "_stop"]
            frame = next(frame for frame in reversed(frames) if frame.filename.startswith(os.getcwd()))
            place = f"{type(error).__name__} at {os.path.relpath(frame.filename)}:{frame.lineno}"
            self._note(place, f"{ascii(str(error))[:200]}\n    {shown or ascii(text)}")
            return 0
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        return time.process_time() - start

    def stretch(self, of_size, shown):
        """Twice in a row, four times the input must cost over eight times as much. Noise does not do that."""
        last = self.cost(of_size(_SMALL), shown)
        for step in range(1, 4):
            before, last = last, self.cost(of_size(size := _SMALL * _TIMES**step), shown)
            if not before or last < (1.5 if step == 1 else 2) * _TIMES * before:
                return
            if step > 1 and last > 0.25:
                self._note(f"Growth {shown[-60:]}", f"{before:.2f} s, then {last:.2f} s at {size} characters: {shown}")
                return

    def _note(self, place, words):
        self.faults[place] = min(self.faults.get(place, words), words, key=len)


def _stop(*_):
    raise TooSlow(f"over {SECONDS_AN_INPUT} s")


def main():
    parser = argparse.ArgumentParser(prog="scripts/fuzz", epilog=f"Targets: {', '.join(TARGETS)}.")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="default: all")
    parser.add_argument("--seconds", type=float, default=10, help="for each target (default: 10)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    arguments = parser.parse_args()
    if odd := set(arguments.targets) - set(TARGETS):
        parser.error(f"no target {odd.pop()}; use {', '.join(TARGETS)}")
    for name in [name for name in os.environ if name.startswith(("LLM_", "EMBEDDING_", "RERANK_", "AWS_", "REMEFS_"))]:
        del os.environ[name]
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, _stop)
    print(f"seed {arguments.seed}")
    failed = False
    for name in arguments.targets or TARGETS:
        target, rng = TARGETS[name], random.Random(arguments.seed)
        with target.opened() as feed:
            trial, inputs, start = Trial(feed), target.inputs(arguments.seed), time.monotonic()
            while time.monotonic() < start + arguments.seconds / 2:
                trial.cost(next(inputs))
            while time.monotonic() < start + arguments.seconds:
                trial.stretch(*stretched(target.samples, rng))
        print(f"{name}: {trial.inputs} inputs, {len(trial.faults)} faults", flush=True)
        for place, words in trial.faults.items():
            print(f"  {place}: {words[:1200]}", flush=True)
        failed |= bool(trial.faults)
    return failed


if __name__ == "__main__":
    sys.exit(main())
