"""Wait for background work, with a progress bar if there is a terminal to show it on."""

import contextlib
import functools
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from remefs.errors import RemefsError
from remefs.rpc.connection import Connection
from remefs.rpc.wire import Client

Draw = Callable[[dict[str, int]], None]
"""Takes how much is left of each step."""
_SHOW_AFTER = 0.5


def wait_until(ask: Callable[[], dict[str, Any]], goal: str) -> None:
    """Block until the field `goal` of the vault's progress is true."""
    start = time.monotonic()
    with bars() as draw:
        while not (progress := ask())[goal]:
            if progress["error"]:
                raise RemefsError(progress["error"])
            later = {"Embedding passages": progress["passages"], **progress["steps"]} if goal == "idle" else {}
            draw({"Indexing files": progress["files"], **later})
            time.sleep(min(0.2, 0.01 + (time.monotonic() - start) / 20))


def wait_for_keywords(vault: Connection) -> None:
    wait_until(lambda: vault.call("progress"), "keywords_idle")


@contextlib.contextmanager
def showing_steps(socket: Path) -> Iterator[None]:
    """While a long request is answered, show its steps, which are asked for over a second connection."""
    done = threading.Event()

    def watch() -> None:
        with contextlib.suppress(OSError, RemefsError), contextlib.closing(Client(socket)) as client, bars() as draw:
            while sys.stderr.isatty() and not done.wait(0.1):
                draw(client.call("progress")["steps"])

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


@contextlib.contextmanager
def bars() -> Iterator[Draw]:
    """Nothing is drawn for work that ends at once."""
    start = time.monotonic()
    with contextlib.ExitStack() as stack:
        shown = functools.cache(lambda: stack.enter_context(_rich_bars()))

        def draw(left: dict[str, int]) -> None:
            if time.monotonic() - start > _SHOW_AFTER and sys.stderr.isatty():
                shown()(left)

        yield draw


@contextlib.contextmanager
def _rich_bars() -> Iterator[Draw]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # The bars are the only output that may move the cursor. What is logged meanwhile stays guarded.
    console = Console(file=sys.__stderr__)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False) as progress:
        tasks: dict[str, tuple[TaskID, int]] = {}

        def draw(waiting: dict[str, int]) -> None:
            for title, left in (dict.fromkeys(tasks, 0) | waiting).items():
                if left or title in tasks:
                    task, total = tasks.get(title) or (progress.add_task(title), 0)
                    tasks[title] = task, max(total, left)
                    progress.update(task, total=max(total, left), completed=max(total, left) - left)

        yield draw
