"""Wait for background work, with a progress bar if there is a terminal to show it on."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from remefs.errors import RemefsError

_BARS = {"files": "Indexing files", "passages": "Embedding passages"}
_SHOW_AFTER = 0.5


def wait_until(ask: Callable[[], dict[str, Any]], goal: str) -> None:
    """Block until the field `goal` of the vault's progress is true."""
    start = time.monotonic()
    with contextlib.ExitStack() as stack:
        draw = None
        while not (progress := ask())[goal]:
            if progress["error"]:
                raise RemefsError(progress["error"])
            waited = time.monotonic() - start
            if draw is None and waited > _SHOW_AFTER and sys.stderr.isatty():
                draw = stack.enter_context(_bars())
            if draw:
                draw({title: progress[name] for name, title in _BARS.items() if goal == "idle" or name == "files"})
            time.sleep(min(0.2, 0.01 + waited / 20))


@contextlib.contextmanager
def _bars() -> Iterator[Callable[[dict[str, int]], None]]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, tuple[TaskID, int]] = {}

        def draw(waiting: dict[str, int]) -> None:
            for title, left in waiting.items():
                if left or title in tasks:
                    task, total = tasks.get(title) or (bars.add_task(title), 0)
                    tasks[title] = task, max(total, left)
                    bars.update(task, total=max(total, left), completed=max(total, left) - left)

        yield draw
