"""How a command finds its vault."""

import argparse
import contextlib
import os
import sys
from pathlib import Path

from remefs.errors import RemefsError
from remefs.mount.points import absolute, mounts
from remefs.service.connection import Connection
from remefs.vault.home import Home
from remefs.vault.layout import STATE


def add_vault_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vault", metavar="PATH", help="a source or a mountpoint (default: $REMEFS_VAULT, or here)")
    parser.add_argument(
        "-o", dest="options", action="append", default=[], metavar="KEY=VALUE", help="settings, if it is not mounted"
    )


def find_home(named: str | None) -> Home:
    named = named or os.environ.get("REMEFS_VAULT")
    path = absolute(named or ".")
    known = mounts()[::-1]
    for folder in (path, *path.parents):
        if mount := next((mount for mount in known if folder in (mount.point, mount.source)), None):
            return Home(mount.source, read_only=mount.read_only)
        if (folder / STATE).is_dir() and (folder == path or not named):
            return Home(folder)
    if not named:
        raise RemefsError("there is no vault here; give --vault PATH or set REMEFS_VAULT")
    if not path.is_dir():
        raise RemefsError(f"{path} is not a folder")
    if inside := next((folder for folder in path.parents if (folder / STATE).is_dir() and folder != Path.home()), None):
        return Home(inside)
    if not any(path.iterdir()):
        raise RemefsError(f"{path} is empty and nothing is mounted on it; give the source, or mount it")
    return Home(path)


def connect(arguments: argparse.Namespace, *, brief: bool = True) -> contextlib.closing[Connection]:
    settings = {}
    if arguments.options:
        from remefs.mount.options import parse_options

        settings = parse_options(arguments.options).settings
    return contextlib.closing(Connection(find_home(arguments.vault), settings, brief=brief))


def show(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.flush()
