"""The table of operations, and the one way to call them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from remefs.api import (
    believing,
    correcting,
    editing,
    files,
    graph,
    history,
    learning,
    outline,
    pages,
    pictures,
    previewing,
    reading,
    redoing,
    searching,
    sorting,
    spaces,
    upkeep,
    windows,
    writing,
)
from remefs.api.request import Request
from remefs.app.wiring import App
from remefs.config.values import unknown
from remefs.erase.space_use import note_use
from remefs.errors import NotAllowed, NotFound, RemefsError, Unreadable, cause
from remefs.notes.encoding import decode
from remefs.notes.masks import Mask
from remefs.vault.access import Access, Caller
from remefs.vault.withholding import withheld


class Operation(NamedTuple):
    function: Callable[..., Any]
    public: bool = False
    """Programs may call it, and HTTP serves it. The others are for remefs's own commands and views."""
    writes: bool = False
    """It is refused to a caller that may only read."""
    whole_vault: bool = False
    """It is refused to a caller that is limited to some folders."""
    in_space: bool = False
    """A caller in a space may call it, and it then works on that space as on a vault."""
    mask: Literal["text", "diff", "none"] = "text"
    """How the vault's masks apply to its result. "none" is for one that masks before it cuts, or gives only names."""


OPERATIONS = {
    "search": Operation(searching.search, public=True, in_space=True, mask="none"),
    "feedback": Operation(searching.feedback, public=True, writes=True, in_space=True),
    "context": Operation(searching.context, public=True, in_space=True, mask="none"),
    "preview": Operation(previewing.preview, public=True, in_space=True, mask="none"),
    "window": Operation(windows.window, public=True, in_space=True, mask="none"),
    "summary": Operation(windows.summary, public=True, in_space=True, mask="none"),
    "filter": Operation(searching.filter_, public=True, in_space=True),
    "profile": Operation(searching.profile, public=True, in_space=True, mask="none"),
    "proactive": Operation(searching.proactive, public=True, in_space=True),
    "read": Operation(reading.read, public=True, in_space=True, mask="none"),
    "picture": Operation(pictures.picture, public=True, in_space=True, mask="none"),
    "browse": Operation(reading.browse, public=True, in_space=True, mask="none"),
    "links": Operation(reading.links, public=True, in_space=True),
    "graph": Operation(graph.graph, public=True, in_space=True, mask="none"),
    "beliefs": Operation(believing.beliefs, public=True, in_space=True, mask="none"),
    "claims": Operation(believing.claims, public=True, in_space=True, mask="none"),
    "claim": Operation(believing.claim, public=True, in_space=True, mask="none"),
    "add": Operation(writing.add, public=True, writes=True, in_space=True, mask="none"),
    "record": Operation(writing.record, public=True, writes=True, in_space=True, mask="none"),
    "save": Operation(writing.save, public=True, writes=True, in_space=True, mask="none"),
    "open_edit": Operation(editing.open_edit, public=True, in_space=True, mask="none"),
    "save_edit": Operation(editing.save_edit, public=True, writes=True, in_space=True, mask="none"),
    "update": Operation(writing.update, public=True, writes=True, in_space=True, mask="none"),
    "delete": Operation(writing.delete, public=True, writes=True, in_space=True, mask="none"),
    "rename": Operation(files.rename, public=True, writes=True, whole_vault=True, in_space=True, mask="none"),
    "correct": Operation(correcting.correct, public=True, writes=True, in_space=True, mask="none"),
    "forget": Operation(correcting.forget, public=True, writes=True, in_space=True, mask="none"),
    "amend": Operation(correcting.amend, public=True, writes=True, in_space=True, mask="none"),
    "history": Operation(history.history, public=True, in_space=True),
    "diff": Operation(history.diff, public=True, in_space=True, mask="none"),
    "undo": Operation(history.undo, public=True, writes=True, in_space=True, mask="none"),
    "reviews": Operation(upkeep.reviews, public=True, whole_vault=True, in_space=True),
    "decide": Operation(upkeep.decide, public=True, writes=True, whole_vault=True, in_space=True),
    "compact": Operation(upkeep.compact, public=True, writes=True, whole_vault=True, in_space=True),
    "status": Operation(upkeep.status, public=True, in_space=True, mask="none"),
    "spaces": Operation(spaces.spaces, public=True, whole_vault=True, mask="none"),
    "project": Operation(spaces.project, public=True, writes=True, whole_vault=True, mask="none"),
    # For the mount's virtual paths, and the commands that show the same.
    "reply": Operation(searching.reply, in_space=True, mask="none"),
    "window_page": Operation(windows.window_page, in_space=True, mask="none"),
    "status_page": Operation(pages.status_page, in_space=True, mask="none"),
    "review_page": Operation(pages.review_page, whole_vault=True, in_space=True),
    "proposal_names": Operation(pages.proposal_names, in_space=True, mask="none"),
    "dream_page": Operation(pages.dream_page, in_space=True),
    "pending_page": Operation(pages.pending_page, in_space=True),
    "links_page": Operation(pages.links_page, in_space=True),
    "text_page": Operation(pages.text_page, in_space=True),
    "note_outline": Operation(outline.note_outline, in_space=True),
    "folder_outline": Operation(outline.folder_outline, in_space=True),
    "content": Operation(pages.content, in_space=True),
    "kind": Operation(pages.kind, in_space=True, mask="none"),
    "mask": Operation(pages.unchanged, in_space=True),
    "history_page": Operation(history.history_page, in_space=True, mask="diff"),
    "past_kind": Operation(history.past_kind, in_space=True, mask="none"),
    "past_names": Operation(history.past_names, in_space=True, mask="none"),
    "past_content": Operation(history.past_content, in_space=True),
    # For the server, which has put what was uploaded in a file.
    "upload": Operation(files.upload, writes=True, in_space=True, mask="none"),
    # For the commands.
    "log": Operation(history.log, in_space=True, mask="none"),
    "revert": Operation(history.revert, writes=True, in_space=True, mask="none"),
    "has_history": Operation(history.has_history, in_space=True),
    "move": Operation(history.move, writes=True, whole_vault=True, mask="none"),
    "sort_spaces": Operation(sorting.sort_spaces, writes=True, whole_vault=True, mask="none"),
    "move_space": Operation(spaces.move_space, writes=True, whole_vault=True, mask="none"),
    "capture": Operation(upkeep.capture, in_space=True),
    "dream": Operation(upkeep.dream, whole_vault=True, in_space=True),
    "adopt_redo": Operation(redoing.adopt_redo, writes=True, whole_vault=True, in_space=True, mask="none"),
    "erase_preview": Operation(spaces.erase_preview, writes=True, whole_vault=True, mask="none"),
    "erase": Operation(spaces.erase, writes=True, whole_vault=True, mask="none"),
    "sync": Operation(upkeep.sync, mask="none"),
    "sync_trouble": Operation(upkeep.sync_trouble),
    "join": Operation(upkeep.join),
    "check": Operation(upkeep.check),
    "exported": Operation(spaces.exported, whole_vault=True, mask="none"),
    "progress": Operation(upkeep.progress, in_space=True, mask="none"),
    "wait_for_index": Operation(upkeep.wait_for_index, in_space=True),
    "mountpoint": Operation(upkeep.mountpoint, in_space=True, mask="none"),
    "cases": Operation(learning.cases, whole_vault=True, in_space=True, mask="none"),
    "corrections": Operation(learning.corrections, whole_vault=True, in_space=True, mask="none"),
    "trajectories": Operation(learning.trajectories, whole_vault=True, mask="none"),
    "policy": Operation(learning.policy, whole_vault=True, in_space=True, mask="none"),
    "erasures": Operation(learning.erasures, in_space=True),
    "adopt": Operation(learning.adopt, writes=True, whole_vault=True, in_space=True),
    "taste_report": Operation(learning.taste_report, whole_vault=True, in_space=True),
    "learn_taste": Operation(learning.learn_taste, writes=True, whole_vault=True, in_space=True),
    "reset_taste": Operation(learning.reset_taste, writes=True, whole_vault=True, in_space=True),
    "lend_vectors": Operation(learning.lend_vectors, whole_vault=True, in_space=True),
}
PUBLIC = {name: operation for name, operation in OPERATIONS.items() if operation.public}


