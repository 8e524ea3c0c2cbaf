import argparse

from remefs.cli.vaults import add_vault_arguments, connect, settings_given, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the diff, and write nothing")
    parser.add_argument("--redo", action="store_true", help="make the dream's claims again; a person's are left alone")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    with connect(arguments, indexed=True) as vault:
        if arguments.redo:
            from remefs.learn.redo import redo_claims

            show(redo_claims(vault, settings_given(arguments)[0], dry_run=arguments.dry_run))
        else:
            show(vault.call("dream", dry_run=arguments.dry_run))
