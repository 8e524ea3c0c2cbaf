"""`view/pending.md`"""

from importlib.resources import files

from remefs.notes.encoding import one_line
from remefs.service.service import Service

_SHOWN = 100
_HOW = files(__package__).joinpath("how_to_card.md").read_text()


def render_pending(service: Service) -> str:
    shows, problems = service.vault.curtain.shows, service.captor.problems
    waiting, extractive = service.captor.pending()
    new = [
        f"{path} from line {line}" + (f" ({problems[path]})" if path in problems else "")
        for path, line in waiting.items()
        if shows(path)
    ]
    parts = ["# Pending", "## Not captured yet", _listed(new)]
    if rough := [path for path in extractive if shows(path)]:
        parts += ["## With extractive cards only", _listed(rough)]
    return "\n\n".join([*parts, _HOW])


def _listed(items: list[str]) -> str:
    more = [f"and {len(items) - _SHOWN} more"] if len(items) > _SHOWN else []
    return "\n".join(f"- {one_line(item)}" for item in items[:_SHOWN] + more) or "(none)"
