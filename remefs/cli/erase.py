import argparse
import sys

from remefs.cli.vaults import add_vault_arguments, agrees, connect, show, space_given, vault_path
from remefs.errors import RemefsError


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("path", nargs="?", metavar="PATH", help="a file or a folder, also one that was deleted")
    what.add_argument("--text", metavar="PHRASE", help="erase the lines that hold this, in any letter case")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    parser.add_argument("--dry-run", action="store_true", help="only show what would go")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> int:
    space = space_given(arguments)
    if not space and arguments.path is None and arguments.text is None:
        arguments.parser.error("one of the arguments PATH --text --space is required")
    if space and arguments.path == "":  # As from a variable that was not set. It must not mean the whole space.
        raise RemefsError("the path is empty; to erase the whole space, give none")
    with connect(arguments, at_root=True) as vault:
        what = {"path": arguments.path and vault_path(vault.home, arguments.path, space), "text": arguments.text}
        what |= {"space": list(space.ids)} if space else {}
        agreed = None
        if arguments.dry_run or not arguments.yes:
            preview = vault.call("erase_preview", **what)
            show(preview["text"])
            if arguments.dry_run:
                return 0
            if not sys.stdin or not sys.stdin.isatty():
                raise RemefsError("there is no terminal to ask on, so nothing was erased; add --yes to go ahead")
            if not agrees("Erase this here, in the bucket and on every replica? It cannot be undone."):
                show("Nothing was erased.\n")
                return 1
            agreed = preview["token"]
        show(vault.change("erase", agreed=agreed, **what))
    return 0
