"""The skills in force: those that ship, each until the vault has a file of its name, and the vault's own."""

import functools
from importlib.resources import files
from typing import IO

from remefs.errors import RemefsError, cause
from remefs.layout import STATE, is_temporary
from remefs.memory.skills.skill import LONGEST_FILE, Skill, parse_skill
from remefs.notes.encoding import decode
from remefs.vault.folder import Folder
from remefs.vault.subvault import SubFolder

FOLDER = f"{STATE}/skills"
_MOST = 100


@functools.cache
def shipped() -> dict[str, str]:
    """The text of each file, by the skill's name."""
    found = sorted(files(__package__).joinpath("shipped").iterdir(), key=lambda file: file.name)
    return {name_of(file.name): file.read_text("utf-8") for file in found}


def name_of(path: str) -> str:
    return path.rpartition("/")[2].lower().removesuffix(".md")


def read_skill(name: str, file: IO[bytes]) -> Skill:
    """Raises `RemefsError`."""
    if len(data := file.read(LONGEST_FILE + 1)) > LONGEST_FILE:
        raise RemefsError(f"it is over {LONGEST_FILE // 1024} KiB")
    return _parsed(name, decode(data))


_parsed = functools.lru_cache(2 * _MOST)(parse_skill)


class Bank:
    """As the files are when it is made. A space has the root's skills, each until it has a file of that name."""

    def __init__(self, folder: Folder) -> None:
        self.skills = {name: _parsed(name, text) for name, text in shipped().items()}
        if isinstance(folder, SubFolder) and folder.sight.space:
            self.skills = Bank(folder.whole).skills
        self.problems: dict[str, str] = {}
        self._paths: dict[str, str] = {}
        names = (entry.name for entry in folder.entries(FOLDER) if entry.name.lower().endswith(".md"))
        for path in sorted(f"{FOLDER}/{name}" for name in names if not is_temporary(name)):
            try:
                self._take(folder, path)
            except (OSError, RemefsError) as error:
                self.problems[path] = f"this skill is skipped: {cause(error)}"

    def path_of(self, name: str) -> str:
        """Where a skill's file is, or would be."""
        return self._paths.get(name, f"{FOLDER}/{name}.md")

    def _take(self, folder: Folder, path: str) -> None:
        if (name := name_of(path)) in self._paths:
            raise RemefsError(f"{self._paths[name]} has the same name")
        if len(self._paths) == _MOST:
            raise RemefsError(f"a vault may have {_MOST} skills")
        self._paths[name] = path
        with folder.reader(path) as file:
            self.skills[name] = read_skill(name, file)
