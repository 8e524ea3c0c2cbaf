"""Prints a table. Fails if the budget was passed, or fewer than 95% of the facts were there when asked for."""

import argparse
import contextlib
import statistics
import tempfile
from pathlib import Path

from remefs.app.wiring import App
from remefs.vault.home import Home
from windowing.chat import facts, turns
from windowing.trial import play

parser = argparse.ArgumentParser(prog="scripts/window", description=__doc__)
parser.add_argument("--turns", type=int, default=2000)
parser.add_argument("--budget", type=int, default=8000)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--embeddings", default="off", help="as the setting")
given = parser.parse_args()
if given.turns < 400:
    parser.error("--turns must be at least 400, to tell and ask 100 facts")
with tempfile.TemporaryDirectory() as folder:
    home = Home(Path(folder))
    home.acquire()
    with contextlib.closing(App(home, {"embeddings": given.embeddings})) as service:
        ours, sliding = play(service, turns(given.turns, facts(), given.seed), given.budget)
        megabytes = Path(folder, "session/chat.jsonl").stat().st_size / 1e6
        print(f"{given.turns} turns, {megabytes:.1f} MB, {ours.calls} calls; embeddings: {service.engine.embeddings()}")
print("| window | facts there | of them Chinese | most tokens | prefix changed |\n|---|---|---|---|---|")
for name, tally in (("remefs", ours), ("sliding", sliding)):
    chinese = sum(not fact.told.isascii() for fact in tally.found)
    print(f"| {name} | {len(tally.found)} | {chinese} | {-(-tally.largest // 4)} | {tally.changes} |")
print(f"A call took {1000 * statistics.median(ours.seconds):.0f} ms at the median.")
for fact in ours.missed:
    print(f"missed: {fact.asked} ({fact.answer})")
raise SystemExit(ours.largest > 4 * given.budget or len(ours.found) < 0.95 * len(facts()))
