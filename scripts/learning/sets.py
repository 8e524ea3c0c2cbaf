"""Train on some sets and score on the others: the policy, a random search of its settings, and the defaults."""

import contextlib
import statistics
import time
from pathlib import Path

import numpy as np

from remefs.experience.cases import Case, read_cases, recall
from remefs.learn.episodes import Episodes, gather, stack
from remefs.learn.replay import mean, replay
from remefs.learn.rollouts import Settings, as_policy, defaults, play
from remefs.learn.sandbox import rehearse
from remefs.learn.training import CASES_A_ROUND, PLAYS, STAGES, train
from remefs.search.policy import Policy

_TRAINED_ON = 0.6
_LENGTHS = range(1000, 8001, 250)


def random_search(episodes: Episodes, seed: int) -> Settings:
    """The best of as many settings as can be tried in the plays that training takes."""
    chance, start = np.random.default_rng(seed), defaults(episodes)
    tries = sum(rounds for _, rounds in STAGES) * CASES_A_ROUND * PLAYS // len(episodes)

    def drawn() -> Settings:
        spreads = {step: np.exp(chance.uniform(np.log(0.03), np.log(3))) for step in start}
        return {step: numbers + chance.normal(0, spreads[step], len(numbers)) for step, numbers in start.items()}

    settings = [start, *(drawn() for _ in range(tries - 1))]
    return max(settings, key=lambda each: float(play(each, episodes, (), 1, chance).reward.mean()))


def compare(sets: list[Path], embeddings: str, seeds: int) -> None:
    cases = {path: read_cases(path / "questions.jsonl") for path in sets}
    rows: dict[str, list[tuple[float, ...]]] = {"defaults": [], "random search": [], "policy": []}
    with contextlib.ExitStack() as stack_:
        stages = {path: stack_.enter_context(rehearse(path / "vault", {"embeddings": embeddings})) for path in sets}
        episodes = {p: gather(cases[p], lambda case, p=p: stages[p].examine(case, Policy())) for p in sets}
        plain = {p: {case: stages[p].ask(case, Policy()) for case in cases[p]} for p in sets}
        for seed in range(seeds):
            order = [sets[(seed + n) % len(sets)] for n in range(len(sets))]
            cut = round(_TRAINED_ON * len(sets))
            training = stack([episode for path in order[:cut] for episode in episodes[path]])
            held = [(path, case) for path in order[cut:] for case in cases[path]]
            curve = [_cut_short([(case, plain[path][case]) for path, case in held], length) for length in _LENGTHS]
            for name, trainer in (("defaults", None), ("random search", random_search), ("policy", train)):
                start = time.process_time()
                policy = as_policy(trainer(training, seed), training) if trainer else Policy()
                spent = time.process_time() - start
                score = mean(
                    [s for p in order[cut:] for s in replay(cases[p], lambda c, p=p, q=policy: stages[p].ask(c, q))]
                )
                needed = float(np.interp(score.whole, *zip(*curve, strict=True)))
                rows[name].append((score.whole, score.early, score.characters, 1 - score.characters / needed, spent))
                print(f"seed {seed} {name:14}", " ".join(f"{value:9.3f}" for value in rows[name][-1]), flush=True)
    print("\n| | recall at 8,000 | at 2,000 | characters | saved at equal recall | CPU seconds |\n|" + "---|" * 6)
    for name, found in rows.items():
        cells = [
            f"{statistics.fmean(column):.{digits}f} ± {statistics.pstdev(column):.{digits}f}"
            for column, digits in zip(zip(*found, strict=True), (3, 3, 0, 2, 0), strict=True)
        ]
        print(f"| {name} | {' | '.join(cells)} |")


def _cut_short(replies: list[tuple[Case, str]], length: int) -> tuple[float, float]:
    """The defaults' recall and mean size, if each reply stopped at `length`."""
    found = statistics.fmean(recall(reply, case.evidence, length) for case, reply in replies)
    return found, statistics.fmean(min(length, len(reply)) for _, reply in replies)
