"""Fit the ranking's weights on question sets, and print what each technique adds as a Markdown table."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import remefs.search
from remefs.search.ranking import CHANNEL, Weights

from .fit import fit
from .trials import Trial, examine

_FOLDS = 5
TECHNIQUES = {
    "vectors of the neighbours and the note": (
        "meaning two before",
        "meaning answered",
        "meaning of note",
    ),
    "the note's best passage": ("best of note",),
    "the words of the neighbours together": ("coverage nearby",),
    "who speaks": ("speaker",),
    "answers to a question": ("answers", "after a question", "asks"),
    "dates in the question": ("in the period", "near the period", "tells of the period"),
    '"when" wants a time': ("tells when",),
    "titles": ("title",),
    "hops through shared names": ("shares a name", "the rest by a name"),
    "hops through links and titles": ("linked from", "links to"),
    "breadth for lists": ("list: flatter", "list: a note each", "list: like the best"),
    "kind of passage": ("opening", "names", "first person"),
}


def row(title: str, trials: list[Trial], recalls: list[list[float]]) -> None:
    families = np.array([trial.family for trial in trials])
    cells = (
        " / ".join(f"{n:.3f}" for n in np.mean(np.array(recalls)[families == f], axis=0))
        for f in dict.fromkeys(families)
    )
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def held_out(trials: list[Trial]) -> list[list[float]]:
    """Each question is scored by weights that never saw it, nor its vault if its data set has several."""
    vaults = {family: sorted({t.vault for t in trials if t.family == family}) for family in {t.family for t in trials}}
    folds = [
        (vaults[t.family].index(t.vault) if len(vaults[t.family]) > 1 else n) % _FOLDS for n, t in enumerate(trials)
    ]
    weights = [fit([t for t, fold in zip(trials, folds, strict=True) if fold != left]) for left in range(_FOLDS)]
    return [trial.recalls(weights[fold]) for trial, fold in zip(trials, folds, strict=True)]


def write(weights: list[Weights]) -> None:
    lines = ["# signal = [weight without vectors, weight with them], by channel. Written by scripts/ranking."]
    for channel in dict.fromkeys(CHANNEL.values()):
        lines += ["", f"[{channel}]", *(f'"{n}" = {[w[n] for w in weights]}' for n in CHANNEL if CHANNEL[n] == channel)]
    Path(remefs.search.__file__).with_name("weights.toml").write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/ranking", description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET", help="a folder with vault/ and questions.jsonl")
    parser.add_argument("--write", action="store_true", help="put the weights into the package")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep the vaults' vectors here between runs")
    parser.add_argument("--most", type=int, default=200, metavar="N", help="questions from each set (default: 200)")
    parser.add_argument("--dreamt", action="store_true", help="make transcripts of chats, then capture and dream")
    parser.add_argument("--brief", action="store_true", help="stop after the fitted and the held-out row")
    arguments = parser.parse_args()
    trials: tuple[list[Trial], list[Trial]] = ([], [])
    with tempfile.TemporaryDirectory() as scratch:
        for folder in map(Path.resolve, arguments.sets):
            family = folder.parent.name if (folder.parent / "SOURCE.md").exists() else folder.name
            work = arguments.work or Path(scratch)
            for vectors, trial in examine(folder, family, work, arguments.most, dreamt=arguments.dreamt):
                trials[vectors].append(trial)
    weights = [fit(group) for group in trials]
    if arguments.write:
        write(weights)
    full, families = trials[True], list(dict.fromkeys(trial.family for trial in trials[True]))
    print(f"| | {' | '.join(families)} |\n{'|---' * (len(families) + 1)}|")
    row("everything", full, [trial.recalls(weights[True]) for trial in full])
    row("everything, held out", full, held_out(full))
    if arguments.brief:
        return
    row("without vectors", full, [trial.recalls(weights[False]) for trial in trials[False]])
    row("RRF in place of weights", full, [trial.recalls(weights[True], "rrf") for trial in full])
    for title, signals in TECHNIQUES.items():
        lesser = fit(full, signals)
        row(f"without {title}", full, [trial.recalls(lesser) for trial in full])


if __name__ == "__main__":
    main()
