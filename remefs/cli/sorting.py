import argparse

from remefs.cli.vaults import add_vault_arguments, connect, show
from remefs.notes.encoding import one_line


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show where the chats would go, and move none")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments) as vault:
        found = vault.change("sort_spaces", dry_run=arguments.dry_run)
    for name, count in sorted(found["projects"].items()):
        show(f"{count:5} {'chat ' if count == 1 else 'chats'}  {name}\n")
    for path in found["left"]:
        show(f"Left {one_line(path)}: its project has a chat of that name.\n")
    if not found["projects"]:
        show("Nothing to sort.\n")
    else:
        show("Nothing was changed.\n" if arguments.dry_run else "Sorted. `remefs undo` puts it all back.\n")
