"""remefs mount"""

import argparse
import contextlib
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from remefs.cli.daemon import detach, log_to
from remefs.cli.progress import wait_until
from remefs.errors import RemefsError
from remefs.mount.options import MountOptions, parse_options
from remefs.mount.points import absolute, prepare
from remefs.service.connection import acquire_for_mount
from remefs.vault.home import Home


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="the vault's folder; made if it is missing")
    parser.add_argument("mountpoint", metavar="MOUNTPOINT", help="where it appears; made if it is missing")
    parser.add_argument(
        "-o",
        dest="options",
        action="append",
        default=[],
        metavar="KEY=VALUE,...",
        help="ro, allow_other, uid=USER, gid=GROUP, or a setting such as embeddings=off",
    )
    parser.add_argument("-f", "--foreground", action="store_true", help="stay in the terminal and log there")


def run(arguments: argparse.Namespace) -> None:
    options = parse_options(arguments.options)
    source, point = absolute(arguments.source), absolute(arguments.mountpoint)
    prepare(source, point, "allow_other" in options.kernel)
    home = Home(source, read_only="ro" in options.kernel)
    if arguments.foreground:
        _serve(home, point, options, None)
    else:
        detach(lambda ready: _serve(home, point, options, ready))
        os.statvfs(point)


def _serve(home: Home, point: Path, options: MountOptions, ready: Callable[[], None] | None) -> None:
    """With no `ready` to call, it is in the foreground."""
    acquire_for_mount(home)
    log_to(home.log if ready else None)
    from remefs.mount.session import serve
    from remefs.service.owner import Owner

    with contextlib.closing(Owner(home, options.settings)) as owner:
        home.remember_options(options.settings)

        def show_progress() -> None:
            print(f"Mounted {home.root} at {point}. Ctrl-C unmounts.", file=sys.stderr)
            with contextlib.suppress(RemefsError):
                wait_until(lambda: owner.call("progress") if owner.service.mountpoint else {"idle": True}, "idle")

        serve(owner.service, point, options, ready or threading.Thread(target=show_progress, daemon=True).start)
