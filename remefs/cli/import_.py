"""remefs import"""

import argparse
import hashlib
import os
import secrets
import shutil
import sys
from pathlib import Path
from typing import IO

from remefs.cli.progress import bars, wait_until
from remefs.cli.vaults import add_vault_arguments, connect, show
from remefs.errors import RemefsError, Unreadable
from remefs.memory.imports import Found, find_in
from remefs.notes.encoding import one_line
from remefs.vault.mounts import absolute, mounts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a folder, a transcript, a ChatGPT export or an OpenClaw database")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    top = absolute(arguments.path)
    if not top.exists():
        raise RemefsError(f"{top} does not exist")
    inside = (file for file in sorted(top.rglob("*")) if not any(map(_is_passed_over, file.relative_to(top).parts)))
    files = (
        {file: file.relative_to(top).as_posix() for file in inside if file.is_file()}
        if top.is_dir()
        else {top: top.name}
    )
    added = there = 0
    with connect(arguments) as vault:
        root = vault.home.root
        for place in (root, *(mount.point for mount in mounts() if mount.source == root)):
            if top.is_relative_to(place) or place.is_relative_to(top):
                raise RemefsError(f"{top} and the vault overlap; import a folder outside it")
        with bars() as draw:
            for n, (file, name) in enumerate(files.items()):
                draw({"Importing files": len(files) - n})
                try:
                    for found in find_in(file, name):
                        new = _copy(found, root, file.stat().st_mtime)
                        added, there = added + new, there + (not new)
                except Unreadable as error:
                    if file == top:
                        raise RemefsError(f"cannot import {file}: {error}") from None
                    print(f"remefs: left out {one_line(name)}: {str(error).partition(': stored')[0]}", file=sys.stderr)
        wait_until(lambda: vault.call("progress"), "keywords_idle")
    show(f"Imported {added} file{'s' * (added != 1)}; {there} {'was' if there == 1 else 'were'} there already.\n")


def _is_passed_over(name: str) -> bool:
    """Claude Code keeps long tool output in files beside a transcript."""
    return name.startswith(".") or name == "tool-results"


def _copy(found: Found, root: Path, modified: float) -> bool:
    """Whether it was new. A chat that has grown replaces its old copy; another of the same name goes beside it."""
    target, copies = root / found.path, 1
    while target.exists():
        size = min(target.stat().st_size, found.data.seek(0, os.SEEK_END))
        with target.open("rb") as old:
            if _digest(old, size) == _digest(found.data, size):
                if found.data.seek(0, os.SEEK_END) == size:
                    return False
                break
        copies += 1
        target = target.with_stem(f"{Path(found.path).stem}-{copies}")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{secrets.token_hex(8)}.tmp")
    try:
        found.data.seek(0)
        with draft.open("xb") as copy:
            shutil.copyfileobj(found.data, copy)
        os.utime(draft, (modified, modified))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True


def _digest(file: IO[bytes], size: int) -> str:
    file.seek(0)
    total = hashlib.sha256()
    while size and (chunk := file.read(min(size, 1 << 20))):
        total.update(chunk)
        size -= len(chunk)
    return total.hexdigest()
