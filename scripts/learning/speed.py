"""What the log and a policy add to a search, side by side in one process."""

import contextlib
import statistics
import time
from pathlib import Path

from remefs.experience.cases import read_cases
from remefs.learn.fitting import fit
from remefs.learn.sandbox import open_sandbox
from remefs.vault.home import Home
from tests.opened import OpenVault

_ROUNDS = 7


def time_searches(path: Path, embeddings: str) -> None:
    cases, options = read_cases(path / "questions.jsonl"), {"embeddings": embeddings}
    with open_sandbox(path / "vault", options) as plain, open_sandbox(path / "vault", options) as other:
        policy, home = fit(cases, plain.ask), Home(other.app.home.root)
        other.app.close()
        home.acquire()
        with contextlib.closing(OpenVault(home, options | {"capture": "manual"})) as logging:
            while not logging.progress().idle:
                time.sleep(0.05)
            logging.policy_store.adopt(policy)
            spent: dict[OpenVault, list[float]] = {plain.app: [], logging: []}
            for case in cases * _ROUNDS:
                for service, times in spent.items():
                    start = time.perf_counter()
                    service.search(case.question, explain=False).markdown()
                    times.append(time.perf_counter() - start)
                spent = dict(reversed(spent.items()))
    off, on = (1000 * statistics.median(spent[service]) for service in (plain.app, logging))
    print(f"neither: {off:.2f} ms; log and policy: {on:.2f} ms; {on / off - 1:+.1%}")
