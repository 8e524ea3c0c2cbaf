"""Standard output and error, through which no note and no file name can drive the terminal."""

import io
import sys

from remefs.notes.quoting import inert


class _InertText(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(inert(text))
        return len(text)


def guard_output() -> None:
    """Covers `print`, argparse, logging and tracebacks alike."""
    for name in ("stdout", "stderr"):
        if stream := getattr(sys, name):
            by_line = stream.line_buffering or stream.write_through
            setattr(sys, name, _InertText(stream.buffer, "utf-8", line_buffering=by_line))
