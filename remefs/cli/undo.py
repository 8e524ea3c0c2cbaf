import argparse

from remefs.cli.vaults import add_vault_arguments, connect, show, space_given, vault_path
from remefs.notes.encoding import one_line


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "what",
        nargs="?",
        metavar="CHANGE|PATH",
        help="a change from `remefs log`, a file (its last change) or a deleted folder (default: the last change here)",
    )
    parser.add_argument("--since", metavar="TIME", help="take back everything since then, in PATH if one is given")
    parser.add_argument("--dry-run", action="store_true", help="only say what would be done")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments) as vault:
        names = (
            [arguments.what, vault_path(vault.home, arguments.what, space_given(arguments))] if arguments.what else []
        )
        done = vault.change("revert", names=names, since=arguments.since, dry_run=arguments.dry_run)
    show("".join(f"{'would have ' * arguments.dry_run}{one_line(line)}\n" for line in done))
