"""What an agent would be given for a prompt, and why."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from typing_extensions import TypedDict

from remefs.api.request import Request
from remefs.context.asking import HOOK_BUDGET, query_for
from remefs.context.profile import HEALTH_TITLE
from remefs.search.reply import Hit, Reply, place_of

_STANDING = {HEALTH_TITLE: "health", "Profile": "profile", "Open items": "open item"}


class Preview(TypedDict):
    text: str
    budget: int
    parts: list[dict[str, Any]]


def preview(request: Request, prompt: str = "", standing: bool = False) -> Preview:
    """What a coding agent's hook gives for a prompt; with `standing`, at a session's start. It counts as no use.

    `parts` is the same text in pieces, each with `why` it is there: fence, heading, health, profile, open item or hit.
    """
    hits: list[Hit] = []

    def search(text: str, options: Iterable[tuple[str, str]]) -> Reply:
        reply = request.search(text, options, explain=True, unasked=True, counts=False)
        hits.extend(reply.hits)
        return reply

    briefer = request.app.briefings.briefer(request.access, search)
    text = briefer.context(query_for(prompt), HOOK_BUDGET, standing=standing)
    return Preview(text=text, budget=HOOK_BUDGET, parts=list(_parts(text, hits)) if text else [])


def _parts(text: str, hits: Sequence[Hit]) -> Iterator[dict[str, Any]]:
    """No line of a note can pass for a heading there, so the headings tell the parts."""
    tag, preface, *lines, end = (f"{line}\n" for line in text.removesuffix("\n").split("\n"))
    part: dict[str, Any] = {"why": "fence", "text": tag + preface}
    standing = None
    for line in lines:
        if line.startswith("# "):
            standing, new = _STANDING.get(line[2:].strip()), {"why": "heading"}
        elif line.startswith("## "):
            new = {"why": "heading"} if standing else {"why": "hit"} | _found(line, hits)
        elif standing and line.strip():
            new = {"why": standing}
        else:
            part["text"] += line
            continue
        yield part
        part = new | {"text": line}
    yield part
    yield {"why": "fence", "text": end}


def _found(heading: str, hits: Sequence[Hit]) -> dict[str, Any]:
    for rank, hit in enumerate(hits, 1):
        if heading.replace("\n", " ").startswith(f"## {place_of(hit)} "):
            place = {"path": hit.path, "start_line": hit.start_line, "end_line": hit.end_line}
            return place | {"rank": rank, "channels": dict(hit.channels)}
    return {}
