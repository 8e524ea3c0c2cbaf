"""remefs learn"""

import argparse
from pathlib import Path

from remefs.cli.vaults import add_vault_arguments, connect, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sets", nargs="*", type=Path, metavar="SET", help="questions about the vault (default: its log)"
    )
    parser.add_argument("--reset", action="store_true", help="go back to the default policy")
    parser.add_argument("--dry-run", action="store_true", help="train and compare, but adopt nothing")
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help="also write the candidate, for `remefs eval --policy`"
    )
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from remefs.cli.trials import trial
    from remefs.learn import policies
    from remefs.learn.fitting import fit
    from remefs.learn.replay import FEWEST_CASES, judge, replay, split_by_time
    from remefs.recall.policy import Policy

    if arguments.reset:
        with connect(arguments) as vault:
            if not arguments.dry_run:
                vault.call("adopt", policy=policies.encode(Policy()))
        show("Search would use its defaults.\n" if arguments.dry_run else "Search uses its defaults.\n")
        return
    with trial(arguments, on_the_vault=True) as found:
        earlier, later = split_by_time(found.cases)
        if len(later) < FEWEST_CASES:
            show(
                f"Nothing changed: of {len(found.cases)} cases {len(later)} can be held out, and {FEWEST_CASES} must.\n"
            )
            return
        stage = found.rehearsal
        candidate = fit(earlier, stage)
        before = replay(later, lambda case: stage.ask(case, found.policy))
        after = replay(later, lambda case: stage.ask(case, candidate))
        show(f"Trained on the earlier {len(earlier)} cases.\n{(verdict := judge(before, after))}")
        if arguments.save:
            arguments.save.write_text(policies.encode(candidate), "utf-8")
        if verdict.wins and found.vault and not arguments.dry_run:
            found.vault.call("adopt", policy=policies.encode(candidate))
            show("The policy is adopted. `remefs learn --reset` goes back to the defaults.\n")
        else:
            show("Nothing changed.\n")
