import argparse

from remefs.cli.progress import wait_until
from remefs.cli.vaults import add_vault_arguments, connect, show_warnings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keywords", action="store_true", help="return once keywords are indexed")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments, brief=arguments.keywords, indexed=arguments.keywords) as vault:
        if not arguments.keywords:
            wait_until(lambda: vault.call("progress", hurry=True), "idle")
        show_warnings(vault)
