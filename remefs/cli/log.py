import argparse

from remefs.cli.vaults import add_vault_arguments, connect, show, space_given, vault_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="a file, shown with diffs, or a folder")
    parser.add_argument("--since", metavar="TIME", help="such as 2026-03-10T14:05, yesterday or 2h")
    parser.add_argument("-n", "--limit", type=int, default=50, metavar="CHANGES", help="the most to show (default: 50)")
    parser.add_argument("-p", "--diff", action="store_true", help="show diffs for a folder too")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments) as vault:
        path = vault_path(vault.home, arguments.path, space_given(arguments)) if arguments.path else ""
        limit = max(1, min(arguments.limit, 10**9))
        show(
            vault.call(
                "log", path=path, since=arguments.since, limit=limit, diffs=arguments.diff, as_json=arguments.json
            )
        )
