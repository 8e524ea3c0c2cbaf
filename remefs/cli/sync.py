"""remefs sync"""

import argparse
import contextlib
import sys
import threading

from remefs.cli.progress import bars
from remefs.cli.vaults import add_vault_arguments, connect, show
from remefs.errors import RemefsError
from remefs.service.connection import Connection
from remefs.service.wire import Client


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="do not list the bucket for other tools' files")
    held = parser.add_mutually_exclusive_group()
    held.add_argument(
        "--allow-deletes", dest="deletes", action="store_const", const="allow", help="let a held mass delete through"
    )
    held.add_argument(
        "--restore", dest="deletes", action="store_const", const="restore", help="take a held mass delete back"
    )
    parser.add_argument(
        "--adopt", action="store_true", help="fill an emptied bucket again, or merge with another vault's"
    )
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    done = threading.Event()
    with connect(arguments, may_fetch=True) as vault:
        watcher = threading.Thread(target=_show_progress, args=(vault, done), daemon=True)
        if sys.stderr.isatty():
            watcher.start()
        try:
            summary = vault.call("sync", full=not arguments.quick, deletes=arguments.deletes, adopt=arguments.adopt)
        finally:
            done.set()
            if watcher.is_alive():
                watcher.join()
    show(summary)


def _show_progress(vault: Connection, done: threading.Event) -> None:
    with (
        contextlib.suppress(OSError, RemefsError),
        contextlib.closing(Client(vault.home.socket)) as client,
        bars() as draw,
    ):
        while not done.wait(0.1):
            draw(client.call("progress")["steps"])
