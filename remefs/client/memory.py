"""`Memory`: one vault, wherever it is."""

import os
import secrets
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, Self

from remefs.client.results import Hit, Message, Reply, Window, Written, reply_from
from remefs.client.transports import Transport, open_transport
from remefs.client.unfinished import Unfinished
from remefs.errors import NotAllowed, RemefsError
from remefs.spaces import ROOT, Space, SpaceName

Setting = str | int | float | bool | os.PathLike[str] | None
Option = str | int | date | None


class Memory:
    """Safe to share between threads. Every method raises `RemefsError`, whose message names the cause."""

    def __init__(self, transport: Transport, session: str, _unfinished: Unfinished | None = None) -> None:
        """Use `Memory.open`."""
        self._transport = transport
        self._unfinished = _unfinished or Unfinished()
        self.session = session
        """Where messages go unless a session is named. It is new each time the vault is opened."""

    @classmethod
    def open(
        cls,
        source: str | os.PathLike[str],
        *,
        token: str | None = None,
        space: SpaceName | None = None,
        **settings: Setting,
    ) -> Self:
        """Open a folder, `s3://BUCKET/PREFIX`, or the URL of a `remefs serve` with its `token`.

        `space` is one person's or project's part of it: "shop/ana", or ["shop", user_id] for an id from outside.
        `settings` are those of `remefs mount -o`. If another process has the vault open, its settings hold.
        """
        options = {
            key: ("off", "on")[value] if isinstance(value, bool) else str(value)
            for key, value in settings.items()
            if value is not None
        }
        inside = ROOT if space is None else Space.named(space)
        return cls(open_transport(os.fspath(source), options, "python", token, inside), new_session())

    def query_memory(
        self, /, query: str, *, folders: Iterable[str] = (), tags: Iterable[str] = (), **options: Option
    ) -> Reply:
        """The passages that best answer a question. Options: since, until, asof, k, budget, hops, preset."""
        given: dict[str, Any] = {key: str(value) for key, value in options.items() if value is not None}
        given |= {"in": listed(folders), "tag": listed(tags)}
        return reply_from(self._transport.call("search", query=query, options=given))

    def write_memory(
        self, content: str | Iterable[Any], *, session: str | None = None, path: str | None = None
    ) -> Written:
        """Append text to a note (by default today's), or chat messages to a session's transcript.

        When it returns they are on disk, and the next query finds them.
        """
        if isinstance(content, str):
            if session:
                raise RemefsError('text goes to a note; for a session, write [{"role": "user", "content": "..."}]')
            place = self._transport.call("add", text=content, path=path or "")
        elif path:
            raise RemefsError("messages go to a session, and not to a path")
        else:
            messages = list(map(as_message, [content] if _is_one(content) else content))
            place = self._transport.call("record", session=session or self.session, messages=messages)
        return Written(path=place["path"], start_line=place["start_line"], end_line=place["end_line"])

    def correct(self, claim: str, text: str) -> str:
        """Replace a claim with the sentence `text`, and return what was done.

        `claim` is some of its words, its id, or `PATH#L7`. Unless just one claim fits, the error lists the candidates.
        """
        return str(self._transport.call("correct", claim=claim, text=text)["text"])

    def forget(self, claim: str) -> str:
        """Take a claim, named as for `correct`, out of the profile and the context. Returns where its words remain."""
        return str(self._transport.call("forget", claim=claim)["text"])

    def compact_memory(self) -> str:
        """Capture what is pending and dream, now and not tonight. Returns the dream's report."""
        return str(self._transport.call("compact")["text"])

    def feedback(self, hit: Hit, *, good: bool, query: str = "") -> None:
        """Say whether a hit answered your latest search, or your latest for `query`. `remefs learn` learns from it."""
        lines = {"start_line": hit.start_line, "end_line": hit.end_line}
        self._transport.call("feedback", verdict="good" if good else "bad", path=hit.path, query=query, **lines)

    def context(self, query: str = "", *, budget: int = 1500) -> str:
        """The profile, open items and what bears on `query`, fenced as data, in `budget` tokens. May be empty."""
        return str(self._transport.call("context", query=query, budget=budget)["text"])

    def window(
        self,
        session: str | None = None,
        *,
        budget: int = 8000,
        recall: bool = True,
        summarize_when_compact: bool = False,
    ) -> Window:
        """A session of any length as messages that take at most `budget` tokens."""
        limits = {"budget": budget, "recall": recall, "summarize_when_compact": summarize_when_compact}
        found = self._transport.call("window", session=session or self.session, **limits)
        return Window(messages=found["messages"], text=found["text"])

    def read(self, path: str, start_line: int = 1, end_line: int | None = None) -> str:
        """The lines that a hit or a pointer names."""
        return str(self._transport.call("read", path=path, start_line=start_line, end_line=end_line)["text"])

    def limited(self, folders: Iterable[str] | None = None, *, write: bool = True) -> Self:
        """The same vault, seen only in `folders`, or only for reading. Closing either closes both."""
        names = [] if folders is None else listed(folders)
        if folders is not None and not names:  # A user who has been given no folder must not get them all.
            raise NotAllowed("the list of folders is empty; name one, or give None for all of them")
        return type(self)(self._transport.limited(names, write=write), self.session, self._unfinished)

    def space(self, id: str) -> Self:
        """The space just below this one that has this id, which may be any string. Closing either closes both."""
        return self._entered(self._transport.access.space.child(id))

    def spaces(self, *, limit: int = 1_000_000) -> list[dict[str, Any]]:
        """For the owner, at the root: each space's name, ids, folder, kind, files, bytes and last_used."""
        found = self._transport.call("spaces", limit=limit)
        if found["more"]:
            raise RemefsError(f"there are more than {limit} spaces; give a higher limit")
        return list(found["spaces"])

    def _entered(self, space: Space) -> Self:
        return type(self)(self._transport.entered(space), self.session, self._unfinished)

    def close(self) -> None:
        """Sends what is unsent to a bucket. It also happens when the program ends."""
        try:
            self._unfinished.finish()
        finally:
            self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def new_session() -> str:
    return f"chat-{date.today()}-{secrets.token_hex(4)}"


def listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_message(given: Any) -> Message:
    """A mapping, or an object of the openai or anthropic client; a whole completion stands for its first choice."""
    plain = _plain(given)
    if not isinstance(plain, dict):
        raise RemefsError(f'a message is written {{"role": "user", "content": "..."}}, not as {type(given).__name__}')
    if plain.get("choices"):
        return as_message(plain["choices"][0].get("message"))
    # Anthropic's reply is a message with its usage around it.
    return {key: plain[key] for key in ("role", "content")} if "stop_reason" in plain else plain


def _is_one(content: Any) -> bool:
    return isinstance(content, Mapping | bytes) or hasattr(content, "model_dump") or not isinstance(content, Iterable)


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, date):
        return value.isoformat()
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
