"""remefs eval"""

import argparse
import contextlib
import dataclasses
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from remefs.cli.progress import bars, wait_until
from remefs.cli.trials import has_own_notes, questions_of, trial
from remefs.cli.vaults import add_vault_arguments, connect, settings_given, show
from remefs.errors import RemefsError
from remefs.learn import policies
from remefs.learn.cases import Case, measure, summarise
from remefs.learn.replay import Verdict, judge, replay, split_by_time
from remefs.service.designing import try_skill
from remefs.vault.layout import DERIVED, LOCAL, is_under


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sets",
        nargs="*",
        type=Path,
        metavar="SET",
        help="questions.jsonl, or a folder with it and perhaps a vault/ of its own (default: the vault's log)",
    )
    parser.add_argument("--preset", metavar="NAME", help="search with this preset")
    parser.add_argument("--in", metavar="FOLDER", help="search only in this folder")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="compare this policy with the one in use")
    parser.add_argument("--skill", type=Path, metavar="FILE", help="compare capture with and without this skill")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.policy or arguments.skill or not arguments.sets:
        _replay(arguments)
        return
    sets = [(path, questions_of(path)) for path in arguments.sets]
    _show_table(arguments, [row for path, cases in sets for row in _measure(arguments, path, cases)])


def _show_table(arguments: argparse.Namespace, rows: list[dict[str, float | str]]) -> None:
    if not rows:
        raise RemefsError("no case names a good passage yet")
    table = summarise(rows)
    if arguments.json:
        show(json.dumps(table, indent=2, ensure_ascii=False) + "\n")
        return
    show(f"{'':24}{'questions':>10}{'recall@8000':>13}{'recall@2000':>13}{'characters':>12}{'ms':>8}\n")
    for kind, row in table.items():
        show(
            f"{kind[:23]:24}{row['questions']:10}{row['@8000']:13.3f}{row['@2000']:13.3f}{row['characters']:12.0f}{row['ms']:8.1f}\n"
        )


def _replay(arguments: argparse.Namespace) -> None:
    """Score the later cases, and set the candidate, if there is one, against what is in use."""
    candidate, options = policies.read(arguments.policy) if arguments.policy else None, _options(arguments)
    if arguments.skill and (candidate or options):
        raise RemefsError("one candidate is tried at a time; give --skill alone")
    with trial(arguments) as found:
        if arguments.skill:
            root = found.vault.home.root if found.vault else arguments.sets[0] / "vault"
            _show_verdict(
                arguments, try_skill(root, found.vault, settings_given(arguments)[0], found.cases, arguments.skill)
            )
            return
        stage = found.rehearsal
        stage.service.finder.query("any", options, policy=found.policy)  # A slip in an option is an error, not a loss.
        if not candidate and not options:
            cases = [case for case in found.cases if case.evidence]
            _show_table(arguments, [measure(case, lambda asked: stage.ask(asked, found.policy)) for case in cases])
            return
        later = split_by_time(found.cases)[1]
        before = replay(later, lambda case: stage.ask(case, found.policy))
        verdict = judge(before, replay(later, lambda case: stage.ask(case, candidate or found.policy, *options)))
    _show_verdict(arguments, verdict)


def _show_verdict(arguments: argparse.Namespace, verdict: Verdict) -> None:
    show(json.dumps(dataclasses.asdict(verdict), indent=2) + "\n" if arguments.json else str(verdict))


def _options(arguments: argparse.Namespace) -> list[tuple[str, str]]:
    return [(key, value) for key in ("preset", "in") if (value := getattr(arguments, key))]


def _measure(arguments: argparse.Namespace, path: Path, cases: list[Case]) -> list[dict[str, float | str]]:
    options = _options(arguments)
    with _vault_for(arguments, path) as chosen, connect(chosen, brief=False) as vault:
        if arguments.options and not vault.owns:
            raise RemefsError("-o has no effect on a mounted vault; use --preset, or unmount it")
        wait_until(lambda: vault.call("progress", hurry=True), "idle")
        for warning in json.loads(vault.call("status", as_json=True))["warnings"]:
            print(f"remefs: warning: {warning}", file=sys.stderr)

        def ask(case: Case) -> str:
            reply = vault.call("search", text=case.question, options=options, as_json=False)
            if reply["error"]:
                raise RemefsError(reply["error"])
            return str(reply["text"])

        with bars() as draw:
            rows = []
            for n, case in enumerate(cases):
                draw({"Asking questions": len(cases) - n})
                rows.append(measure(case, ask))
        return rows


@contextlib.contextmanager
def _vault_for(arguments: argparse.Namespace, path: Path) -> Iterator[argparse.Namespace]:
    """A set's own notes are searched in a scratch copy, unless a vault is named."""
    if not has_own_notes(arguments, path):
        yield arguments
        return
    with tempfile.TemporaryDirectory(prefix="remefs-eval-") as scratch:
        for file in (path / "vault").rglob("*"):
            name = file.relative_to(path / "vault")
            if file.is_file() and not any(is_under(name.as_posix(), state) for state in (LOCAL, DERIVED)):
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, Path(scratch, name))
        yield argparse.Namespace(**vars(arguments) | {"vault": scratch})
