import os
import select
import signal
import subprocess
import sys
from pathlib import Path

from tests.support import eventually

# The daemon's own invalidator, at the worst moment: it drops a name from a folder whose lock is held by a lookup that
# the daemon will never answer.
DAEMON = """
import os, sys, threading, time, pyfuse3
from remefs.cli import main
from remefs.mount.operations import Operations

async def lookup(self, parent, name, ctx):
    drop = threading.Thread(target=pyfuse3.invalidate_entry, args=(parent, b"other.md"))
    drop.start()
    print(drop.native_id, flush=True)
    time.sleep(60)

Operations.lookup = lookup
main()
"""


def test_a_daemon_that_is_killed_while_the_kernel_holds_it_ends_and_mounts_again(mounts):
    mount = mounts("my notes")
    command = [sys.executable, "-c", DAEMON, "mount", "-f", mount.source, mount.point, "-o", "embeddings=off"]
    daemon = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        assert "Mounted" in daemon.stderr.readline()
        reader = subprocess.Popen(["cat", mount / "a.md"], stderr=subprocess.DEVNULL)
        assert select.select([daemon.stdout], [], [], 20)[0]
        thread = Path(f"/proc/{daemon.pid}/task/{int(daemon.stdout.readline())}/stat")
        eventually(lambda: ") D " in thread.read_text())
        os.kill(daemon.pid, signal.SIGKILL)
        assert daemon.wait(20) == -signal.SIGKILL
        assert reader.wait(20) == 1
        assert str(mount.point).replace(" ", "\\040") in Path("/proc/self/mounts").read_text()
    finally:
        if daemon.poll() is None:
            daemon.kill()
            subprocess.run(["umount", "-f", mount.point], timeout=20)
    assert mount.mount().status()["pid"] != daemon.pid
