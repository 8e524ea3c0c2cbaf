"""The paths that are named by free text: `search/`, `view/context/` and `view/window/`."""

import difflib
import re
from collections.abc import Callable

from remefs.config.presets import LIMITS
from remefs.errors import RemefsError, cause
from remefs.patterns import regex
from remefs.search.query import OPTIONS
from remefs.views.nodes import Call, Directory, Node, Page

_PROBED = frozenset(("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", "README.md"))
_SETTINGS_FILE = regex(
    r"\.(?:mcp|claude|lsp|devcontainer|eslintrc|prettierrc|babelrc|swcrc|stylelintrc|markdownlint|oxlintrc|biome)\.json"
)
"""Tools probe for these, and would take a reply for their settings."""
_ESCAPE = regex("%2[Ff5]")
_OPTION = regex(r"([A-Za-z]+)=(.*)", re.DOTALL)
_DEEPEST = 32
_BUDGET = regex(r"budget=(.*)", re.IGNORECASE)


def find_search(call: Call, parts: list[str], *, shares_folder: Callable[[], bool]) -> Node | None:
    """`KEY=VALUE/.../QUERY.md`. If `shares_folder()` there is a real `search/`, where other names must stay free."""
    if not parts:
        return Directory()
    name = parts[-1]
    question, dot, suffix = name.rpartition(".")
    if name in _PROBED or len(parts) > _DEEPEST:
        return None
    is_folder_option = name.startswith("in=") and all(map(_option, parts[:-1]))
    if dot and suffix.lower() in ("md", "json") and not is_folder_option:
        if _SETTINGS_FILE.fullmatch(name):
            return None
        return Page(lambda: _reply(call, [*parts[:-1], question], suffix.lower()))
    if name.startswith(".") and " " not in name or len(parts) == 1 and not _option(name) and shares_folder():
        return None
    return Directory()


def find_context(call: Call, parts: list[str], budget: int) -> Node | None:
    def render(query: str, budget: int) -> str:
        return call("context", query=query, budget=budget)["text"] or "Nothing in memory bears on this.\n"

    return _budgeted(parts, budget, render)


def find_window(call: Call, parts: list[str], budget: int) -> Node | None:
    def render(session: str, budget: int) -> str:
        try:
            return call("window_page", session=session, budget=budget) or "Nothing has been said in this session.\n"
        except (RemefsError, OSError) as error:
            return str(call("mask", text=f"No window: {cause(error)}\n"))

    return _budgeted(parts, budget, render)


def _budgeted(parts: list[str], default: int, render: Callable[[str, int], str]) -> Node | None:
    """A page that is named by free text and may have `budget=TOKENS/` before its name."""
    name = parts[-1] if parts else ""
    if name in _PROBED or len(parts) > _DEEPEST or (name.startswith(".") and " " not in name and name != ".md"):
        return None  # Tools probe for such names.
    if not name.lower().endswith(".md"):
        return Directory()
    option = _BUDGET.fullmatch(parts[0]) if len(parts) > 1 else None
    given, (low, high) = option[1] if option else str(default), LIMITS["budget"]
    if not (re.fullmatch("[0-9]{1,9}", given) and low <= int(given) <= high):
        return Page(lambda: f"Bad request: budget={given} must be a whole number from {low} to {high}\n")
    return Page(lambda: render(_unescape("/".join(parts[bool(option) :])[:-3]), int(given)))


def _reply(call: Call, parts: list[str], suffix: str) -> str:
    options, words = [], []
    for part in parts[:-1]:
        if option := _option(part):
            options.append((option[0], _unescape(option[1])))
        else:
            words.append(part)
    text = _unescape("/".join([*words, parts[-1]]))
    return str(call("reply", text=text, options=options, as_json=suffix == "json")["text"])


def _option(part: str) -> tuple[str, str] | None:
    """A key that is nearly an option's is taken for a slip, so that the reply can say so."""
    if not (match := _OPTION.fullmatch(part)):
        return None
    key = match[1].lower()
    return (key, match[2]) if key in OPTIONS or difflib.get_close_matches(key, OPTIONS, 1, 0.8) else None


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: "%" if match[0] == "%25" else "/", text)
