"""`search/KEY=VALUE/.../QUERY.md`"""

import difflib
import re

from remefs.search.query import OPTIONS
from remefs.views.nodes import Call, Directory, Node, Page

_PROBED = frozenset(("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", "README.md"))
_ESCAPE = re.compile("%2[Ff5]")
_OPTION = re.compile(r"([A-Za-z]+)=(.*)", re.DOTALL)
_DEEPEST = 32


def find_search(call: Call, parts: list[str], *, shares_folder: bool) -> Node | None:
    """With `shares_folder` the vault has a real `search/`, where other names must stay free for new files."""
    if not parts:
        return Directory()
    name = parts[-1]
    question, dot, suffix = name.rpartition(".")
    if name in _PROBED or len(parts) > _DEEPEST:
        return None
    if (
        dot
        and suffix.lower() in ("md", "json")
        and not (name.startswith("in=") and len(parts) == 1 + _options_in(parts))
    ):
        if name.startswith(".") and suffix == "json" and " " not in name:
            return None
        return Page(lambda: _reply(call, [*parts[:-1], question], suffix.lower()))
    if name.startswith(".") and " " not in name or shares_folder and len(parts) == 1 and not _option(name):
        return None
    return Directory()


def is_no_question(parts: list[str]) -> bool:
    """Whether it is a name that tools probe for."""
    name = parts[-1]
    return name in _PROBED or len(parts) > _DEEPEST or (name.startswith(".") and " " not in name and name != ".md")


def _options_in(parts: list[str]) -> int:
    """How many of the folders above the last name are options."""
    return sum(_option(part) is not None for part in parts[:-1])


def _reply(call: Call, parts: list[str], suffix: str) -> str:
    options, words = [], []
    for part in parts[:-1]:
        if option := _option(part):
            options.append((option[0], unescape(option[1])))
        else:
            words.append(part)
    text = unescape("/".join([*words, parts[-1]]))
    return str(call("reply", text=text, options=options, as_json=suffix == "json")["text"])


def _option(part: str) -> tuple[str, str] | None:
    """A key that is nearly an option's is taken for a slip, so that the reply can say so."""
    match = _OPTION.fullmatch(part)
    if match is None:
        return None
    key = match[1].lower()
    return (key, match[2]) if key in OPTIONS or difflib.get_close_matches(key, OPTIONS, 1, 0.8) else None


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: "%" if match[0] == "%25" else "/", text)
