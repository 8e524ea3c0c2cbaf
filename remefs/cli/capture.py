"""remefs capture"""

import argparse

from remefs.cli.progress import showing_steps, wait_until
from remefs.cli.vaults import add_vault_arguments, connect, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--redo", action="store_true", help="have the chat model replace the extractive cards")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments) as vault:
        wait_until(lambda: vault.call("progress"), "keywords_idle")
        with showing_steps(vault.home.socket):
            summary = vault.call("capture", redo=arguments.redo)
    show(summary)
