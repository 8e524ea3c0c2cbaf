"""Operations that search."""

from typing import Annotated, Any, Literal

from annotated_types import Interval, MaxLen
from typing_extensions import TypedDict

from remefs.api.excerpts import readable
from remefs.api.reading import Line
from remefs.api.request import Request, no_file
from remefs.config.folders import join_folders
from remefs.context.proactive import render_proactive
from remefs.context.relevance import relevance
from remefs.errors import RemefsError
from remefs.search.query import MAX_QUESTION

Budget = Annotated[int, Interval(ge=50, le=100_000), "tokens, counted as four bytes each"]
_RELEVANT = 0.35


class Text(TypedDict):
    text: str


class Found(TypedDict):
    query: str
    hits: list[dict[str, Any]]
    weak: bool
    notices: list[str]
    text: str


class Filtered(TypedDict):
    kept: list[int]
    scores: list[float]


def search(
    request: Request, query: str, options: dict[str, str | int | list[str]] | None = None, rendered: bool = False
) -> Found:
    """The passages that best answer a question. Options: in, tag, since, until, asof, k, budget, hops, preset.

    `rendered` adds to each hit its `title` and `words` without markup.
    """
    given = dict(options or {})
    if isinstance(folders := given.get("in"), list):  # Each is one whole name, even if it has a comma or a colon.
        given["in"] = [join_folders([name]) for name in folders]
    lists = {key: value if isinstance(value, list) else [value] for key, value in given.items()}
    pairs = [(key, str(item)) for key, items in lists.items() for item in items]
    reply = request.search(query, pairs, explain=True)
    data = reply.data()
    for hit in data["hits"] if rendered else ():
        hit.update(readable(request, hit, query))
    return Found(
        query=data["query"], hits=data["hits"], weak=data["weak"], notices=data["notices"], text=reply.markdown()
    )


def reply(request: Request, text: str, options: list[tuple[str, str]], as_json: bool = False) -> dict[str, Any]:
    """A search as the mount and `remefs search` show it."""
    found = request.search(text, options, explain=as_json)
    return {"text": found.json() if as_json else found.markdown(), "error": found.error}


def feedback(
    request: Request,
    verdict: Literal["good", "bad"],
    path: str,
    start_line: Line | None = None,
    end_line: Line | None = None,
    query: Annotated[str, MaxLen(MAX_QUESTION)] = "",
) -> Text:
    """Say that a passage was a good or a bad answer to your latest search, or to your latest for `query`."""
    if end_line and not start_line:
        raise RemefsError("feedback: end_line needs a start_line")
    lines = (start_line, start_line if end_line is None else end_line) if start_line is not None else None
    if not request.app.vault.folder.find(request.path(path)):
        raise no_file(path)
    return Text(text=request.app.experience.feedback(verdict, path, lines, request.name, query))


def context(
    request: Request,
    query: str = "",
    budget: Budget = 1500,
    standing: bool = True,
    skip: str = "",
    loaded: list[str] | None = None,
) -> Text:
    """What bears on a query, fenced as data for a prompt. Empty if nothing does.

    Health and safety come first, and with `standing` the profile and the open items. Hits in `skip` are left out,
    as are those in the files that the agent has `loaded`.
    """
    known = {skip, *(loaded or ())}
    return Text(
        text=request.briefer().context(query, budget, standing=standing, is_known=lambda hit: hit.path in known)
    )


def filter_(request: Request, query: str, passages: Annotated[list[str], MaxLen(500)]) -> Filtered:
    """Which of the caller's own passages bear on a query: their places in the list, and scores from 0 to 1."""
    model = vectors.model if (vectors := request.app.engine.vectors) else None
    scores = relevance(query, passages, model.embedder if model else None)
    least = max(_RELEVANT * max(scores, default=0), 0.1)
    return Filtered(kept=[n for n, score in enumerate(scores) if score >= least], scores=scores)


def profile(request: Request) -> Text:
    """The user's health and safety, who they are, their standing rules, and what they prefer."""
    app = request.app
    return Text(text=app.briefings.profile(request.access, app.settings.profile_budget))


def proactive(request: Request) -> Text:
    """What is worth raising today: open items, dates coming up and topics that recur."""
    app = request.app
    return Text(text=render_proactive(app.vault.folder, request.access, app.dream_runner.today()))
