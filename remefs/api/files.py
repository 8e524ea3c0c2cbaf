"""Operations on whole files, whatever they hold."""

import stat

from typing_extensions import TypedDict

from remefs.api.moving import Relinker, destinations, plan_move
from remefs.api.request import Request, no_file
from remefs.errors import Conflict, RemefsError, cause
from remefs.journal.checkout import Edit, Moved
from remefs.journal.versions import Content
from remefs.journal.waiting import waiting_for_writers
from remefs.layout import ABOVE, is_in

_WAIT_FOR_LINKS = 30.0


class Renamed(TypedDict):
    path: str
    mended: list[str]
    unmended: list[str]


class Uploaded(TypedDict):
    path: str
    size: int


def rename(request: Request, path: str, new: str) -> Renamed:
    """Rename or move a file, and rewrite the links to it, as one change. It never replaces another file."""
    app, archive = request.app, request.app.archive
    found = app.vault.folder.find(request.path_to_write(path))
    if not (found and stat.S_ISREG(found.st_mode)):
        raise no_file(path)
    _require_free(request, new)
    moves = destinations(app.vault.folder, path, new)
    if not app.engine.wait_current(_WAIT_FOR_LINKS):
        raise RemefsError("notes are still being indexed, so links to it could be missed; try again in a while")
    relinker = app.engine.read(lambda store: Relinker(store.graph, moves))
    if request.access.space:
        relinker.notes = {note for note in relinker.notes if not is_in(note, ABOVE)}
    with waiting_for_writers(archive, request.by):
        archive.recorder.flush()
        edits, unmended = plan_move(archive.checkout, relinker, moves)
        archive.checkout.commit(edits, request.by)
    return Renamed(path=new, mended=[e.path for e in edits if e.read and e.content.digest], unmended=unmended)


def upload(request: Request, path: str, file: str | None = None, replace: bool = False) -> Uploaded:
    """Copy a `file` of this machine into the vault. With none, only refuse what would be refused."""
    archive = request.app.archive
    try:
        _require_free(request, path, replace=replace)
        if file is None:
            return Uploaded(path=path, size=0)
        with waiting_for_writers(archive, request.by), open(file, "rb") as source:
            old = archive.checkout.current(path)
            digest, size = archive.journal.contents.store(source)
            edit = Edit(path, Content(digest, size, archive.journal.clock(), old.mode), old.digest)
            if old.digest and not replace:
                raise Conflict(f"{path} exists already")
            if digest != old.digest:
                archive.checkout.commit([edit], request.by)
    except Moved as error:
        raise Conflict(str(error)) from None
    except OSError as error:
        raise RemefsError(f"cannot write {path}: {cause(error)}") from None
    return Uploaded(path=path, size=size)


def _require_free(request: Request, path: str, *, replace: bool = False) -> None:
    if found := request.app.vault.folder.find(request.path_to_write(path)):
        if not stat.S_ISREG(found.st_mode):
            raise RemefsError(f"{path} exists already, and is not a file; choose another name")
        if not replace:
            raise Conflict(f"{path} exists already")
