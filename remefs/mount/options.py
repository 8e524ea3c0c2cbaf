"""The `-o` options, as typed or as `mount` and fstab pass them."""

import grp
import pwd
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from remefs.config.folders import split_options
from remefs.config.settings import SETTING_NAMES
from remefs.config.values import unknown
from remefs.errors import RemefsError
from remefs.rpc.locate import canonical_remote
from remefs.spaces import ROOT, Space

_FOR_THE_KERNEL = ("ro", "allow_other", "noexec", "nosuid", "nodev", "noatime", "sync", "dirsync")
_FOR_MOUNT_ITSELF = (
    *("rw", "defaults", "auto", "noauto", "nofail", "_netdev", "user", "users", "nouser", "owner", "group", "comment"),
    *("exec", "suid", "dev", "async", "atime", "relatime", "norelatime", "strictatime", "nodiratime", "lazytime"),
    "default_permissions",
)


@dataclass
class MountOptions:
    kernel: set[str] = field(default_factory=set)
    uid: int | None = None
    gid: int | None = None
    workdir: str | None = None
    space: Space = ROOT
    share_search: bool = False
    search_group: int | None = None
    """If set, search is shared with this group only."""
    settings: dict[str, str] = field(default_factory=dict)


def parse_options(texts: Iterable[str], *, to_mount: bool = False) -> MountOptions:
    options = MountOptions()
    for item in (item for text in texts for item in split_options(text)):
        key, _, value = item.partition("=")
        if key in ("uid", "gid", "workdir", "space", *SETTING_NAMES) and not value:
            raise RemefsError(f"-o {key} needs a value, as in {key}=VALUE")
        if key == "uid":
            options.uid = _number(item, lambda name: pwd.getpwnam(name).pw_uid)
        elif key == "gid":
            options.gid = _number(item, lambda name: grp.getgrnam(name).gr_gid)
        elif key == "share_search":
            options.share_search = True
            options.search_group = None if item == key else _number(item, lambda name: grp.getgrnam(name).gr_gid)
        elif key == "workdir":
            options.workdir = value
        elif key == "space":
            if not to_mount:  # It would be passed over, and the whole vault shown.
                raise RemefsError("-o space= is for a mount; give a command --space NAME")
            options.space = Space.named(value)
        elif key == "remote":
            options.settings[key] = canonical_remote(value)
        elif key in SETTING_NAMES:
            options.settings[key] = value
        elif item in _FOR_THE_KERNEL:
            options.kernel.add(key)
        elif key == "rw":
            options.kernel.discard("ro")
        elif key not in _FOR_MOUNT_ITSELF and not key.lower().startswith("x-"):
            known = ("ro", "allow_other", "share_search", "uid", "gid", "workdir", "space", *SETTING_NAMES)
            raise RemefsError("-o: " + unknown("option", key, known))
    if options.share_search and "allow_other" not in options.kernel:
        raise RemefsError("-o share_search goes with allow_other, which lets other users into the mount")
    return options


def _number(item: str, by_name: Callable[[str], int]) -> int:
    value = item.partition("=")[2]
    try:
        return int(value) if value.isascii() and value.isdigit() and int(value) < 2**32 - 1 else by_name(value)
    except KeyError:
        raise RemefsError(f"-o {item}: there is no such user or group; give a name or a number") from None