def perform(app: App, caller: Caller, name: str, /, **arguments: Any) -> Any:
    """Raises `RemefsError`, or one of its kinds. remefs's own callers may also get an `OSError`."""
    access = caller.access.narrowed(app.settings.shown, write=not app.read_only)
    if caller.is_program:
        arguments = checked(name, arguments)
    elif name not in OPERATIONS:
        raise RemefsError(f"the running remefs is of another version, and cannot {name}; mount the vault again")
    require(name, access)
    if app.sync_loop and not OPERATIONS[name].writes:  # A write might wait for the round that this starts.
        app.sync_loop.note_use()
    try:
        if access.space and OPERATIONS[name].writes:
            app.spaces.make(access.space, caller.by)
        result = OPERATIONS[name].function(_request(app, caller, access), **arguments)
        if access.space and not app.read_only:
            note_use(app.archive.journal, access.space)
    except (OSError, UnicodeError) as error:
        if not caller.is_program:
            raise
        raise RemefsError(f"{name} failed: {cause(error)}") from None
    finally:
        if app.sync_loop:  # A write that changed nothing may have failed for want of another machine's changes.
            app.sync_loop.note_use()
    return _masked(result, app.mask, OPERATIONS[name].mask)


def _request(app: App, caller: Caller, access: Access) -> Request:
    """`access` is the caller's, within the vault's own limits."""
    if not (access.limited or access.withheld):
        return Request(app, caller._replace(access=access))
    own = app.spaces.parts(access.space) if access.space else app
    sight = Request(own, caller._replace(access=access)).sight
    access = replace(access, withheld=withheld(app.vault.folder, sight))
    parts = app.limits.narrowed(own, sight) if access.folders else own
    return Request(parts, caller._replace(access=access))


def checked(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """A program's arguments, as a public operation takes them."""
    from remefs.api import schema  # pydantic is slow to import, and a mount does without it.

    if name not in PUBLIC:
        raise NotFound(unknown("operation", name[:40], PUBLIC))
    return schema.validated(PUBLIC[name].function, name, arguments)


def require(name: str, access: Access) -> None:
    operation = OPERATIONS[name]
    if operation.writes and not access.write:
        raise NotAllowed(f"{name} writes, and this caller may only read: its token or the mount is read-only")
    if access.space and not operation.in_space:
        raise NotAllowed(f"{name} cannot be done in a space; call it at the vault's root")
    if operation.whole_vault and access.folders:
        raise NotAllowed(f"{name} reaches the whole vault, and this caller is limited to some folders, as by only=")


def _masked(result: Any, mask: Mask, how: str) -> Any:
    if how == "none" or not mask:
        return result
    if how == "diff":
        return mask.in_diff(result)
    if not isinstance(result, bytes):
        return mask.within(result)
    try:
        text = decode(result)
    except Unreadable:
        raise NotAllowed("a binary file cannot be masked") from None
    return result if (hidden := mask(text)) == text else hidden
