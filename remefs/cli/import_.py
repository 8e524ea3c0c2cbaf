import argparse
import contextlib
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from remefs.agents.ledger import Ledger
from remefs.agents.projects import can_have_spaces, copy_instructions, make_project
from remefs.capture.imports import ImportedFile, Memories, OwnedFile, Owner, find_in
from remefs.capture.imports.basic_memory import titles_of
from remefs.capture.imports.copies import counted
from remefs.capture.imports.instructions import owner_of
from remefs.capture.imports.places import project_by_place
from remefs.cli.imported import Imported
from remefs.cli.progress import bars, wait_for_keywords
from remefs.cli.vaults import add_vault_arguments, connect, roots_of, show
from remefs.errors import RemefsError, Unreadable, cause
from remefs.layout import INSTRUCTIONS, MARKER, SESSION, is_in
from remefs.notes.encoding import decode, one_line
from remefs.rpc.locate import find_home, is_bucket
from remefs.spaces import Space
from remefs.transcripts.records import working_folder
from remefs.vault.home import Home, make_ignored_folder
from remefs.vault.mounts import absolute
from remefs.vault.projects import checkout_of, past_project_space

_LEDGER = "imports.db"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a folder, a transcript, an export, or a file such as CLAUDE.md")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    top = absolute(arguments.path)
    if not top.exists():
        raise RemefsError(f"{top} does not exist")
    if (named := arguments.vault or os.environ.get("REMEFS_VAULT")) and not is_bucket(named):
        _make_vault(absolute(named), top)
    with connect(arguments) as vault:
        root = vault.home.root
        for place in roots_of(vault.home):
            _refuse_overlap(place, top)
        with contextlib.closing(Ledger(vault.home.local / _LEDGER)) as ledger, bars() as draw:
            imported = Imported(root, ledger, lambda path: vault.call("has_history", path=path))
            work = _Import(top, vault.home, imported, sorts=can_have_spaces(vault.home))
            files = list(work.files_in(top)) if top.is_dir() else [top]
            titles = titles_of({work.name_of(file): file for file in files})
            for n, file in enumerate(files):
                draw({"Importing files": len(files) - n})
                work.take(file, titles)
            work.write_memories()
        wait_for_keywords(vault)
    show(work.conclude())


def _make_vault(folder: Path, top: Path) -> None:
    """As with `remefs mount`, an empty or a missing folder becomes a new vault."""
    _refuse_overlap(folder, top)
    if not folder.exists():
        folder.mkdir(parents=True)
    if (home := find_home(str(folder), may_be_new=True)).root == folder and not any(folder.iterdir()):
        make_ignored_folder(home.local)


def _refuse_overlap(place: Path, top: Path) -> None:
    if top.is_relative_to(place) or place.is_relative_to(top):
        raise RemefsError(f"{top} and the vault overlap; import a folder outside it")


