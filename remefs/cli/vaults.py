"""How a command finds its vault."""

import argparse
import contextlib
import os
import sys
from pathlib import Path

from remefs.errors import RemefsError
from remefs.mount.points import absolute, mounts
from remefs.service.connection import Connection
from remefs.service.sources import canonical_remote, is_bucket, working_folder
from remefs.vault.home import Home
from remefs.vault.layout import STATE


def add_vault_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vault", metavar="PATH", help="a source or a mountpoint (default: $REMEFS_VAULT, or here)")
    parser.add_argument(
        "-o", dest="options", action="append", default=[], metavar="KEY=VALUE", help="settings, if it is not mounted"
    )


def find_home(named: str | None) -> Home:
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


def _copy_of(remote: str, workdir: str | None, may_fetch: bool) -> Home:
    """This machine's copy of a bucket's vault."""
    homes = (Home(mount.source) for mount in mounts()[::-1])
    if not workdir and (mounted := next((h for h in homes if h.remembered_options().get("remote") == remote), None)):
        return mounted
    home = Home(absolute(workdir) if workdir else working_folder(remote), create=may_fetch)
    if not may_fetch and home.remembered_options().get("remote") != remote:  # It would pass for an empty memory.
        raise RemefsError(f"this machine has no copy of {remote}; mount it, or run `remefs sync --vault {remote}`")
    return home


def connect(
    arguments: argparse.Namespace, *, brief: bool = True, may_fetch: bool = False
) -> contextlib.closing[Connection]:
    """With `may_fetch`, a bucket that is new to this machine is given a working folder."""
    settings, workdir = {}, None
    if arguments.options:
        from remefs.mount.options import parse_options

        options = parse_options(arguments.options)
        settings, workdir = options.settings, options.workdir
    named = arguments.vault or os.environ.get("REMEFS_VAULT")
    if named and is_bucket(named):
        settings["remote"] = canonical_remote(named)
        home = _copy_of(settings["remote"], workdir, may_fetch)
    else:
        home = find_home(named)
    return contextlib.closing(Connection(home, settings, brief=brief))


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
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.flush()
