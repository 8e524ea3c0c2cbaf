"""How a command finds its vault."""

import argparse
import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from remefs.cli.progress import wait_for_keywords
from remefs.errors import RemefsError
from remefs.rpc.connection import Connection
from remefs.rpc.locate import is_bucket, locate
from remefs.rpc.visit import visit
from remefs.spaces import ROOT, Space
from remefs.vault.access import Access, Caller
from remefs.vault.changes import this_process
from remefs.vault.home import Home
from remefs.vault.mounts import absolute, mounts


def add_vault_arguments(parser: argparse.ArgumentParser, *, space: bool = False) -> None:
    """Only a command that keeps to a `space` offers one, so that none can ignore it."""
    parser.add_argument("--vault", metavar="PATH", help="a source or a mountpoint (default: $REMEFS_VAULT, or here)")
    if space:
        parser.add_argument("--space", metavar="NAME", help="one person's or project's part of it, such as shop/ana")
    add_settings_argument(parser)


def space_given(arguments: argparse.Namespace) -> Space:
    name = getattr(arguments, "space", None)
    return ROOT if name is None else Space.named(name)


def add_settings_argument(parser: argparse.ArgumentParser) -> None:
    meaning = "settings, if it is not mounted"
    parser.add_argument("-o", dest="options", action="append", default=[], metavar="KEY=VALUE", help=meaning)


def settings_given(arguments: argparse.Namespace) -> tuple[dict[str, str], str | None]:
    """And the working folder."""
    if not arguments.options:
        return {}, None
    from remefs.mount.options import parse_options

    options = parse_options(arguments.options)
    return options.settings, options.workdir


@contextlib.contextmanager
def connect(
    arguments: argparse.Namespace,
    *,
    brief: bool = True,
    may_fetch: bool = False,
    indexed: bool = False,
    at_root: bool = False,
    searching: bool = False,
) -> Iterator[Connection]:
    """With `may_fetch`, a bucket that is new to this machine gets a working folder. `indexed` waits for keywords.

    With `at_root`, the command acts on a space as the vault's owner, and passes `--space` on itself. One that is only
    `searching` also works in a sandbox.
    """
    settings, workdir = settings_given(arguments)
    named = arguments.vault or os.environ.get("REMEFS_VAULT")
    home = locate(named, settings, workdir, may_be_new=may_fetch and is_bucket(named or ""))
    caller = Caller(this_process(arguments.parser.prog), Access(space=ROOT if at_root else space_given(arguments)))
    with (
        visit(home, settings, caller)
        if searching
        else contextlib.closing(Connection(home, settings, brief=brief, caller=caller))
    ) as vault:
        if indexed:
            wait_for_keywords(vault)
        yield vault


def roots_of(home: Home) -> list[Path]:
    """The vault's folder, and wherever it is mounted."""
    return [home.root, *(mount.point for mount in mounts() if mount.source == home.root and not mount.of_a_space)]


def vault_path(home: Home, typed: str, space: Space = ROOT) -> str:
    """From the vault's or the space's root. It is read from the working directory if that is inside, else the root."""
    roots = [root / space.folder for root in roots_of(home)]
    here = Path.cwd() if any(map(Path.cwd().is_relative_to, roots)) else roots[0]
    plain = Path(os.path.normpath(here / os.path.expanduser(typed)))
    for path in (plain, absolute(str(plain.parent)) / plain.name):
        if root := next(filter(path.is_relative_to, roots), None):
            return "/".join(path.relative_to(root).parts)
    raise RemefsError(f"{typed} is outside the {'space' if space else 'vault'} {roots[0]}")


def show(text: str) -> None:
    print(text, end="", flush=True)


def agrees(question: str) -> bool:
    show(f"{question} [y/N] ")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def show_warnings(vault: Connection) -> None:
    for warning in json.loads(vault.call("status_page", as_json=True))["warnings"]:
        print(f"remefs: warning: {warning}", file=sys.stderr)
