"""`view/review/`"""

from remefs.app.wiring import App
from remefs.errors import RemefsError
from remefs.notes.quoting import inert
from remefs.views.nodes import Directory, Node, Page


def find_review(service: App, parts: list[str]) -> Node | None:
    def render() -> str:
        try:
            return inert(service.dream_runner.reviews([name], as_json=False))
        except RemefsError as error:
            return f"{error}\n"

    # A proposal may quote any note, so a mount that hides some shows none.
    names = [] if service.settings.only else service.dream_runner.review.names()
    if not parts:
        return Directory(lambda: [f"{name}.md" for name in names])
    name = parts[0].removesuffix(".md")
    return Page(render, masked=True) if parts == [f"{name}.md"] and name in names else None
