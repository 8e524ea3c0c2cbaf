"""`view/context/QUERY.md` and `view/window/SESSION.md`. Either may have `budget=TOKENS/` before the name."""

import re
from collections.abc import Callable

from remefs.app.wiring import App
from remefs.config.presets import LIMITS
from remefs.context.briefing import Briefer
from remefs.context.session_windows import find_transcript, open_window
from remefs.errors import RemefsError, cause
from remefs.views.nodes import Directory, Node, Page
from remefs.views.search import is_no_question, unescape

_BUDGET = re.compile(r"budget=(.*)", re.IGNORECASE)


def find_context(service: App, parts: list[str]) -> Node | None:
    def render(query: str, budget: int) -> str:
        return _briefer(service).context(query, budget) or "Nothing in memory bears on this.\n"

    return budgeted(parts, service.settings.context_budget, render)


def find_window(service: App, parts: list[str]) -> Node | None:
    def render(session: str, budget: int) -> str:
        capture = service.settings.summarize_when_compact == "on"
        try:
            path = find_transcript(service, session, service.vault.access.shows)
            window = open_window(service, path, budget, _briefer(service), capture=capture, wait=False)
        except (RemefsError, OSError) as error:
            return service.mask(f"No window: {cause(error)}\n")
        return window.text or "Nothing has been said in this session.\n"

    return budgeted(parts, service.settings.window_budget, render)


def _briefer(service: App) -> Briefer:
    return service.briefings.briefer(
        service.vault.access, lambda text, given: service.search(text, given, explain=False)
    )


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
