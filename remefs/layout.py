"""What the names in a vault mean. Paths are relative to its root, with `/`; the root itself is ``."""

import hashlib
import os
import re
from dataclasses import dataclass
from datetime import date

from remefs.errors import RemefsError

SESSION, RESOURCE, DAILY, DIGEST = "session", "resource", "daily", "digest"
SCRATCH, METADATA = "mem_session", "metadata"
FOLDERS = (SESSION, RESOURCE, DAILY, DIGEST, SCRATCH, METADATA)
SOURCES = (SESSION, RESOURCE)
EVIDENCE = (*SOURCES, DAILY)
PERSONAL, PROCEDURE, WIKI = (f"{DIGEST}/{area}" for area in ("personal", "procedure", "wiki"))
REPOSITORY = f"{PROCEDURE}/repository"
INSTRUCTIONS = {
    "CLAUDE.md": f"{REPOSITORY}/claude.md",
    "AGENTS.md": f"{REPOSITORY}/agents-file.md",
    "GEMINI.md": f"{REPOSITORY}/gemini-file.md",
}
"""A repository's files, and their copies in its space. No agent takes a copy's name for that of its own file."""
IMPORTED_CHATS, IMPORTED_DOCUMENTS = (f"{folder}/imported" for folder in SOURCES)
ATTACHMENTS = f"{IMPORTED_DOCUMENTS}/chat-attachments"
"""They are documents, but as private as their chats."""
STATE = ".remefs"
LOCAL = ".remefs/local"
RECEIPTS = ".remefs/receipts"
DREAMS = ".remefs/dream"
LEDGER = f"{DREAMS}/seen.txt"
EXPERIENCE = ".remefs/experience"
PICTURES = ".remefs/pictures"
DERIVED = f"{METADATA}/remefs"
MEMORY, OVERFLOW = "MEMORY.md", "MEMORY.archive.md"
"""The light layout's note of claims, and where its least needed claims go when it is full."""
SPACES, ABOVE, MARKER = "spaces", "@above", ".remefs/space.json"
"""Where spaces lie; what a space calls its parent's folder; and the file in a space that gives its id and kind."""

