import argparse
import contextlib
import gc
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from remefs.cli.daemon import detach, log_to, tell_systemd, use_few_arenas
from remefs.cli.progress import wait_until
from remefs.errors import RemefsError
from remefs.mount.options import MountOptions, parse_options
from remefs.mount.points import prepare
from remefs.rpc.connection import acquire_for_mount
from remefs.rpc.locate import canonical_remote, is_bucket, working_folder
from remefs.vault.home import Home
from remefs.vault.mounts import absolute


def configure(parser: argparse.ArgumentParser) -> None:
    add_mount_arguments(parser)
    parser.add_argument("-f", "--foreground", action="store_true", help="stay in the terminal and log there")


def add_mount_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="a folder, made if it is missing, or s3://BUCKET/PREFIX")
    parser.add_argument("mountpoint", metavar="MOUNTPOINT", help="where it appears; made if it is missing")
    parser.add_argument(
        "-o",
        dest="options",
        action="append",
        default=[],
        metavar="KEY=VALUE,...",
        help="ro, allow_other, share_search[=GROUP], uid=USER, gid=GROUP, workdir=PATH, space=NAME, "
        "or a setting such as embeddings=off or remote=s3://...",
    )


def places(arguments: argparse.Namespace, options: MountOptions) -> tuple[Path, Path]:
    """The source folder and the mountpoint. A bucket is added to `options` as the remote."""
    if not arguments.source or not arguments.mountpoint:  # An unset shell variable must not mean this folder.
        raise RemefsError("the name of the source or the mountpoint is empty")
    if is_bucket(arguments.source):
        remote = canonical_remote(arguments.source)
        if options.settings.setdefault("remote", remote) != remote:
            raise RemefsError(f"-o remote goes with a folder as the source; {remote} is its own remote")
        source = absolute(options.workdir) if options.workdir else working_folder(remote)
    elif options.workdir:
        raise RemefsError("-o workdir goes with an s3:// source; a folder is its own working copy")
    else:
        source = absolute(arguments.source)
    point = absolute(arguments.mountpoint)
    if Path(options.settings.get("remote", "off")).is_relative_to(point):
        raise RemefsError(f"the remote is inside the mountpoint {point}; choose a folder elsewhere")
    return source, point


def run(arguments: argparse.Namespace) -> None:
    options = parse_options(arguments.options, to_mount=True)
    source, point = places(arguments, options)
    prepare(source, point, "allow_other" in options.kernel)
    home = Home(source, read_only="ro" in options.kernel and "remote" not in options.settings)
    if arguments.foreground:
        _serve(home, point, options, None)
    else:
        detach(lambda ready: _serve(home, point, options, ready))
        os.statvfs(point)


def _serve(home: Home, point: Path, options: MountOptions, ready: Callable[[], None] | None) -> None:
    """With no `ready` to call, it is in the foreground."""
    use_few_arenas()
    acquire_for_mount(home)
    log_to(home.log if ready else None)
    gc.disable()  # Imports make many objects and no garbage.
    from remefs.mount.session import serve
    from remefs.rpc.owner import Owner

    gc.freeze()
    gc.enable()

    # A vault keeps its remote from one mount to the next. Other settings are each mount's own.
    settings = {key: value for key, value in home.remembered_options().items() if key == "remote"} | options.settings
    with contextlib.closing(Owner(home, settings, read_only="ro" in options.kernel)) as owner:
        owner.call("join")
        home.remember_options(settings)

        def show_progress() -> None:
            if tell_systemd():
                return
            print(f"Mounted {home.root} at {point}. Ctrl-C unmounts.", file=sys.stderr)
            with contextlib.suppress(RemefsError):
                wait_until(lambda: owner.call("progress") if owner.call("mountpoint") else {"idle": True}, "idle")

        serve(owner, point, options, ready or threading.Thread(target=show_progress, daemon=True).start)
