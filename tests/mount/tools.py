"""Shells, private mount namespaces and snapshots, for tests on real mounts."""

import contextlib
import os
import signal
import stat
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

import remefs
from tests.support import REMEFS

NOBODY = 65534
AS_NOBODY = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups"


def sh(script, cwd, *, before=(), env=None, timeout=90):
    """The output of a script that must succeed. `remefs` is on its PATH."""
    path = {"PATH": f"{Path(REMEFS).parent}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        [*before, "bash", "-euo", "pipefail", "-c", script],
        cwd=cwd,
        env=os.environ | path | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def need_root():
    if os.geteuid() or subprocess.run(["unshare", "--mount", "true"], capture_output=True, timeout=30).returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs root, with the right to mount")


def isolated(script):
    """Run a script as root in an empty folder that anyone may enter. Its mounts and processes end with it."""
    need_root()
    unshare = ("unshare", "--mount", "--propagation=private", "--pid", "--kill-child", "--mount-proc")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        # The namespace's copies of other mounts would keep their daemons alive.
        output = sh(f"umount --all --lazy --types fuse.remefs || true\n{script}", folder, before=unshare)
        for log in Path(folder).glob("*/.remefs/local/log"):
            assert "Traceback" not in log.read_text(), log.read_text()
    return output


def own_dev(fuse_mode=None):
    """Lines for `isolated` that give it a /dev of its own, with no fuse node unless there is a mode for it."""
    fuse = f"mknod -m {fuse_mode} dev/fuse c 10 229" if fuse_mode else ""
    return f"""
        mkdir dev; mount -t tmpfs -o mode=755 none dev
        mknod -m 666 dev/null c 1 3; mknod -m 666 dev/urandom c 1 9; {fuse}
        mount --bind dev /dev
    """


def python_for_everyone():
    """Lines for `isolated` that let any user run remefs, though Python or the checkout be in a closed folder."""
    needed = sorted({Path(sys.base_prefix), Path(sys.prefix), Path(remefs.__file__).parent})
    closed = {above for folder in needed for above in folder.parents if not above.stat().st_mode & stat.S_IXOTH}
    lines = [f"mkdir kept{n}; mount --bind '{folder}' kept{n}" for n, folder in enumerate(needed)]
    lines += [f"mkdir -p '{folder}'; mount -t tmpfs -o mode=755 none '{folder}'" for folder in sorted(closed)]
    lines += [f"mkdir -p '{folder}'; mount --bind kept{n} '{folder}'" for n, folder in enumerate(needed)]
    return "\n".join(["umask 022", *lines, ""])


@contextlib.contextmanager
def watchdog(folder, seconds=110):
    """No signal interrupts a request that a daemon has taken, so end the hung daemons that mount in `folder`."""

    def end_daemons():
        for file in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                words = file.read_bytes().split(b"\0")
                if b"mount" in words and any(word.startswith(bytes(folder) + b"/") for word in words):
                    os.kill(int(file.parent.name), signal.SIGKILL)

    timer = threading.Timer(seconds, end_daemons)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def snapshot(root):
    """Each path's mode, and for what is not a folder its modification time and content."""
    found = {}
    for path in root.rglob("*"):
        status = path.lstat()
        found[str(path.relative_to(root))] = [status.st_mode]
        if not stat.S_ISDIR(status.st_mode):
            content = os.readlink(path) if path.is_symlink() else path.read_bytes()
            found[str(path.relative_to(root))] += [status.st_mtime_ns, content]
    return found


def error_of(call, *arguments):
    with pytest.raises(OSError) as raised:
        call(*arguments)
    return raised.value.errno
