"""History as Markdown, for `remefs log` and `view/history/`."""

import difflib
from datetime import datetime

from remefs.errors import RemefsError
from remefs.journal.history import Changes, History, Step
from remefs.journal.versions import Version
from remefs.notes.encoding import decode, one_line

_LARGEST_DIFFED = 1 << 20
_DIFF_LINES = 200
_FILES_SHOWN = 20


def render_changes(history: History, changes: Changes, *, diffs: bool) -> str:
    parts = []
    for stamp, steps in changes:
        who = " · ".join(filter(None, (stamp.machine, stamp.user, stamp.program)))
        lines = [f"## {moment(stamp.time)} · {one_line(stamp.change)} · {one_line(who)}"]
        shown = [step for step in steps if step.action != "moved away"] or steps
        for step in shown[:_FILES_SHOWN]:
            lines.append(f"- {one_line(step.version.path)}: {one_line(step.action)}{_destination(history, step)}")
            lines += _diff(history, step) if diffs else []
        if len(shown) > _FILES_SHOWN:
            lines.append(f"- and {len(shown) - _FILES_SHOWN} more files")
        parts.append("\n".join(lines) + "\n")
    return "\n".join(parts) or "No changes.\n"


def moment(time: float) -> str:
    # Rounded up, so that `view/at/` of this time shows this version.
    return datetime.fromtimestamp(time + 0.001).isoformat(timespec="milliseconds")


def _destination(history: History, step: Step) -> str:
    arrival = history.journal.version(step.version.link or "") if step.action == "moved away" else None
    return f" to {one_line(arrival.path)}" if arrival else ""


def _diff(history: History, step: Step) -> list[str]:
    sizes = (step.before.size if step.before else 0, step.version.size)
    if step.action == "moved away" or (step.before and step.before.digest == step.version.digest):
        return []
    if max(sizes) > _LARGEST_DIFFED:
        return [f"  ({sizes[0]} to {sizes[1]} bytes; too large to compare)"]
    try:
        old, new = _lines(history, step.before), _lines(history, step.version)
    except RemefsError as error:
        return [f"  (no diff: {str(error).partition(':')[0]})"]
    lines = list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
    if len(lines) > _DIFF_LINES:
        lines[_DIFF_LINES:] = [f"@@ and {len(lines) - _DIFF_LINES} more lines @@"]
    fence = "```"
    while any(fence in line for line in lines):
        fence += "`"
    return [f"{fence}diff", *(line[:2000] for line in lines), fence] if lines else []


def _lines(history: History, version: Version | None) -> list[str]:
    text = decode(history.journal.contents.read(version.digest)) if version and version.digest else ""
    return text.removesuffix("\n").split("\n") if text else []
