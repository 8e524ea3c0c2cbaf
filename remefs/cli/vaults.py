"""How a command finds its vault."""

import argparse
import contextlib
import os
import sys
from pathlib import Path

from remefs.errors import RemefsError
from remefs.rpc.connection import Connection
from remefs.rpc.locate import canonical_remote, copy_of, find_home, is_bucket
from remefs.vault.access import Caller
from remefs.vault.changes import this_process
from remefs.vault.home import Home
from remefs.vault.mounts import absolute, mounts


def add_vault_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vault", metavar="PATH", help="a source or a mountpoint (default: $REMEFS_VAULT, or here)")
    parser.add_argument(
        "-o", dest="options", action="append", default=[], metavar="KEY=VALUE", help="settings, if it is not mounted"
    )


def settings_given(arguments: argparse.Namespace) -> tuple[dict[str, str], str | None]:
    """And the working folder."""
    if not arguments.options:
        return {}, None
    from remefs.mount.options import parse_options

    options = parse_options(arguments.options)
    return options.settings, options.workdir


def connect(
    arguments: argparse.Namespace, *, brief: bool = True, may_fetch: bool = False
) -> contextlib.closing[Connection]:
    """With `may_fetch`, a bucket that is new to this machine is given a working folder."""
    settings, workdir = settings_given(arguments)
    named = arguments.vault or os.environ.get("REMEFS_VAULT")
    if named and is_bucket(named):
        settings["remote"] = canonical_remote(named)
        home = copy_of(settings["remote"], workdir, may_fetch)
    else:
        home = find_home(named)
    return contextlib.closing(
        Connection(home, settings, brief=brief, caller=Caller(this_process(arguments.parser.prog)))
    )


def vault_path(home: Home, typed: str) -> str:
    """From the vault's root. It is read from the working directory if that is in the vault, else from the root."""
    roots = [home.root, *(mount.point for mount in mounts() if mount.source == home.root)]
    here = Path.cwd() if any(map(Path.cwd().is_relative_to, roots)) else home.root
    plain = Path(os.path.normpath(here / os.path.expanduser(typed)))
    for path in (plain, absolute(str(plain.parent)) / plain.name):
        if root := next(filter(path.is_relative_to, roots), None):
            return "/".join(path.relative_to(root).parts)
    raise RemefsError(f"{typed} is outside the vault {home.root}")


def show(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()
