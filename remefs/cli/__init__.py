"""The `remefs` command: one module for each subcommand, imported only when it is the one that runs."""

import argparse
import contextlib
import importlib
import os
import sys

from remefs.cli.output import guard_output
from remefs.errors import RemefsError, cause, refuse_windows

COMMANDS = {
    "mount": "mount a vault",
    "umount": "unmount a vault",
    "search": "print the passages that best answer a question",
    "status": "show pending work and files that need attention",
    "wait": "block until background work is done",
    "log": "list changes, or a file's versions",
    "undo": "take back a change",
    "mv": "move a note or folder and mend the links to it",
    "export": "write a plain copy of all or part of a vault",
    "spaces": "list the spaces of people and projects, or rename one",
    "sync": "exchange changes with the remote now",
    "import": "copy in a folder or an export of old chats",
    "capture": "make cards of the transcripts and documents that have none",
    "dream": "fold new cards into lasting notes",
    "review": "list, accept or reject the changes that wait for a person",
    "correct": "replace a claim with what is true",
    "forget": "take a claim out of the profile and the context",
    "erase": "remove a file or a phrase, and what derives from it, beyond recovery",
    "eval": "score searches against questions whose evidence is known",
    "learn": "train a search policy on the vault's use, and adopt it if it wins",
    "serve": "serve the HTTP API and Studio",
    "mcp": "serve the vault to an MCP client",
    "connect": "set Claude Code or another agent up to use a vault",
    "hook": "answer an agent's hook event on standard input",
    "doctor": "check this machine and the vault",
    "completion": "print a completion script for a shell",
    "systemd": "print a systemd user unit that keeps a vault mounted",
    "install-helper": "make `mount -t remefs` and fstab lines work",
}


def main() -> int:
    guard_output()
    try:
        refuse_windows()
    except RemefsError as error:
        print(f"remefs: {error}", file=sys.stderr)
        return 1
    words = sys.argv[1:]
    if words[:1] == ["hook"]:  # To an agent, status 2 means "block the prompt", so even bad usage gives 0.
        from remefs.cli.hook import never_failing

        code = never_failing(lambda: _dispatch(words))
    else:
        code = _dispatch(words)
    # A thread may still be loading a model, and native code aborts if the interpreter is torn down under it.
    if (threading := sys.modules.get("threading")) and threading.active_count() > 1:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(code)
    return code


def build_parser(names: list[str], *, configured: bool) -> argparse.ArgumentParser:
    """A command's module is imported only to configure its arguments."""
    parser = argparse.ArgumentParser(
        prog="remefs",
        description="Long-term memory for AI agents, as a folder.",
        epilog="Start with `remefs mount ~/memory ~/mnt`, and read ~/mnt/HELP.md. Each command has its own --help.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name in names:
        summary = COMMANDS[name]
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if configured:
            module = importlib.import_module(f"remefs.cli.{name.replace('-', '_')}{'_' * (name == 'import')}")
            module.configure(command)
            command.set_defaults(run=module.run, parser=command)
    return parser


def _dispatch(words: list[str]) -> int:
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    chosen = words[0] if words and not words[0].startswith("-") else None
    if chosen is not None and chosen not in COMMANDS:
        from difflib import get_close_matches

        near = get_close_matches(chosen.lower(), COMMANDS, 1)
        guess = f"did you mean `remefs {near[0]}`?" if near else "`remefs --help` lists them"
        print(f"remefs: there is no command {chosen!r}; {guess}", file=sys.stderr)
        return 2
    parser = build_parser([chosen] if chosen else list(COMMANDS), configured=bool(chosen))
    arguments, extra = parser.parse_known_args(words)
    if extra:  # With the command's own usage, which argparse would not show.
        getattr(arguments, "parser", parser).error(f"unrecognized arguments: {' '.join(extra)}")
    if arguments.version:
        from importlib.metadata import version

        print("remefs", version("remefs"))
        return 0
    if "run" not in arguments:
        parser.print_help()
        return 2
    try:
        return int(arguments.run(arguments) or 0)
    except RemefsError as error:
        print(f"remefs: {error}", file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"remefs: {f'{error.filename}: ' if error.filename else ''}{cause(error)}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
