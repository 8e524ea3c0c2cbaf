"""remefs export"""

import argparse
import contextlib
import os
import shutil
from pathlib import Path

from remefs.cli.progress import bars, wait_until
from remefs.cli.vaults import add_vault_arguments, connect, show, vault_path
from remefs.errors import RemefsError
from remefs.vault.folder import Folder
from remefs.vault.layout import parent
from remefs.vault.mounts import absolute, mounts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("destination", metavar="DESTINATION", help="a new or empty folder")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="notes or folders (default: the whole vault)")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    destination = absolute(arguments.destination)
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise RemefsError(f"{destination} is not empty; give a new folder")
    with connect(arguments) as vault:
        root = vault.home.root
        if any(map(destination.is_relative_to, [root, *(mount.point for mount in mounts() if mount.source == root)])):
            raise RemefsError(f"{destination} is inside the vault; give a folder outside it")
        wait_until(lambda: vault.call("progress"), "keywords_idle")
        paths = vault.call("select", tops=[vault_path(vault.home, path) for path in arguments.paths])
    copied = 0
    with contextlib.closing(Folder(root)) as folder, bars() as draw:
        _make_folder(folder, "", destination)
        for done, path in enumerate(paths):
            draw({"Copying files": len(paths) - done})
            with contextlib.suppress(FileNotFoundError):  # It was removed a moment ago.
                _copy(folder, path, destination)
                copied += 1
    show(f"Exported {copied} files to {destination}\n")


def _copy(folder: Folder, path: str, destination: Path) -> None:
    """As with `cp`, modes are kept as far as the umask allows."""
    with folder.reader(path) as source:
        _make_folder(folder, parent(path), destination)
        status = os.fstat(source.fileno())
        with open(os.open(destination / path, os.O_WRONLY | os.O_CREAT, status.st_mode & 0o777), "wb") as copy:
            shutil.copyfileobj(source, copy)
    os.utime(destination / path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _make_folder(folder: Folder, path: str, destination: Path) -> None:
    if not (destination / path).is_dir():
        if parent(path):
            _make_folder(folder, parent(path), destination)
        (destination / path).mkdir(folder.stat(path).st_mode & 0o777 | 0o700, parents=True)
