import argparse
import contextlib
import sys
import time

from remefs.errors import RemefsError, VaultBusy
from remefs.mount.points import is_dead, unmount
from remefs.vault.home import Home
from remefs.vault.mounts import absolute, mount_at, mounts

_PATIENCE, _EXPLAIN_AFTER = 60.0, 2.0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mountpoint", metavar="MOUNTPOINT", help="where the vault appears, not its source")
    parser.add_argument("-z", "--lazy", action="store_true", help="detach now, and end once its files are closed")


def run(arguments: argparse.Namespace) -> None:
    point = absolute(arguments.mountpoint)
    mount = mount_at(point)
    if mount is None:
        at = next((f"; it is mounted at {other.point}" for other in mounts() if other.source == point), "")
        raise RemefsError(f"{point} is not a remefs mount{at}")
    lazy = arguments.lazy or is_dead(point)
    unmount(point, lazy=lazy)
    if not lazy:
        home = Home(mount.source, read_only=mount.read_only)
        _wait_for_the_daemon(home)
        if words := home.take_last_words():
            print(f"remefs: warning: {words}", file=sys.stderr)


def _wait_for_the_daemon(home: Home) -> None:
    """So that the vault can be copied or mounted as soon as this command returns."""
    start, quiet = time.monotonic(), not sys.stderr.isatty()
    while (waited := time.monotonic() - start) < _PATIENCE and home.local.is_dir():
        if waited > _EXPLAIN_AFTER and not quiet:
            print("Unmounted. Waiting for the last changes to be saved and sent.", file=sys.stderr)
            quiet = True
        with contextlib.suppress(VaultBusy):
            home.acquire()
            home.release()
            return
        time.sleep(0.01)
    if home.local.is_dir():
        still = f"is still in use after {_PATIENCE:.0f} s, by its daemon or by a program that took it over"
        print(f"remefs: warning: {home.root} is unmounted, but {still}", file=sys.stderr)
