"""Mountpoints: whether one can be used, and how to let one go."""

import errno
import os
import shutil
import sys
from pathlib import Path

from remefs.errors import RemefsError, cause
from remefs.vault.mounts import mount_at, mounts

FUSE_DEVICE = "/dev/fuse"


def fuse_problem() -> str | None:
    if sys.platform != "linux":
        return "mounting needs Linux; the commands, the hooks, MCP and Python work on the vault's folder without it"
    if not os.path.exists(FUSE_DEVICE):
        return f"{FUSE_DEVICE} is missing; run `modprobe fuse`, or start the container with --device {FUSE_DEVICE}"
    if not os.access(FUSE_DEVICE, os.R_OK | os.W_OK):
        return f"this user may not open {FUSE_DEVICE}; have root run `chmod 666 {FUSE_DEVICE}`"
    if not shutil.which("fusermount3"):
        return "fusermount3 is missing; install the fuse3 package"
    return None


def prepare(source: Path, point: Path, allow_other: bool) -> None:
    """Make both folders ready to mount, or say why they cannot be."""
    if problem := fuse_problem():
        raise RemefsError(problem)
    if allow_other and os.geteuid() and not _users_may_allow_others():
        raise RemefsError("-o allow_other needs the line user_allow_other in /etc/fuse.conf")
    if source == point:
        raise RemefsError(f"{source} is both the source and the mountpoint; choose another mountpoint")
    if point.is_relative_to(source):
        raise RemefsError(f"the mountpoint {point} is inside the source {source}; choose one outside it")
    if source.is_relative_to(point):
        raise RemefsError(f"the source {source} is inside the mountpoint {point}; choose another mountpoint")
    while existing := mount_at(point):
        if not is_dead(point):
            raise RemefsError(f"{point} is already a mount of {existing.source}; run `remefs umount {point}` first")
        unmount(point, lazy=True)
    if inside := next((mount for mount in mounts() if source.is_relative_to(mount.point)), None):
        raise RemefsError(f"the source {source} is inside the remefs mount {inside.point}; give a plain folder")
    for folder in (source, point):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except FileExistsError:
            raise RemefsError(f"{folder} is not a folder") from None
        except OSError as error:
            raise RemefsError(f"cannot create {folder}: {cause(error)}") from None


def is_dead(point: Path) -> bool:
    try:
        os.statvfs(point)
    except OSError as error:
        return error.errno in (errno.ENOTCONN, errno.ECONNABORTED)
    return False


def unmount(point: Path, *, lazy: bool) -> None:
    import subprocess

    done = subprocess.run(["fusermount3", "-uz" if lazy else "-u", "--", point], capture_output=True, text=True)
    if done.returncode and "busy" in done.stderr:
        raise RemefsError(f"{point} is in use; leave the folder and close its files, or add --lazy")
    if done.returncode:
        raise RemefsError(f"cannot unmount {point}: {done.stderr.strip()}")


def _users_may_allow_others() -> bool:
    try:
        return "user_allow_other" in map(str.strip, Path("/etc/fuse.conf").read_text().splitlines())
    except OSError:
        return True  # fusermount3 will say.
