import argparse

from remefs.cli.progress import wait_for_keywords
from remefs.cli.vaults import add_vault_arguments, connect, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments) as vault:
        if vault.owns:
            wait_for_keywords(vault)
        show(vault.call("status_page", as_json=arguments.json))
