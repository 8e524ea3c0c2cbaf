"""remefs dream"""

import argparse

from remefs.cli.progress import wait_until
from remefs.cli.vaults import add_vault_arguments, connect, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the diff, and write nothing")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments) as vault:
        wait_until(lambda: vault.call("progress"), "keywords_idle")
        show(vault.call("dream", dry_run=arguments.dry_run))
