import argparse

from remefs.cli.vaults import add_vault_arguments, connect, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the diff, and write nothing")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments, indexed=True) as vault:
        show(vault.call("dream", dry_run=arguments.dry_run))