class _Import:
    """Copies files from `top` into a vault, and accounts for all that it does not copy."""

    def __init__(self, top: Path, home: Home, imported: Imported, *, sorts: bool) -> None:
        """If it `sorts`, a coding agent's chat goes to its project's space."""
        self._top, self._home, self._imported, self._sorts = top, home, imported, sorts
        self._added = self._there = self._erased = self._omissions = 0
        self._passed_over: list[str] = []
        self._memories: dict[str, list[tuple[Memories, Path]]] = {}
        """By their note. They wait for the end, since one file of an export may outdate another."""
        self._spaces: dict[str, None] = {}

    def files_in(self, folder: Path) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            self._leave_out(folder, cause(error))
            return
        for entry in entries:
            path = Path(entry.path)
            # Claude Code keeps long tool output in files beside a transcript.
            if entry.name.startswith(".") or entry.name == "tool-results":
                self._passed_over.append(self.name_of(path))
            elif entry.is_dir(follow_symlinks=False):
                yield from self.files_in(path)
            elif os.path.isfile(path):
                yield path
            else:
                self._leave_out(path, "it is no plain file, nor a link to one")

    def take(self, file: Path, titles: dict[str, str]) -> None:
        name = self.name_of(file)
        if self._take_repositorys_own(file):
            return
        try:
            for found in find_in(
                file,
                name,
                lambda what: self._leave_out(file, what),
                lambda what: self._passed_over.append(f"{name}: {what}"),
                titles,
            ):
                if isinstance(found, Memories | OwnedFile) and found.owner.space and not self._sorts:
                    raise Unreadable("it needs a space, and this vault has its own folder named spaces; rename that")
                if isinstance(found, Memories):
                    self._memories.setdefault(found.path, []).append((found, file))
                else:
                    with found.data:
                        self._take_copy(found, file)
        except Unreadable as error:
            if file == self._top and not self._added + self._there:
                raise RemefsError(f"cannot import {file}: {error}") from None
            self._leave_out(file, str(error).partition(": stored")[0])

    def write_memories(self) -> None:
        for path, gathered in self._memories.items():
            found, sources = [memories for memories, _ in gathered], list(dict.fromkeys(file for _, file in gathered))
            target = self._home.root / path
            old = decode(target.read_bytes()) if target.exists() else None
            note = self._imported.memory_note(path)
            if (text := note.updated(old, found)) is None:
                self._erased += any(memories.items for memories in found)
            elif text == old:
                self._there += 1
            else:
                self._make_space(found[0].owner)
                _put(text, target, sources)
                self._added += 1
            note.commit()

    def conclude(self) -> str:
        if passed := self._passed_over:
            _warn(f"hidden files, tool results and given-up edits passed over: {len(passed)}, such as {passed[0]}")
        if self._omissions:
            _warn(f"files or parts of files that were not imported: {self._omissions}, named above")
        added, there = self._added, self._there
        if not added + there + self._erased:
            raise RemefsError(f"nothing was imported: {self._top} has no chat or document that can be read")
        files, were = "file" if added == 1 else "files", "was" if there == 1 else "were"
        erased = f"; {self._erased} stayed erased" if self._erased else ""
        spaces = one_line(f"Made {counted(list(self._spaces), 'space')}.") + "\n" if self._spaces else ""
        return f"Imported {added} {files}; {there} {were} there already{erased}.\n{spaces}"

    def _take_repositorys_own(self, file: Path) -> bool:
        """Whether it is one of the files that the hooks copy. It gets the same copy, which they keep up to date."""
        folder = str(file.parent.resolve())
        if not (self._sorts and file.name in INSTRUCTIONS and checkout_of(folder) == folder):
            return False
        if not (owner := owner_of(file, self.name_of(file))).space:
            return False
        copy = self._home.root / owner.space.outer(INSTRUCTIONS[file.name])
        old = copy.read_bytes() if copy.exists() else None
        self._make_space(owner)
        copy_instructions(self._home, owner.space, folder, only=file.name)
        if not copy.exists():
            self._leave_out(file, "it is empty, too large, or a link out of its repository")
        elif copy.read_bytes() == old:
            self._there += 1
        else:
            self._added += 1
        return True

    def _make_space(self, owner: Owner) -> None:
        if owner.space and not (self._home.root / owner.space.outer(MARKER)).exists():
            self._spaces[owner.space.name] = None
            make_project(self._home, owner.space, is_project=owner.is_project)

    def _take_copy(self, found: ImportedFile, source: Path) -> None:
        owner = found.owner if isinstance(found, OwnedFile) else Owner()
        found = replace(found, path=owner.space.outer(found.path))
        place, space = self._imported.locate(found), None
        # A chat that the root already holds, or has erased, is not brought in again.
        if place and place[1] is None and not owner.space and (space := self._project_of(found, source)):
            place = self._imported.locate(replace(found, path=space.outer(found.path)))
        if not place:
            self._erased += 1
            return
        if space:
            make_project(self._home, space)
        self._make_space(owner)
        path, shared = place
        if _copy(found, self._home.root / path, shared, source):
            self._added += 1
        else:
            self._there += 1
        self._imported.note(found, path, is_new=shared is None)

    def _project_of(self, found: ImportedFile, source: Path) -> Space | None:
        if not (self._sorts and is_in(found.path, SESSION)):
            return None
        return past_project_space(cwd) if (cwd := working_folder(found.data)) else project_by_place(source)

    def name_of(self, path: Path) -> str:
        return path.name if path == self._top else path.relative_to(self._top).as_posix()

    def _leave_out(self, path: Path, why: str) -> None:
        self._omissions += 1
        _warn(f"left out {self.name_of(path)}: {why}")


def _warn(words: str) -> None:
    print(f"remefs: {one_line(words)}", file=sys.stderr)


def _copy(found: ImportedFile, target: Path, shared: int | None, source: Path) -> bool:
    """Whether anything was new. A copy that has had the first `shared` bytes gets the rest."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if shared == found.data.seek(0, os.SEEK_END):
        if (status := target.stat()).st_uid == os.geteuid():
            _narrow(target, stat.S_IMODE(status.st_mode), source)
        return False
    draft = target.with_name(f"{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as copy:
            if shared is not None:
                with target.open("rb") as old:
                    shutil.copyfileobj(old, copy)
            found.data.seek(shared or 0)
            shutil.copyfileobj(found.data, copy)
        _narrow(draft, 0o666 & ~_umask() if shared is None else stat.S_IMODE(target.stat().st_mode), source)
        os.utime(draft, (modified := source.stat().st_mtime, modified))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True


def _put(text: str, target: Path, sources: list[Path]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{secrets.token_hex(8)}.tmp")
    try:
        draft.touch(0o600, exist_ok=False)
        draft.write_bytes(text.encode(errors="replace"))
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o666 & ~_umask()
        for source in sources:
            _narrow(draft, mode, source)
            mode = stat.S_IMODE(draft.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _narrow(copy: Path, mode: int, source: Path) -> None:
    """Give `copy` the `mode`, less any access that the mode of `source` or of a folder around it denies."""
    group, source = copy.stat().st_gid, source.resolve()
    for place in (source, *(folder for folder in source.parents if not copy.is_relative_to(folder))):
        status = place.stat()
        others = status.st_mode & 0o007
        members = status.st_mode >> 3 & 0o007 if status.st_gid == group else others
        if place != source:
            members, others = (0o007 if bits & 1 else 0 for bits in (members, others))
        mode &= 0o700 | members << 3 | others
    if mode != stat.S_IMODE(copy.stat().st_mode):
        copy.chmod(mode)


def _umask() -> int:
    os.umask(umask := os.umask(0o077))
    return umask
