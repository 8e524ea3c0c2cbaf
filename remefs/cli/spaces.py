import argparse
import json

from remefs.cli import sorting
from remefs.cli.vaults import add_vault_arguments, connect, show
from remefs.notes.encoding import one_line
from remefs.spaces import Space

_ALL = 1_000_000


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    listing = actions.add_parser("list", help="list the spaces, with their size and last use")
    listing.add_argument("within", nargs="?", default="", metavar="NAME", help="only those below this space")
    listing.add_argument("--json", action="store_true", help="print JSON")
    add_vault_arguments(listing)
    listing.set_defaults(action=_list)
    sort = actions.add_parser("sort", help="move the root's chats with coding agents to their projects' spaces")
    sorting.configure(sort)
    sort.set_defaults(action=sorting.run)
    moving = actions.add_parser("mv", help="rename a space, or move it below another, with its children")
    moving.add_argument("old", metavar="FROM", help="such as shop/ana")
    moving.add_argument("new", metavar="TO", help="its whole new name")
    add_vault_arguments(moving)
    moving.set_defaults(action=_move)


def run(arguments: argparse.Namespace) -> None:
    arguments.action(arguments)


def _move(arguments: argparse.Namespace) -> None:
    old, new = Space.named(arguments.old), Space.named(arguments.new)
    with connect(arguments) as vault:
        count = vault.change("move_space", old=list(old.ids), new=list(new.ids))
    show(f"Moved {count} files from {one_line(old.name)} to {one_line(new.name)}.\n")
    show("Tokens and hooks that name the old space still do; replace them.\n")


def _list(arguments: argparse.Namespace) -> None:
    with connect(arguments) as vault:
        found = vault.call("spaces", within=arguments.within, limit=_ALL)
    if arguments.json:
        show(json.dumps(found, indent=2) + "\n")
    elif not found["spaces"]:
        show("There are no spaces.\n")
    else:
        show(f"{'FILES':>7} {'BYTES':>13}  {'LAST USED':10}  {'KIND':7}  NAME\n")
        for row in found["spaces"]:
            size = f"{row['files']:7,} {row['bytes']:13,}"
            show(f"{size}  {row['last_used'] or 'never':10}  {row['kind']:7}  {one_line(row['name'])}\n")
