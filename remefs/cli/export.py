import argparse
import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from remefs.cli.progress import bars, wait_for_keywords
from remefs.cli.vaults import add_settings_argument, connect, roots_of, show, space_given, vault_path
from remefs.errors import RemefsError
from remefs.experience.trajectories import Trajectory, as_files
from remefs.layout import parent
from remefs.rpc.connection import Connection
from remefs.vault.folder import Folder
from remefs.vault.modes import may_enter
from remefs.vault.mounts import absolute


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("destination", metavar="DESTINATION", help="a new or empty folder")
    parser.add_argument(
        "paths", nargs="*", default=[], metavar="PATH", help="notes or folders (default: the whole vault)"
    )
    parser.add_argument("--trajectories", action="store_true", help="write masked training data, and no notes")
    parser.add_argument(
        "--vault",
        dest="vaults",
        action="append",
        default=[],
        metavar="PATH",
        help="a source or a mountpoint (default: $REMEFS_VAULT, or here); repeat it to pool trajectories",
    )
    parser.add_argument("--space", metavar="NAME", help="only this space and those below it, as a vault of its own")
    add_settings_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    destination = absolute(arguments.destination)
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise RemefsError(f"{destination} is not empty; give a new folder")
    if arguments.trajectories:
        _export_trajectories(arguments, destination)
    else:
        _export_files(arguments, destination)


@contextlib.contextmanager
def _open(named: str | None, arguments: argparse.Namespace, destination: Path) -> Iterator[Connection]:
    with connect(argparse.Namespace(**vars(arguments), vault=named), at_root=not arguments.trajectories) as vault:
        if any(map(destination.is_relative_to, roots_of(vault.home))):
            raise RemefsError(f"{destination} is inside the vault; give a folder outside it")
        wait_for_keywords(vault)
        yield vault


def _export_trajectories(arguments: argparse.Namespace, destination: Path) -> None:
    if arguments.paths:
        raise RemefsError("--trajectories takes no PATH; to pool vaults, give --vault before each")
    found: list[Trajectory] = []
    for named in arguments.vaults or [None]:
        with _open(named, arguments, destination) as vault:
            rows = vault.call("trajectories")
        found += (Trajectory(row["source"], row["prompt"], tuple(row["good"]), tuple(row["bad"])) for row in rows)
    if not (files := as_files(found)):
        raise RemefsError("there is nothing to export yet: no feedback, opened hit, review decision or correction")
    destination.mkdir(0o700, parents=True, exist_ok=True)
    for name, lines in files.items():
        (destination / name).touch(0o600)  # The folder may have been there, and open.
        (destination / name).write_text("".join(f"{line}\n" for line in lines), "utf-8", "replace")
        show(f"{len(lines):6} rows in {destination / name}\n")


def _export_files(arguments: argparse.Namespace, destination: Path) -> None:
    if len(arguments.vaults) > 1:
        raise RemefsError("only --trajectories can pool vaults; give one --vault")
    space = space_given(arguments)
    with _open(next(iter(arguments.vaults), None), arguments, destination) as vault:
        tops = [vault_path(vault.home, path, space) for path in arguments.paths]
        paths = vault.call("exported", tops=tops, space=list(space.ids) or None)
    copied = 0
    with contextlib.closing(Folder(vault.home.root / space.folder)) as folder, bars() as draw:
        _make_folder(folder, "", destination)
        _narrow(destination, folder.stat(""))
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
            _narrow(destination / path, status)
            shutil.copyfileobj(source, copy)
    os.utime(destination / path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _make_folder(folder: Folder, path: str, destination: Path) -> None:
    if not (destination / path).is_dir():
        if parent(path):
            _make_folder(folder, parent(path), destination)
        (destination / path).mkdir(folder.stat(path).st_mode & 0o777 | 0o700, parents=True)
        _narrow(destination / path, folder.stat(path))


def _narrow(copy: Path, original: os.stat_result) -> None:
    """A copy may have another group than its original, and the destination may have been there already."""
    status = copy.stat()
    if (mode := status.st_mode & (0o7000 | may_enter(original, status.st_gid))) != status.st_mode & 0o7777:
        copy.chmod(mode)