_BASE = re.compile(
    r"(?:@above/)+|(?:spaces/[^./][^/]*/)+(?=(?:session|resource|daily|digest|\.remefs)(?:/|\Z))",
)
_SKILLS = ".remefs/skills"
_LIGHT_DAY = re.compile(r"(?:memory/)?\d{4}-\d\d-\d\d[^/]*\.md", re.IGNORECASE)
_SESSION_NAME = re.compile(r"[^./\\\[\]#|\x00-\x1f][^/\\\[\]#|\x00-\x1f]*")
_LONGEST_PATH = 2048
_UNKEPT_ROOTS = (SCRATCH, METADATA)
_TEMPORARY = re.compile(
    r"""
      .*(~ | \.(tmp|temp|part|partial|crdownload|crswap|kate-swp) | \.tmp[.-][\d.a-f-]+ | ___jb_(tmp|old)___)
    | \..*\.(sw[a-px] | un~)                     # vim
    | 4913                                       # vim's test of a folder
    | \#.*\# | \.\#.*                            # Emacs
    | sed(?=.*[A-Z0-9])[A-Za-z0-9]{6}            # sed -i
    | \..+\.(?=.*[A-Z0-9])[A-Za-z0-9]{6}         # rsync
    | \.tmp[A-Za-z0-9]{6}
    | \.goutputstream-.* | \.~lock\..* | ~\$.* | \._.* | \.DS_Store | \.nfs[0-9a-f]+ | \.fuse_hidden.*
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Layout:
    """Where a vault keeps its day notes, cards, claims and interests. The `layout` setting picks one."""

    days: str
    """The folder of the day notes."""
    has_card_files: bool
    """If not, a card is a section of its day's note."""
    claims_note: str | None
    """The one note that holds every claim. None if each subject has a note in the digest."""
    interests_folder: str
    interests_name: str

    def day_note(self, day: date) -> str:
        return join(self.days, f"{day}.md")

    def card(self, day: date, name: str) -> str:
        return join(self.days, f"{day}/{name}.md") if self.has_card_files else self.day_note(day)

    def interests(self, day: date) -> str:
        return join(self.interests_folder, self.interests_name.format(day=day))

    def is_daily(self, path: str) -> bool:
        """Whether it is placed as a card or a day's note is. What is in `daily/` counts in every layout."""
        if is_in(path, DAILY):
            return path.lower().endswith(".md")
        return not self.days and bool(_LIGHT_DAY.fullmatch(path))


FULL = Layout(
    DAILY, has_card_files=True, claims_note=None, interests_folder=DAILY, interests_name="{day}/interests.yaml"
)
LIGHT = Layout(
    "", has_card_files=False, claims_note=MEMORY, interests_folder=f"{DREAMS}/interests", interests_name="{day}.yaml"
)
LAYOUTS = {"full": FULL, "light": LIGHT}


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def is_under(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies inside it."""
    return not folder or path == folder or path.startswith(folder + "/")


def is_in(path: str, *folders: str) -> bool:
    """Whether `path` lies inside any of the folders."""
    return any(path.startswith(f"{folder}/") for folder in folders)


def session_path(session: str) -> str:
    """`a` is `session/a.jsonl`, and so is that path itself."""
    name = session.removeprefix(f"{SESSION}/").removesuffix(".jsonl")
    if not all(map(_SESSION_NAME.fullmatch, name.split("/"))) or not is_safe(path := f"{SESSION}/{name}.jsonl"):
        raise RemefsError(f"{session[:80]!r} cannot name a session; use a name such as support/order-8231")
    return path


def receipts_path(source: str) -> str:
    return f"{RECEIPTS}/{hashlib.sha256(os.fsencode(source)).hexdigest()[:20]}.jsonl"


def picture_texts_path(source: str) -> str:
    """The file that keeps the words of a source's pictures."""
    return f"{PICTURES}/{source}.txt"


def pictured_source(path: str) -> str:
    """The other way. Empty for any other file."""
    return path.removeprefix(f"{PICTURES}/").removesuffix(".txt") if is_in(path, PICTURES) else ""


def split_base(path: str) -> tuple[str, str]:
    """The way to the space that a path is in, such as `spaces/a/` or `@above/`, and the path within that space."""
    found = _BASE.match(path) if path.startswith((SPACES, ABOVE)) else None
    return (found[0], path[found.end() :]) if found else ("", path)


def _state_of_a_space(path: str) -> str:
    """`.remefs/x` for `spaces/a/.remefs/x`. Empty for what is no space's state."""
    rest = split_base(path)[1] if path.startswith(SPACES) and STATE in path else ""
    return rest if is_under(rest, STATE) else ""


def is_private(path: str) -> bool:
    """remefs's own state, which the mount hides."""
    if path.startswith(SPACES):
        return bool(_state_of_a_space(path))
    return path.startswith((STATE, DERIVED)) and (is_under(path, STATE) or is_under(path, DERIVED))


def is_dot_folder(folder: str) -> bool:
    """`.git`, `.obsidian` and what is inside them are served and nothing more."""
    return folder.startswith(".") or "/." in folder


def holds_memory(folder: str) -> bool:
    return not is_dot_folder(folder) and folder.partition("/")[0] not in _UNKEPT_ROOTS


def holds_kept(folder: str) -> bool:
    folder = _state_of_a_space(folder) or folder
    is_kept_state = folder in (STATE, RECEIPTS, EXPERIENCE, _SKILLS, DREAMS) or is_in(folder, _SKILLS, DREAMS)
    return is_kept_state or is_under(folder, PICTURES) or holds_memory(folder)


def is_kept(path: str) -> bool:
    """Whether a file has a history and is synced."""
    folder, _, name = path.rpartition("/")
    if folder == STATE:
        return name == "config.toml"
    if (state := _state_of_a_space(path)) and parent(state) in ("", STATE):
        return state == MARKER
    return holds_kept(folder) and path not in (STATE, *_UNKEPT_ROOTS) and name != ".git" and not is_temporary(name)


def is_safe(path: str) -> bool:
    """Whether a path from outside names a place inside the vault."""
    names = os.fsencode(path).split(b"/")
    sound = all(0 < len(name) <= 255 and name not in (b".", b"..") and 0 not in name for name in names)
    return sound and len(path) <= _LONGEST_PATH


def is_temporary(name: str) -> bool:
    return _TEMPORARY.fullmatch(name) is not None


def is_indexed(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    hidden = name.startswith(".") and not name.lower().endswith(".md")
    # The day's topics only repeat claims.
    topics = name in ("interests.yaml", "_proactive.yaml") and is_under(split_base(folder)[1], DAILY)
    return holds_memory(folder) and not hidden and not topics and not is_temporary(name)
