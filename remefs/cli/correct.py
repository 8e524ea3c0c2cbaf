import argparse

from remefs.cli.vaults import add_vault_arguments, connect, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("claim", metavar="CLAIM", help="some of its words, its id, or PATH#L7; + to add a claim")
    parser.add_argument("text", metavar="SENTENCE", help="what is true, as a sentence that stands alone")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments) as vault:
        show(vault.change("correct", claim=arguments.claim, text=arguments.text)["text"])
