"""`view/context/QUERY.md`, and `view/context/budget=TOKENS/QUERY.md`"""

import re
from collections.abc import Callable

from remefs.config.presets import LIMITS
from remefs.service.service import Service
from remefs.tree.nodes import Directory, Node, Page
from remefs.tree.search import is_no_question, unescape

_BUDGET = re.compile(r"budget=(.*)", re.IGNORECASE)


def find_context(service: Service, parts: list[str]) -> Node | None:
    def render(query: str, budget: int) -> str:
        briefer = service.briefer(service.vault.curtain, lambda text, given: service.search(text, given, explain=False))
        return briefer.context(query, budget) or "Nothing in memory bears on this.\n"

    return budgeted(parts, service.settings.context_budget, render)


def budgeted(parts: list[str], default: int, render: Callable[[str, int], str]) -> Node | None:
    """A page that is named by free text and may be given a budget. `render` applies the masks."""
    if parts and is_no_question(parts):
        return None
    if not parts or not parts[-1].lower().endswith(".md"):
        return Directory()
    option = _BUDGET.fullmatch(parts[0]) if len(parts) > 1 else None
    given, (low, high) = option[1] if option else str(default), LIMITS["budget"]
    if not (re.fullmatch("[0-9]{1,9}", given) and low <= int(given) <= high):
        return Page(lambda: f"Bad request: budget={given} must be a whole number from {low} to {high}\n")
    return Page(lambda: render(unescape("/".join(parts[bool(option) :])[:-3]), int(given)), masked=True)
