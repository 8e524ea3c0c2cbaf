import argparse

from remefs.cli.vaults import add_vault_arguments, connect, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("claim", nargs="+", metavar="CLAIM", help="some of its words, its id, or PATH#L7")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments) as vault:
        show(vault.change("forget", claim=" ".join(arguments.claim))["text"])
