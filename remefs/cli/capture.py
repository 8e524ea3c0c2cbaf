import argparse

from remefs.cli.progress import showing_steps
from remefs.cli.vaults import add_vault_arguments, connect, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--redo", action="store_true", help="have the chat model replace the extractive cards")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments, indexed=True) as vault, showing_steps(vault.home.socket):
        summary = vault.call("capture", redo=arguments.redo)
    show(summary)
