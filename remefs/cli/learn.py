import argparse
from pathlib import Path

from remefs.cli.trials import NO_CASES, Trial, trial
from remefs.cli.vaults import add_vault_arguments, connect, show
from remefs.errors import RemefsError
from remefs.experience import policies
from remefs.learn.fitting import fit
from remefs.learn.replay import FEWEST_CASES, judge, replay, split_by_time
from remefs.learn.skill_trials import design_skill, write_skills
from remefs.rpc.connection import Connection
from remefs.search.policy import Policy


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sets", nargs="*", type=Path, metavar="SET", help="questions about the vault (default: its log)"
    )
    parser.add_argument("--reset", action="store_true", help="forget the policy and your taste")
    parser.add_argument("--dry-run", action="store_true", help="train and compare, but adopt nothing")
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help="also write the candidate, for `remefs eval --policy`"
    )
    parser.add_argument("--write-skills", action="store_true", help="write the shipped skills out, to be edited")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    if arguments.write_skills and arguments.space is not None:
        raise RemefsError("--write-skills writes the root's skills, which every space has; give it without --space")
    if arguments.reset or arguments.write_skills:
        if arguments.dry_run or arguments.sets or arguments.save:
            raise RemefsError("--reset and --write-skills train nothing, so they take no SET, --dry-run or --save")
        with connect(arguments) as vault:
            if arguments.reset:
                vault.call("adopt", policy=policies.encode(Policy()))
                vault.call("reset_taste")
                show("Search uses its defaults, and so does the dream.\n")
            if arguments.write_skills:
                show(write_skills(vault))
        return
    if arguments.save and (arguments.save.is_dir() or not arguments.save.parent.is_dir()):
        raise RemefsError(f"cannot save to {arguments.save}; name a file in a folder that exists")
    with trial(arguments, on_the_vault=True) as found:
        assert found.vault
        show(taste := _taste(found.vault, dry_run=arguments.dry_run))
        if not found.cases and not found.vault.call("corrections"):
            if taste and not arguments.save:
                return
            raise RemefsError(NO_CASES)
        if (winner := _train(found, arguments.save)) and not arguments.dry_run:
            found.vault.call("adopt", policy=policies.encode(winner), erased_before=found.erasures)
            show("The policy is adopted. `remefs learn --reset` goes back to the defaults.\n")
        else:
            show("Nothing changed in the policy.\n")
        show(design_skill(found.vault, found.cases, found.settings, dry_run=arguments.dry_run))


def _taste(vault: Connection, *, dry_run: bool) -> str:
    access = vault.call("status")["access"]
    if access["folders"] or not (access["write"] or dry_run):  # No dream runs there.
        return ""
    return str(vault.call("taste_report" if dry_run else "learn_taste"))


def _train(found: Trial, save: Path | None) -> Policy | None:
    """The candidate, if it wins."""
    earlier, later = split_by_time(found.cases)
    if len(later) < FEWEST_CASES:
        show(f"Of {len(found.cases)} cases, {len(later)} can be held out, and a policy is judged on {FEWEST_CASES}.\n")
        if save:
            show(f"No policy was trained, so {save} was not written.\n")
        return None
    with found.sandbox() as sandbox:
        candidate = fit(earlier, sandbox.ask)
        before = replay(later, lambda case: sandbox.ask(case, found.policy))
        verdict = judge(before, replay(later, lambda case: sandbox.ask(case, candidate)))
    show(f"Trained on the earlier {len(earlier)} cases.\n{verdict}")
    if save:
        save.write_text(policies.encode(candidate), "utf-8")
    return candidate if verdict.wins else None
