import argparse

from remefs.cli.progress import wait_for_keywords
from remefs.cli.vaults import add_vault_arguments, connect, show, vault_path
from remefs.errors import RemefsError

_OPTIONS = {
    "in": ("FOLDER", "only in this folder"),
    "tag": ("TAG", "only in notes with this tag"),
    "since": ("DATE", "only from this day on"),
    "until": ("DATE", "only up to this day"),
    "asof": ("DATE", "what held on this day, before later corrections"),
    "k": ("HITS", "at most this many hits"),
    "budget": ("TOKENS", "the size of the reply"),
    "hops": ("HOPS", "how many links and mentions to follow"),
    "preset": ("NAME", "such as deep, support, coding or personal"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY")
    parser.add_argument("--json", action="store_true", help="print JSON")
    for key, (value, meaning) in _OPTIONS.items():
        flags = [f"--{key}", *([f"-{key}"] if len(key) == 1 else [])]
        parser.add_argument(*flags, action="append", default=[], metavar=value, help=meaning)
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments) as vault:
        options = [
            (key, vault_path(vault.home, value) or "." if key == "in" and value.startswith(("/", ".")) else value)
            for key in _OPTIONS
            for value in getattr(arguments, key)
        ]
        if vault.owns:
            wait_for_keywords(vault)
        reply = vault.call("reply", text=" ".join(arguments.query), options=options, as_json=arguments.json)
    if reply["error"]:
        raise RemefsError(reply["error"])
    show(reply["text"])
