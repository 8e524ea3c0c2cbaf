import argparse
import sys

from remefs.cli.vaults import add_vault_arguments, connect, show, space_given, vault_path
from remefs.notes.encoding import one_line


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="FROM", help="a note or a folder")
    parser.add_argument("new", metavar="TO", help="its new path, or a folder to move it into")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    space = space_given(arguments)
    with connect(arguments, indexed=True, at_root=True) as vault:
        old, new = (space.outer(vault_path(vault.home, path, space)) for path in (arguments.old, arguments.new))
        result = vault.change("move", old=old, new=new + "/" * arguments.new.endswith("/"))
    show("".join(f"moved {one_line(source)} to {one_line(target)}\n" for source, target in result["moved"].items()))
    show("".join(f"mended links in {one_line(path)}\n" for path in result["mended"]))
    for problem in result["unmended"]:
        print(f"remefs: warning: links not mended in {one_line(problem)}", file=sys.stderr)
