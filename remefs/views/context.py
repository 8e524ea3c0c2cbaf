"""`view/context/QUERY.md` and `view/window/SESSION.md`. Either may have `budget=TOKENS/` before the name."""

import re
from collections.abc import Callable

from remefs.config.presets import LIMITS
from remefs.errors import RemefsError, cause
from remefs.views.nodes import Call, Directory, Node, Page
from remefs.views.search import is_no_question, unescape

_BUDGET = re.compile(r"budget=(.*)", re.IGNORECASE)


def find_context(call: Call, parts: list[str], budget: int) -> Node | None:
    def render(query: str, budget: int) -> str:
        return call("context", query=query, budget=budget)["text"] or "Nothing in memory bears on this.\n"

    return budgeted(parts, budget, render)


def find_window(call: Call, parts: list[str], budget: int) -> Node | None:
    def render(session: str, budget: int) -> str:
        try:
            return call("window_page", session=session, budget=budget) or "Nothing has been said in this session.\n"
        except (RemefsError, OSError) as error:
            return str(call("mask", text=f"No window: {cause(error)}\n"))

    return budgeted(parts, budget, render)


def budgeted(parts: list[str], default: int, render: Callable[[str, int], str]) -> Node | None:
    """A page that is named by free text and may be given a budget."""
    if parts and is_no_question(parts):
        return None
    if not parts or not parts[-1].lower().endswith(".md"):
        return Directory()
    option = _BUDGET.fullmatch(parts[0]) if len(parts) > 1 else None
    given, (low, high) = option[1] if option else str(default), LIMITS["budget"]
    if not (re.fullmatch("[0-9]{1,9}", given) and low <= int(given) <= high):
        return Page(lambda: f"Bad request: budget={given} must be a whole number from {low} to {high}\n")
    return Page(lambda: render(unescape("/".join(parts[bool(option) :])[:-3]), int(given)))
