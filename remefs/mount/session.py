"""Serve one mount until it is unmounted or the process is told to stop."""

import gc
import resource
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyfuse3
import trio

from remefs.errors import RemefsError
from remefs.mount.attributes import Attributes, Audience
from remefs.mount.invalidator import Invalidator
from remefs.mount.loop import Loop
from remefs.mount.operations import Operations
from remefs.mount.options import MountOptions
from remefs.mount.real import RealFiles
from remefs.mount.virtual import VirtualFiles
from remefs.rpc.owner import Owner
from remefs.rpc.wire import OWN
from remefs.spaces import Space
from remefs.vault.access import Access, Caller
from remefs.vault.changes import Author
from remefs.vault.mounts import mount_at, source_name
from remefs.views.forest import Forest
from remefs.views.nodes import Call


def serve(owner: Owner, point: Path, options: MountOptions, ready: Callable[[], None]) -> None:
    def call_in(space: Space) -> Call:
        def call(operation: str, /, *, by: Author = OWN.by, **arguments: Any) -> Any:
            return owner.call(operation, Caller(by, Access(space=space)), **arguments)

        return call

    app, vault, top = owner.app, owner.app.vault, options.space
    if top and not app.spaces.parts(top).exists:
        if app.read_only:
            raise RemefsError(f"there is no space {top.name}, and a read-only mount cannot make it")
        app.spaces.make(top, OWN.by)
    root = vault.folder.stat(top.folder)
    attributes = Attributes(root, options.uid, options.gid, Audience.of(root, options))
    loop = Loop()
    real = RealFiles(vault, attributes, loop, top.folder)
    forest = Forest(call_in, app.settings, top, spaces_on=vault.spaces_on and not vault.access.folders)
    virtual = VirtualFiles(forest, vault, attributes, loop)
    operations = Operations(vault, real, virtual, loop, app.throttle, app.experience)
    name = source_name(vault.folder.root, of_a_space=bool(top))
    _tune_process()
    try:
        pyfuse3.init(
            operations, str(point), {"default_permissions", "subtype=remefs", f"fsname={name}", *options.kernel}
        )
    except RuntimeError:
        raise RemefsError(f"the system refused to mount on {point}; is it yours, and may this user use FUSE?") from None
    app.status_reporter.mountpoint = str(point)

    async def run() -> None:
        invalidator = Invalidator(vault, real.inodes, forest.may_be_virtual, loop)
        try:
            async with trio.open_nursery() as nursery:
                await nursery.start(_stop_on_signal, app.dream_scheduler.stop)
                ready()
                await loop.serve()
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
