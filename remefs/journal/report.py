"""History as Markdown, for `remefs log` and `view/history/`."""

import difflib
from datetime import datetime

from remefs.errors import RemefsError
from remefs.journal.contents import Contents
from remefs.journal.history import Changes, History, Step
from remefs.journal.versions import Version
from remefs.notes.encoding import decode, one_line
from remefs.notes.quoting import inert

_LARGEST_DIFFED = 1 << 20
_DIFF_LINES = 200
_FILES_SHOWN = 20


class _Texts:
    """Reads versions, newest first. One that was only appended to is cut from the next, and not put together again."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._digest: str | None = None
        self._data = b""

    def of(self, version: Version | None) -> str:
        if not (version and version.digest):
            return ""
        digest, size = self._digest, len(self._data) + 1
        while digest and (piece := self._contents.piece(digest)) and version.size < piece.size < size:
            digest, size = piece.base, piece.size
        self._data = self._data[: version.size] if digest == version.digest else self._contents.read(version.digest)
        self._digest = version.digest
        return decode(self._data)


def render_changes(history: History, changes: Changes, *, diffs: bool) -> str:
    parts, texts = [], _Texts(history.journal.contents)
    for stamp, steps in changes:
        who = " · ".join(filter(None, (stamp.machine, stamp.user, stamp.program)))
        lines = [f"## {moment(stamp.time)} · {one_line(stamp.change)} · {one_line(who)}"]
        shown = [step for step in steps if step.action != "moved away"] or steps
        for step in shown[:_FILES_SHOWN]:
            lines.append(f"- {one_line(step.version.path)}: {one_line(step.action)}{_destination(history, step)}")
            lines += _diff(texts, step) if diffs else []
        if len(shown) > _FILES_SHOWN:
            lines.append(f"- and {len(shown) - _FILES_SHOWN} more files")
        parts.append("\n".join(lines) + "\n")
    return "\n".join(parts) or "No changes.\n"


def moment(time: float) -> str:
    # Rounded up, so that `view/at/` of this time shows this version.
    local = datetime.fromtimestamp(time + 0.000001)
    # When clocks go back an hour comes twice, and only its zone tells the second from the first.
    return (local.astimezone() if local.fold else local).isoformat(timespec="microseconds")


def _destination(history: History, step: Step) -> str:
    arrival = history.journal.version(step.version.link or "") if step.action == "moved away" else None
    return f" to {one_line(arrival.path)}" if arrival else ""


def diff_lines(history: History, step: Step) -> list[str]:
    """Without the fence."""
    lines = _diff(_Texts(history.journal.contents), step)
    return lines[1:-1] if len(lines) > 1 else lines


def hunks(old: str, new: str) -> list[str]:
    """A unified diff without its header. That of an append is written out, with no search through the file."""
    if not (len(new) > len(old) and new.startswith(old) and old.endswith("\n") and (count := old.count("\n")) > 1):
        return list(difflib.unified_diff(_lines(old), _lines(new), lineterm="", n=2))[2:]
    above, added = old.rsplit("\n", 3)[-3:-1], _lines(new[len(old) :])
    header = f"@@ -{count - 1},2 +{count - 1},{len(added) + 2} @@"
    return [header, *(f" {line}" for line in above), *(f"+{line}" for line in added)]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _diff(texts: _Texts, step: Step) -> list[str]:
    sizes = (step.before.size if step.before else 0, step.version.size)
    if step.action == "moved away" or (step.before and step.before.digest == step.version.digest):
        return []
    if max(sizes) > _LARGEST_DIFFED:
        return [f"  ({sizes[0]} to {sizes[1]} bytes; too large to compare)"]
    try:
        new, old = texts.of(step.version), texts.of(step.before)
    except RemefsError as error:
        return [f"  (no diff: {str(error).partition(':')[0]})"]
    lines = hunks(old, new)
    if len(lines) > _DIFF_LINES:
        lines[_DIFF_LINES:] = [f"@@ and {len(lines) - _DIFF_LINES} more lines @@"]
    fence = "```"
    while any(fence in line for line in lines):
        fence += "`"
    return [f"{fence}diff", *(inert(line[:2000]) for line in lines), fence] if lines else []
