"""remefs export"""

import argparse
import contextlib
import os
import shutil
import stat

from remefs.cli.progress import bars, wait_until
from remefs.cli.vaults import add_vault_arguments, connect, show, vault_path
from remefs.errors import RemefsError
from remefs.mount.points import absolute, mounts
from remefs.vault.folder import Folder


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
    destination.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(Folder(root)) as folder, bars() as draw:
        for done, path in enumerate(paths):
            draw({"Copying files": len(paths) - done})
            (destination / path).parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileNotFoundError), folder.reader(path) as source:
                status = os.fstat(source.fileno())
                with open(
                    os.open(destination / path, os.O_WRONLY | os.O_CREAT, stat.S_IMODE(status.st_mode) & 0o777), "wb"
                ) as copy:
                    shutil.copyfileobj(source, copy)
                os.utime(destination / path, ns=(status.st_atime_ns, status.st_mtime_ns))
    show(f"Exported {len(paths)} files to {destination}\n")
