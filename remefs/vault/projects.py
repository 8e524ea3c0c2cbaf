"""Which project's space a working folder belongs to. It reads Git's files and runs no Git, since a prompt waits."""

import hashlib
import os
import re

from remefs.spaces import Space

_LONGEST = 1 << 20
_SECTION = re.compile(r'\s*\[\s*(?:remote\s+"(.*?)"|[^\]]*)\s*\]', re.IGNORECASE)
_URL = re.compile(r'\s*url\s*=\s*"?(.+?)"?\s*(?:\s[#;].*)?', re.IGNORECASE)
_WITH_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://(?:.*@)?(\[[^\]]*\]|[^/:]+)(?::\d*)?/([^?#]*).*")
_LIKE_SCP = re.compile(r"(?:[^/]*@)?([^/:]+):(?!//)(.*)")


def project_space(cwd: str) -> Space | None:
    """The same for a repository's subfolders, worktrees and clones. None outside one."""
    if not (top := checkout_of(cwd)):
        return None
    git = git_folder(top)
    hosted = _hosted(_remote(_text(os.path.join(git, "config"))))
    return _named(hosted) if hosted else local_space(git)


def git_folder(top: str) -> str:
    """The one that all of a checkout's worktrees share."""
    git = os.path.join(top, ".git")
    if (pointer := _text(git)).startswith("gitdir:"):
        git = os.path.join(top, pointer.removeprefix("gitdir:").strip())
    return os.path.realpath(os.path.join(git, _text(os.path.join(git, "commondir")).strip()))


def local_space(git: str) -> Space:
    """A repository's while it has no remote."""
    return _named(_local(git))


def birthmark(git: str) -> str:
    """Tells a repository from a later one at its path, by a file that Git writes once. Empty if there is none."""
    try:
        found = os.stat(os.path.join(git, "description"))
    except OSError:
        return ""
    return f"{found.st_ino} {found.st_mtime_ns}"


def past_project_space(cwd: str) -> Space | None:
    """For an old chat. A folder that is gone was probably a project, so it becomes one by its path."""
    if (found := project_space(cwd)) or not os.path.isabs(cwd) or os.path.isdir(cwd):
        return found
    return _named(_local(os.path.normpath(cwd)))


def checkout_of(cwd: str) -> str | None:
    """The top folder of its working tree. A home folder that is kept in Git is no project."""
    if not os.path.isabs(cwd) or "\0" in cwd:
        return None
    try:
        folder, home = os.path.realpath(cwd), os.path.realpath(os.path.expanduser("~"))
    except ValueError:
        return None
    while folder not in ("/", home):
        git = os.path.join(folder, ".git")
        if os.path.isfile(git) or os.path.isfile(os.path.join(git, "HEAD")):
            return folder
        folder = os.path.dirname(folder)
    return None


def _remote(config: str) -> str:
    urls: dict[str, str] = {}
    remote = None
    for line in config.splitlines():
        if section := _SECTION.match(line):
            remote = section[1]
        elif remote and (url := _URL.fullmatch(line[:2000])):
            urls.setdefault(remote, url[1])
    return urls.get("origin") or next(iter(urls.values()), "")


def _hosted(url: str) -> str:
    """`host/path`, with no password. Empty for a remote on this machine."""
    url = url.lower()
    found = None if url.startswith("file:") else _WITH_SCHEME.fullmatch(url) or _LIKE_SCP.fullmatch(url)
    return f"{found[1]}/{found[2].strip('/').removesuffix('.git')}" if found else ""


def _local(git: str) -> str:
    return f"{os.uname().nodename}:{git.removesuffix('.git').rstrip('/')}"


def _named(identity: str) -> Space:
    name = "-".join(re.findall("[a-z0-9\u4e00-\u9fff]+", identity.rpartition("/")[2].lower()))[:32].rstrip("-")
    digest = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()[:12]
    return Space.named([f"{name or 'project'}-{digest}"])


def _text(path: str) -> str:
    """Empty unless it is a plain file that can be read."""
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return os.fsdecode(file.read(_LONGEST)).replace("\0", "")
    except OSError:
        return ""
