"""Serve one mount until it is unmounted or the process is told to stop."""

import gc
import os
import resource
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyfuse3
import trio

from remefs.errors import RemefsError
from remefs.mount.attributes import Attributes, Audience
from remefs.mount.invalidator import Invalidator
from remefs.mount.operations import Operations
from remefs.mount.options import MountOptions
from remefs.mount.real import RealFiles
from remefs.mount.virtual import VirtualFiles
from remefs.rpc.owner import Owner
from remefs.rpc.wire import OWN
from remefs.vault.access import Caller
from remefs.vault.changes import Author
from remefs.vault.mounts import mount_at
from remefs.views.tree import Tree


def serve(owner: Owner, point: Path, options: MountOptions, ready: Callable[[], None]) -> None:
    def call(operation: str, /, *, by: Author = OWN.by, **arguments: Any) -> Any:
        return owner.call(operation, Caller(by), **arguments)

    app, vault = owner.app, owner.app.vault
    root = vault.folder.stat("")
    attributes = Attributes(root, options.uid, options.gid, Audience.of(root, options))
    real = RealFiles(vault, attributes)
    virtual = VirtualFiles(Tree(call, app.settings), vault, attributes)
    operations = Operations(vault, real, virtual, app.throttle, app.experience)
    name = quote(os.fsencode(vault.folder.root))  # pyfuse3 takes options in ASCII only.
    _tune_process()
    try:
        pyfuse3.init(
            operations, str(point), {"default_permissions", "subtype=remefs", f"fsname={name}", *options.kernel}
        )
    except RuntimeError:
        raise RemefsError(f"the system refused to mount on {point}; is it yours, and may this user use FUSE?") from None
    app.status_reporter.mountpoint = str(point)

    async def run() -> None:
        invalidator = Invalidator(vault, real.inodes)
        try:
            async with trio.open_nursery() as nursery:
                await nursery.start(_stop_on_signal, app.dream_scheduler.stop)
                ready()
                await pyfuse3.main()
                nursery.cancel_scope.cancel()
        finally:
            invalidator.close()

    try:
        trio.run(run)
    finally:
        app.status_reporter.mountpoint = None
        pyfuse3.close(unmount=mount_at(point) is not None)


async def _stop_on_signal(
    stop_dream: Callable[[], None], task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        task_status.started()
        async for _ in signals:
            stop_dream()  # A write to view/control may be waiting for a dream.
            pyfuse3.terminate()


def _tune_process() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 1 << 20), most))
    # A request waits this long for the interpreter lock each time that background work holds it.
    sys.setswitchinterval(0.0005)
    gc.freeze()
    gc.set_threshold(20_000)  # Requests make many objects and no cycles.
