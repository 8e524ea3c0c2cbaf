import argparse

import shtab

from remefs.cli import COMMANDS, build_parser

_FOLDERS = ("SOURCE", "MOUNTPOINT", "FOLDER", "DESTINATION")
_FILES = ("PATH", "FILE", "FROM", "TO", "SET", "CHANGE|PATH")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell that will read the script")


def run(arguments: argparse.Namespace) -> None:
    parser = build_parser(list(COMMANDS), configured=True)
    _complete_paths(parser)
    print(shtab.complete(parser, arguments.shell))


def _complete_paths(parser: argparse.ArgumentParser) -> None:
    """Marked here by their names in the help, so that no other command has to import shtab."""
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _complete_paths(command)
        elif action.metavar in (*_FOLDERS, *_FILES):
            vars(action)["complete"] = shtab.DIRECTORY if action.metavar in _FOLDERS else shtab.FILE
