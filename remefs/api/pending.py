"""`view/pending.md`"""

from importlib.resources import files

from remefs.api.request import Request
from remefs.notes.encoding import one_line

_SHOWN = 100
_HOW = [files(__package__).joinpath(name).read_text("utf-8") for name in ("how_to_card.md", "how_to_dream.md")]


def pending_page(request: Request) -> str:
    app = request.app
    shows, problems = request.access.shows, app.capture_worker.problems
    waiting, extractive = app.capture_worker.pending()
    new = [
        f"{path} from line {line}" + (f" ({problems[path]})" if path in problems else "")
        for path, line in waiting.items()
        if shows(path)
    ]
    parts = ["# Pending", "## Not captured yet", _listed(new)]
    if rough := [path for path in extractive if shows(path)]:
        parts += ["## With extractive cards only", _listed(rough)]
    statements = [
        f"{unit.text[:300]} #{unit.kind} (since {unit.day}) {' '.join(cite.link for cite in unit.evidence)}"
        + " (from a document or a tool)" * (not unit.trusted)
        for unit in app.dream_runner.pending(_SHOWN)
    ]
    return "\n\n".join([*parts, "## Not dreamt yet", _listed(statements), *_HOW])


def _listed(items: list[str]) -> str:
    more = [f"and {len(items) - _SHOWN} more"] if len(items) > _SHOWN else []
    return "\n".join(f"- {one_line(item)}" for item in items[:_SHOWN] + more) or "(none)"
