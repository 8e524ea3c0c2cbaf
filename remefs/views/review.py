"""`view/review/`"""

from remefs.errors import RemefsError
from remefs.notes.quoting import inert
from remefs.views.nodes import Call, Directory, Node, Page


def find_review(call: Call, parts: list[str]) -> Node | None:
    def render() -> str:
        try:
            return inert(call("review_page", names=[name]))
        except RemefsError as error:
            return f"{error}\n"

    names = call("proposal_names")
    if not parts:
        return Directory(lambda: [f"{name}.md" for name in names])
    name = parts[0].removesuffix(".md")
    return Page(render) if parts == [f"{name}.md"] and name in names else None
