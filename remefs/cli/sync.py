import argparse

from remefs.cli.progress import showing_steps
from remefs.cli.vaults import add_vault_arguments, connect, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="do not list the bucket for other tools' files")
    held = parser.add_mutually_exclusive_group()
    held.add_argument(
        "--allow-deletes", dest="deletes", action="store_const", const="allow", help="let a held mass delete through"
    )
    held.add_argument(
        "--restore", dest="deletes", action="store_const", const="restore", help="take a held mass delete back"
    )
    parser.add_argument(
        "--adopt", action="store_true", help="fill an emptied bucket again, or merge with another vault's"
    )
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments, may_fetch=True) as vault, showing_steps(vault.home.socket):
        summary = vault.call("sync", full=not arguments.quick, deletes=arguments.deletes, adopt=arguments.adopt)
    show(summary)
