"""Changes to other programs' files: worked out first, shown as a diff, then written."""

import contextlib
import json
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from remefs.errors import RemefsError, Unreadable, cause
from remefs.notes.encoding import codec_of
from remefs.vault.home import write_state


@dataclass
class File:
    """A file as it is, and as it is to be."""

    path: Path
    """With symlinks followed, so that they stay."""
    codec: str
    mark: str
    """Its byte order mark, if it has one."""
    before: str | None
    text: str | None
    """None if there is to be no file."""

    def encoded(self, text: str | None) -> bytes | None:
        return None if text is None else (self.mark + text).encode(self.codec, "surrogateescape")


class Plan:
    """Changes to files. It remembers the files, folders and keys that it made, so that an undo removes no others."""

    def __init__(self) -> None:
        from platformdirs import user_state_path  # A hook imports this module, and makes no plan.

        self._files: list[File] = []
        self._receipt = user_state_path("remefs") / "connected.json"
        try:
            self.made: set[str] = set(json.loads(self._receipt.read_text()))
        except (OSError, ValueError, TypeError):
            self.made = set()

    def open(self, path: Path) -> File:
        path = Path(os.path.realpath(path))
        if known := next((file for file in self._files if file.path == path), None):
            return known
        data = _read(path)
        try:
            # A legacy encoding is only guessed, so its bytes are carried through as they are.
            codec = found if (found := codec_of(data or b"")).startswith("utf") else "utf-8"
            whole = (data or b"").decode(codec, "surrogateescape")
        except (UnicodeError, Unreadable) as error:
            raise RemefsError(f"cannot read {path}: {cause(error)}; nothing was changed") from None
        mark = "\ufeff" if whole.startswith("\ufeff") else ""
        text = None if data is None else whole.removeprefix(mark)
        self._files.append(File(path, codec, mark, text, text))
        return self._files[-1]

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        files, made = [replace(file) for file in self._files], set(self.made)
        try:
            yield
        except BaseException:
            self._files, self.made = files, made
            raise

    def diff(self) -> str:
        import difflib

        lines: list[str] = []
        for file in self._changed():
            old, new = (os.devnull if text is None else str(file.path) for text in (file.before, file.text))
            before, after = (file.before or "").splitlines(), (file.text or "").splitlines()
            lines += difflib.unified_diff(before, after, old, new, lineterm="")
        return "".join(f"{line}\n" for line in lines)

    def apply(self) -> None:
        for file in self._changed():
            if _read(file.path) != file.encoded(file.before):
                raise RemefsError(f"{file.path} has changed meanwhile; run the command again")
        try:
            for file in self._changed():
                self._write(file)
        finally:
            with contextlib.suppress(OSError):  # Without it, an undo only leaves empty things behind.
                self._receipt.parent.mkdir(parents=True, exist_ok=True)
                write_state(self._receipt, json.dumps(sorted(self.made)))

    def _changed(self) -> list[File]:
        return [file for file in self._files if file.text != file.before]

    def _write(self, file: File) -> None:
        path = file.path
        if (data := file.encoded(file.text)) is None:
            path.unlink()
            self.made.discard(str(path))
            with contextlib.suppress(OSError):
                for folder in (folder for folder in path.parents if str(folder) in self.made):
                    folder.rmdir()
                    self.made.discard(str(folder))
            return
        self.made |= {str(new) for new in (path, *path.parents) if not new.exists()}
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        try:
            with draft.open("xb") as out:
                if file.before is not None:
                    old = path.stat()
                    with contextlib.suppress(PermissionError):
                        os.fchown(out.fileno(), old.st_uid, old.st_gid)
                    os.fchmod(out.fileno(), stat.S_IMODE(old.st_mode))
                out.write(data)
                out.flush()
                os.fsync(out.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _read(path: Path) -> bytes | None:
    if path.exists() and not path.is_file():
        raise RemefsError(f"{path} is not a plain file; nothing was changed")
    return path.read_bytes() if path.exists() else None
