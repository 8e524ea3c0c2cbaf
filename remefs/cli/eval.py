import argparse
import contextlib
import dataclasses
import json
from collections.abc import Iterable, Iterator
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
from remefs.learn.understanding import Labels, Outcome, cited_by_claims, outcomes, read_labels, shares
from remefs.rpc.connection import Connection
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
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    if arguments.policy or arguments.skill or not arguments.sets:
        _replay(arguments)
        return
    sets = [(path, *_read_set(path)) for path in arguments.sets]
    rows: list[dict[str, float | str]] = []
    found: list[Outcome] = []
    for path, cases, labels in sets:
        with _vault_of(arguments, path) as vault:
            rows += _measure(arguments, vault, cases)
            if labels:
                found += _understanding(arguments, vault, labels, is_scratch=has_own_notes(arguments, path))
    _show_table(arguments, rows, found)


def _read_set(path: Path) -> tuple[list[Case], Labels]:
    """A set that labels its messages needs no questions."""
    if path.is_dir() and not (path / "questions.jsonl").exists() and (labels := read_labels(path)):
        return [], labels
    return questions_of(path), read_labels(path)


def _show_table(
    arguments: argparse.Namespace, rows: list[dict[str, float | str]], found: Iterable[Outcome] = ()
) -> None:
    table, measures = summarise(rows) if rows else {}, shares(found)
    if arguments.json:
        all_ = table.get("all", {}) | {measure: share for measure, (share, _) in measures.items()}
        show(json.dumps(table | {"all": all_}, indent=2, ensure_ascii=False) + "\n")
        return
    if table:
        _show_recall(table)
    if measures:
        show(("\n" if table else "") + f"{'':28}{'cases':>6}{'share':>13}\n")
        show("".join(f"{measure:28}{count:6}{share:13.3f}\n" for measure, (share, count) in measures.items()))


def _show_recall(table: dict[str, dict[str, float]]) -> None:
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


@contextlib.contextmanager
def _vault_of(arguments: argparse.Namespace, path: Path) -> Iterator[Connection]:
    with contextlib.ExitStack() as stack:
        if has_own_notes(arguments, path):  # They are searched in a scratch copy.
            scratch = stack.enter_context(scratch_copy(path / "vault"))
            arguments = argparse.Namespace(**vars(arguments) | {"vault": str(scratch)})
        vault = stack.enter_context(connect(arguments, brief=False))
        if arguments.options and not vault.owns:
            raise RemefsError("-o has no effect on a mounted vault; use --preset, or unmount it")
        wait_until(lambda: vault.call("progress", hurry=True), "idle")
        show_warnings(vault)
        yield vault


def _ask(arguments: argparse.Namespace, vault: Connection, question: str, *, as_json: bool) -> str:
    reply = vault.call("reply", text=question, options=_options(arguments), as_json=as_json)
    if reply["error"]:
        raise RemefsError(reply["error"])
    return str(reply["text"])


def _measure(arguments: argparse.Namespace, vault: Connection, cases: list[Case]) -> list[dict[str, float | str]]:
    rows = []
    with bars() as draw:
        for n, case in enumerate(cases):
            draw({"Asking questions": len(cases) - n})
            rows.append(measure(case, lambda case: _ask(arguments, vault, case.question, as_json=False)))
    return rows


def _understanding(
    arguments: argparse.Namespace, vault: Connection, labels: Labels, *, is_scratch: bool
) -> list[Outcome]:
    """A scratch copy is captured and dreamt first. The user's own vault is measured as it stands."""
    if is_scratch:
        for operation in ("capture", "dream"):
            vault.call(operation)
            wait_until(lambda: vault.call("progress", hurry=True), "idle")
    cited = cited_by_claims(vault.home.root / vault.space.folder)
    return list(outcomes(labels, cited, lambda text: json.loads(_ask(arguments, vault, text, as_json=True))))
