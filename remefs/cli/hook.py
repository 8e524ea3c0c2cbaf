import argparse
import contextlib
import json
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from remefs.agents.adapters import CODING_AGENTS, parse_event
from remefs.agents.arrivals import note_arrival
from remefs.agents.base import CodingAgent, HookEvent
from remefs.agents.hook import Hook
from remefs.config.environment import complete_environment
from remefs.config.folders import split_folders, split_options
from remefs.errors import RemefsError, cause
from remefs.notes.quoting import inert
from remefs.rpc.locate import locate
from remefs.spaces import ROOT, Space
from remefs.vault.home import Home

_DEADLINE = 5
_LONGEST_EVENT = 32 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    # Not `add_vault_arguments`, whose module would slow down every prompt.
    parser.add_argument("--vault", metavar="PATH", help="a source or a mountpoint (default: $REMEFS_VAULT, or here)")
    parser.add_argument(
        "-o", dest="options", action="append", default=[], metavar="KEY=VALUE", help="settings, if it is not mounted"
    )
    parser.add_argument("--space", metavar="NAME", help="the space to keep to (default: the project's)")
    parser.add_argument("--agent", choices=CODING_AGENTS, default="claude-code", help="(default: %(default)s)")
    parser.add_argument("--token-file", type=Path, metavar="FILE", help="holds the token, if --vault is a URL")
    parser.add_argument("--keep", action="store_true", help=argparse.SUPPRESS)


def never_failing(work: Callable[[], int]) -> int:
    try:
        work()
    except SystemExit:
        pass
    except BaseException as error:
        _complain(cause(error))
    return 0


def run(arguments: argparse.Namespace) -> None:
    # `remefs connect` has checked them, and the real parser is slow to import.
    pairs = (pair.partition("=") for text in arguments.options for pair in split_options(text))
    settings = {key: value for key, _, value in pairs}
    if arguments.keep:
        _be_daemon(arguments.vault, settings)
    if os.environ.get("REMEFS_CHAT_CALL"):  # remefs itself has asked the agent.
        return
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_DEADLINE)
    try:
        given = json.loads(sys.stdin.buffer.read(_LONGEST_EVENT))
    except ValueError as error:
        raise RemefsError(f"the event on standard input is not JSON: {cause(error)}") from None
    agent, event = parse_event(given, arguments.agent)
    arrival = (agent.name, arguments.vault or "", event.kind)
    note_arrival(*arrival, "the hook did not finish")
    try:
        answer = _hook(arguments, settings, agent, event).answer()
    except Exception as error:
        note_arrival(*arrival, cause(error))
        raise
    note_arrival(*arrival)
    if answer:
        print(answer, flush=True)


def _hook(arguments: argparse.Namespace, settings: dict[str, str], agent: CodingAgent, event: HookEvent) -> Hook:
    named = arguments.vault or os.environ.get("REMEFS_VAULT")
    space = ROOT if arguments.space is None else Space.named(arguments.space)
    if named and arguments.token_file:
        from remefs.agents.server import ServerHook

        return ServerHook(named, arguments.token_file, settings, agent, event, space)
    only, workdir = settings.pop("only", None), settings.pop("workdir", None)
    home = locate(named, settings, workdir, may_be_new=True)
    daemon = ["-P", "-m", "remefs", "hook", "--keep", f"--vault={home.root}"]
    daemon += [word for key, value in settings.items() for word in ("-o", f"{key}={value}")]
    folders = [] if only is None else split_folders(only, home.root)
    return Hook(home, agent, event, folders, daemon, space)


def _be_daemon(root: str, settings: dict[str, str]) -> None:
    """Be the background owner. The hook that started it reads its status."""
    import logging

    from remefs.agents.daemon import serve
    from remefs.cli.daemon import log_to, use_few_arenas

    complete_environment()
    home = Home(Path(root))
    use_few_arenas()
    log_to(home.log)
    try:
        serve(home, settings)
    except Exception as error:
        logging.getLogger(__name__).error("%s", cause(error), exc_info=not isinstance(error, RemefsError))
        os._exit(1)
    os._exit(0)


def _give_up(*_: object) -> None:
    _complain(f"the hook gave up after {_DEADLINE} s")
    os._exit(0)


def _complain(words: str) -> None:
    with contextlib.suppress(OSError):
        os.write(2, f"remefs: {inert(words)}\n".encode())
