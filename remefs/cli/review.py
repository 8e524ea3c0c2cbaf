import argparse
import json

from remefs.cli.vaults import add_vault_arguments, connect, show
from remefs.errors import RemefsError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="[accept|reject] ID", help="with no verb, show their diffs; with nothing, list them"
    )
    parser.add_argument("--all", action="store_true", help="accept or reject all that wait")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    verb, *names = arguments.words or [""]
    if arguments.all and names:
        raise RemefsError("give either IDs or --all, not both")
    with connect(arguments, indexed=True) as vault:
        if verb not in ("accept", "reject"):
            show(vault.call("review_page", names=arguments.words, as_json=arguments.json))
            return
        if arguments.all:
            names = [row["name"] for row in json.loads(vault.call("review_page", names=[], as_json=True))["proposals"]]
        elif not names:
            raise RemefsError(f"say what to {verb}: an ID from `remefs review`, or --all")
        if not names:
            show("Nothing waits for review.\n")
        for name in names:
            show(vault.change("decide", name=name, accept=verb == "accept")["text"])
