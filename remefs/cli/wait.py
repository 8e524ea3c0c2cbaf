"""remefs wait"""

import argparse
import json
import sys

from remefs.cli.progress import wait_until
from remefs.cli.vaults import add_vault_arguments, connect


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keywords", action="store_true", help="return once keywords are indexed")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments, brief=arguments.keywords) as vault:
        wait_until(
            lambda: vault.call("progress", hurry=not arguments.keywords),
            "keywords_idle" if arguments.keywords else "idle",
        )
        for warning in json.loads(vault.call("status_page", as_json=True))["warnings"]:
            print(f"remefs: warning: {warning}", file=sys.stderr)
