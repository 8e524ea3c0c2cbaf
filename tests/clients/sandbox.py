"""Where clients run: namespaces with only loopback, a HOME and a PATH of their own, and nothing of the caller's."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import REMEFS, put

ROOT = Path(__file__).parents[2]
# PATH holds these and the clients alone, so that no agent that is already on the machine can be found.
_PROGRAMS = "node sh bash env git cat ls echo grep sed head tail uname id which dirname mkdir rm sleep timeout ip mount"
_MACHINE_SETTINGS = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode")


def run(folder, clients, module, *arguments, **more):
    """Run a Python module in a sandbox that is kept in `folder`. Whatever it starts ends with it."""
    home, programs = folder / "home", folder / "bin"
    for made in (home, programs, folder / "orchard", folder / "tmp"):
        made.mkdir(parents=True, exist_ok=True)
    links = {name: shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin") for name in _PROGRAMS.split()}
    links |= {"remefs": REMEFS} | {client.program: client.path for client in clients}
    for name, target in links.items():
        if not target or not os.path.exists(target):
            raise FileNotFoundError(f"{name} is not installed; scripts/clients installs the clients")
        if not (programs / name).exists():
            (programs / name).symlink_to(target)
    environment = {"HOME": home, "PATH": programs, "TMPDIR": folder / "tmp", "SHELL": programs / "bash"}
    environment |= {"LANG": "C.UTF-8", "PYTHONPATH": ROOT, "OMP_NUM_THREADS": "1"}
    put(home, ".profile", f"PATH='{programs}'\n")  # A login shell has just read the machine's PATH.
    for client in clients:
        environment |= client.environment
        for path, text in client.files.items():
            if not (home / path).exists():
                put(home, path, text)
    unshare = [shutil.which("unshare"), "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
    command = [*unshare, sys.executable, "-m", module, *arguments]
    return subprocess.run(command, env=environment, cwd=folder / "orchard", stdin=subprocess.DEVNULL, **more)


def enter():
    """The module's first call. It gives the sandbox's folder."""
    assert os.getpid() == 1, "this runs only in the sandbox"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for folder in filter(os.path.isdir, _MACHINE_SETTINGS):
        subprocess.run(["mount", "-t", "tmpfs", "none", folder], check=True)
    return Path.home().parent
