import argparse
import contextlib
import dataclasses
import json
from pathlib import Path

from remefs.cli.progress import bars, wait_until
from remefs.cli.trials import NO_CASES, Trial, has_own_notes, questions_of, trial
from remefs.cli.vaults import add_vault_arguments, connect, show, show_warnings
from remefs.errors import RemefsError
from remefs.experience import policies
from remefs.experience.cases import Case, measure, summarise
from remefs.learn.replay import Verdict, judge, replay, split_by_time
from remefs.learn.sandbox import scratch_copy
from remefs.learn.skill_trials import try_skill
from remefs.search.policy import Policy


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
    policy = policies.read(arguments.policy) if arguments.policy else None
    if arguments.skill and (policy or _options(arguments)):
        raise RemefsError("one candidate is tried at a time; give --skill alone")
    with trial(arguments) as found:
        if not found.cases:
            raise RemefsError(NO_CASES)
        if arguments.skill:
            _show_verdict(arguments, try_skill(found.root, found.vault, found.settings, found.cases, arguments.skill))
        else:
            _replay_searches(arguments, found, policy)


def _replay_searches(arguments: argparse.Namespace, found: Trial, policy: Policy | None) -> None:
    """The candidate is the policy, or else the preset. Any other option applies to both sides."""
    options = _options(arguments)
    both = [option for option in options if policy or option[0] != "preset"]
    with found.sandbox() as sandbox:
        # A slip in an option is an error, not a loss.
        sandbox.app.engine.query("any", options, policy=found.policy)

        def now(case: Case) -> str:
            return sandbox.ask(case, found.policy, *both)

        if policy or arguments.preset:
            later = split_by_time(found.cases)[1]
            after = replay(later, lambda case: sandbox.ask(case, policy or found.policy, *options))
            _show_verdict(arguments, judge(replay(later, now), after))
        else:
            _show_table(arguments, [measure(case, now) for case in found.cases])


def _show_verdict(arguments: argparse.Namespace, verdict: Verdict) -> None:
    show(json.dumps(dataclasses.asdict(verdict), indent=2) + "\n" if arguments.json else str(verdict))


def _options(arguments: argparse.Namespace) -> list[tuple[str, str]]:
    return [(key, value) for key in ("preset", "in") if (value := getattr(arguments, key))]


def _measure(arguments: argparse.Namespace, path: Path, cases: list[Case]) -> list[dict[str, float | str]]:
    options = _options(arguments)
    with contextlib.ExitStack() as stack:
        if has_own_notes(arguments, path):  # They are searched in a scratch copy.
            scratch = stack.enter_context(scratch_copy(path / "vault"))
            arguments = argparse.Namespace(**vars(arguments) | {"vault": str(scratch)})
        vault = stack.enter_context(connect(arguments, brief=False))
        if arguments.options and not vault.owns:
            raise RemefsError("-o has no effect on a mounted vault; use --preset, or unmount it")
        wait_until(lambda: vault.call("progress", hurry=True), "idle")
        show_warnings(vault)

        def ask(case: Case) -> str:
            reply = vault.call("reply", text=case.question, options=options, as_json=False)
            if reply["error"]:
                raise RemefsError(reply["error"])
            return str(reply["text"])

        rows, draw = [], stack.enter_context(bars())
        for n, case in enumerate(cases):
            draw({"Asking questions": len(cases) - n})
            rows.append(measure(case, ask))
        return rows
