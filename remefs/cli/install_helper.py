import argparse
import shlex
import sys
from pathlib import Path

from remefs.errors import RemefsError

_MARK = "# Written by `remefs install-helper`."
_SCRIPT = """#!/bin/sh
{mark}
# mount passes SOURCE MOUNTPOINT [-sfnv] [-o OPTIONS] [-t TYPE], and its -f means a dry run.
source=$1 point=$2 options=
shift 2
while getopts sfnvo:t:N: flag; do
    case $flag in
        f) exit 0 ;;
        o) options=$OPTARG ;;
    esac
done
PATH=$PATH:/usr/bin:/bin exec {python} -I -m remefs mount -o "$options" -- "$source" "$point"
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="take the helper away again")


def run(arguments: argparse.Namespace) -> None:
    helper = Path("/sbin/mount.remefs")
    if helper.exists() and _MARK.encode() not in helper.read_bytes():
        raise RemefsError(f"{helper} was not written by remefs; move it away first")
    try:
        if arguments.remove:
            helper.unlink(missing_ok=True)
            return
        helper.write_text(_SCRIPT.format(mark=_MARK, python=shlex.quote(sys.executable)))
        helper.chmod(0o755)
    except PermissionError:
        raise RemefsError(
            f"only root may change {helper}; run `sudo {sys.executable} -m remefs install-helper`"
        ) from None
    print(f"Installed {helper}. `mount -t remefs SOURCE MOUNTPOINT` and fstab lines now work.")
