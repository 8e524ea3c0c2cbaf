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


class _Fix(argparse.Action):
    """Makes the command up to here safe for an agent to run unasked, whatever it adds."""

    def __call__(self, parser: object, namespace: argparse.Namespace, *_: object) -> None:
        namespace.fixed = namespace.fixed or (namespace.vault, list(namespace.options), namespace.space)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY")
    parser.add_argument("--json", action="store_true", help="print JSON")
    for key, (value, meaning) in _OPTIONS.items():
        flags = [f"--{key}", *([f"-{key}"] if len(key) == 1 else [])]
        parser.add_argument(*flags, action="append", default=[], metavar=value, help=meaning)
    add_vault_arguments(parser, space=True)
    parser.add_argument("--fixed", action=_Fix, nargs=0, help="refuse a later --vault, -o, or change of --space")


def run(arguments: argparse.Namespace) -> None:
    if arguments.fixed not in (None, *((arguments.vault, arguments.options, at) for at in (None, arguments.space))):
        raise RemefsError("after --fixed, the vault, its settings and its space cannot be changed")
    with connect(arguments, searching=True) as vault:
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
