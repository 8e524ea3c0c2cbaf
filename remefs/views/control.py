"""`view/control`: write a command to it, and read the result."""

import errno
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from remefs.config.values import unknown
from remefs.errors import ModelUnavailable, RemefsError, Unreadable, cause
from remefs.journal.checkout import Moved
from remefs.layout import is_safe
from remefs.notes.anchors import line_range
from remefs.notes.encoding import decode, one_line
from remefs.vault.changes import Author
from remefs.views.nodes import Call

_PLACE = "PATH#L3-L5"
_CLAIM, _ARROW, _SENTENCE = "WORDS", "=>", "SENTENCE"
_REST_OF_THE_LINE = (_PLACE, _CLAIM)
"""These may hold spaces."""


class Command(NamedTuple):
    takes: tuple[str, ...]
    does: str
    run: Callable[..., str]
    """Is given the way to call operations, the author, and a word for each of `takes`."""


def _decide(call: Call, by: Author, name: str, *, accept: bool) -> str:
    return str(call("decide", by=by, name=name, accept=accept)["text"])


def _feedback(call: Call, by: Author, place: str, *, verdict: str) -> str:
    path, lines = place.removeprefix(f"{call('mountpoint')}/").removeprefix("./"), None
    if "#" in path and not (is_safe(path) and call("kind", path=path)):
        path, _, anchor = path.rpartition("#")
        if not (lines := line_range(anchor.upper())):
            raise RemefsError(f"#{anchor[:40]} names no lines; write `{verdict} {_PLACE}`, or the path alone")
    first, last = lines or (None, None)
    return str(call("feedback", by=by, verdict=verdict, path=path, start_line=first, end_line=last)["text"])


def _correct(call: Call, by: Author, claim: str, _arrow: str, text: str) -> str:
    return str(call("correct", by=by, claim=claim, text=text)["text"])


def _forget(call: Call, by: Author, claim: str) -> str:
    return str(call("forget", by=by, claim=claim)["text"])


COMMANDS = {
    "dream": Command((), "fold new cards into lasting memory now", lambda call, by: call("dream", by=by)),
    "accept": Command(("ID",), "apply a proposal from view/review/", partial(_decide, accept=True)),
    "reject": Command(("ID",), "drop a proposal for good", partial(_decide, accept=False)),
    "correct": Command((_CLAIM, _ARROW, _SENTENCE), "replace the claim that has these words, or this id", _correct),
    "forget": Command((_CLAIM,), "take that claim out of the profile and the context", _forget),
    "good": Command((_PLACE,), "this answered the latest search", partial(_feedback, verdict="good")),
    "bad": Command((_PLACE,), "this was of no use to the latest search", partial(_feedback, verdict="bad")),
}


class Control:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._last = "No command has been given yet."

    def render(self) -> str:
        listed = [f"- `{_usage(name)}`: {command.does}" for name, command in COMMANDS.items()]
        last, how = self._call("mask", text=self._last), "Write one a line, as in `echo dream > view/control`."
        return "\n\n".join(["# Control", last, "## Commands", how, "\n".join(listed)]) + "\n"

    def obey(self, data: bytes, by: Author) -> None:
        """Run each line, unless one is malformed, and stop at the first that fails. Raises `OSError`."""
        results = []
        try:
            for name, words in [_parse(line) for line in _lines(data)]:
                results.append(f"> {one_line(' '.join([name, *words]))}")
                self._last = "\n\n".join([*results, "Running."])
                results.append(COMMANDS[name].run(self._call, by, *words).strip())
        except Exception as error:
            results.append(f"Error: {one_line(str(error)) if isinstance(error, RemefsError) else cause(error)}")
            if not isinstance(error, RemefsError):
                raise
            busy, down = isinstance(error, Moved), isinstance(error, ModelUnavailable)
            raise OSError(errno.EBUSY if busy else errno.EIO if down else errno.EINVAL, cause(error)) from None
        finally:
            self._last = "\n\n".join(results) or self._last


def _lines(data: bytes) -> list[str]:
    try:
        return [line for line in decode(data).split("\n") if line.strip()]
    except Unreadable:
        raise RemefsError("what was written is not text; write one command a line") from None


def _parse(line: str) -> tuple[str, list[str]]:
    first, *words = line.split()
    if (name := first.lower()) not in COMMANDS:
        raise RemefsError(unknown("command", first[:60], COMMANDS))
    takes = COMMANDS[name].takes
    if words and takes and takes[0] in _REST_OF_THE_LINE:
        rest = line.split(maxsplit=1)[1]
        words = [part.strip() for part in (rest.partition(_ARROW) if _ARROW in takes else [rest]) if part.strip()]
    if len(words) != len(takes):
        raise RemefsError(f"{line.strip()[:60]!r} is not a command; write `{_usage(name)}`")
    return name, words


def _usage(name: str) -> str:
    return " ".join([name, *COMMANDS[name].takes])
