"""From what a user names as the source, a folder or `s3://BUCKET/PREFIX`, to a home and its settings."""

import os
import re
from pathlib import Path

from remefs.errors import RemefsError
from remefs.layout import LOCAL, STATE
from remefs.vault.home import Home, remembered_options
from remefs.vault.mounts import absolute, mounts


def is_bucket(source: str) -> bool:
    # A slip such as `s3:/team` must not become a local folder that seems to be shared.
    if ("://" in source or source.lower().startswith("s3:")) and not source.startswith("s3://"):
        raise RemefsError(f"{source} is neither a folder nor s3://BUCKET/PREFIX; an endpoint goes in AWS_ENDPOINT_URL")
    return source.startswith("s3://")


def canonical_remote(remote: str) -> str:
    if remote == "off":
        return remote
    if not is_bucket(remote):
        return os.path.realpath(os.path.expanduser(remote))
    bucket, *prefix = [part for part in remote.removeprefix("s3://").split("/") if part] or [""]
    if not re.fullmatch(r"[\w.-]+", bucket) or {".", ".."} & set(prefix):
        raise RemefsError("a bucket is written s3://BUCKET/PREFIX, and keys go in the AWS_* variables")
    return "/".join((f"s3://{bucket}", *prefix))


def working_folder(url: str) -> Path:
    """Where a bucket's vault has its copy on this machine, unless `workdir=` says otherwise."""
    import hashlib

    from platformdirs import user_data_path

    name = re.sub(r"\W+", "-", url.removeprefix("s3://"))[:60]
    return user_data_path("remefs").resolve() / f"{name}-{hashlib.sha256(os.fsencode(url)).hexdigest()[:8]}"


def locate(named: str | None, settings: dict[str, str], workdir: str | None, *, may_be_new: bool) -> Home:
    """The home of a folder or a bucket. A bucket is added to `settings` as the remote."""
    if named and is_bucket(named):
        settings["remote"] = canonical_remote(named)
        return copy_of(settings["remote"], workdir, may_fetch=may_be_new)
    if "remote" in settings:
        settings["remote"] = canonical_remote(settings["remote"])
    return find_home(named, may_be_new=may_be_new)


def find_home(named: str | None, *, may_be_new: bool = False) -> Home:
    path = absolute(named or ".")
    known = mounts()[::-1]
    for folder in (path, *path.parents):
        if mount := next((mount for mount in known if folder in (mount.point, mount.source)), None):
            if mount.of_a_space and folder == mount.point:  # Whoever is given it must not get the whole vault.
                raise RemefsError(f"{folder} shows one space; use its search/ and view/, or name the vault's source")
            return Home(mount.source, read_only=mount.read_only)
        if (folder / STATE).is_dir() and (folder == path or not named):
            return Home(folder)
    if not named:
        raise RemefsError("there is no vault here; give --vault PATH or set REMEFS_VAULT")
    if not path.is_dir():
        raise RemefsError(f"{path} is not a folder")
    if inside := next((folder for folder in path.parents if (folder / STATE).is_dir() and folder != Path.home()), None):
        return Home(inside)
    if not may_be_new and not any(path.iterdir()):
        raise RemefsError(f"{path} is empty and nothing is mounted on it; give the source, or mount it")
    return Home(path)


def copy_of(remote: str, workdir: str | None, may_fetch: bool) -> Home:
    """This machine's copy of a bucket's vault."""
    homes = (Home(mount.source) for mount in mounts()[::-1])
    if not workdir and (mounted := next((h for h in homes if h.remembered_options().get("remote") == remote), None)):
        return mounted
    home = Home(absolute(workdir) if workdir else working_folder(remote), create=may_fetch)
    known = (remembered_options(local).get("remote") for local in (home.local, home.root / LOCAL))
    if not may_fetch and remote not in known:  # It would pass for an empty memory.
        raise RemefsError(f"this machine has no copy of {remote}; mount it, or run `remefs sync --vault {remote}`")
    return home
